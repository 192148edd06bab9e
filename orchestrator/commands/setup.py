"""The commands for getting started: `init`, `schema` and `doctor`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from orchestrator.commands.exits import Debug, Exit, interrupt_on_signals, reporting

app = typer.Typer()
SHIPPED = Path(__file__).parent.with_name("scenarios")
SCHEMA = "scenario.schema.json"


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path(), debug: Debug = False) -> None:
    """Write the shipped scenarios and their JSON Schema into DIR/scenarios. Nothing is overwritten."""
    from orchestrator.loading.schema import json_schema

    files = {it.relative_to(SHIPPED): it.read_bytes() for it in sorted(SHIPPED.rglob("*")) if it.is_file()}
    files[Path(SCHEMA)] = json.dumps(json_schema(), indent=1).encode()
    with reporting(debug):
        for name, content in files.items():
            path = folder / "scenarios" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with path.open("xb") as file:
                    file.write(content)
                typer.echo(f"Wrote {path}")
            except FileExistsError:
                typer.echo(f"Kept {path}")
    typer.echo(f"Next: orchestrator submit {shlex.quote(str(folder / 'scenarios/quickstart.yaml'))}")


@app.command()
def schema(markdown: Annotated[bool, typer.Option("--markdown", help="As the manual's reference.")] = False) -> None:
    """Print the JSON Schema of scenario files."""
    from orchestrator.loading.schema import json_schema, reference

    typer.echo(reference() if markdown else json.dumps(json_schema(), indent=1))


@app.command()
def doctor() -> None:
    """Check the installation, the home, the daemon and Ray, and say how to mend what is broken."""
    from orchestrator.commands.doctor import findings

    interrupt_on_signals()
    is_sound = True
    for subject, is_well, text in findings():
        typer.echo(f"{'✓' if is_well else '✗'} {subject}: {text}")
        is_sound &= is_well
    raise typer.Exit(0 if is_sound else Exit.FAILED)
