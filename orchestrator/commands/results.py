"""The commands on finished runs: `match` and `compare`, and the two through which the Python API opens one."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from models.errors import InputError
from orchestrator.commands.exits import AsJson, Debug, exit_for, reporting
from orchestrator.commands.runs import show_summary

if TYPE_CHECKING:
    from orchestrator.results.finished_run import FinishedRun

app = typer.Typer()
RUN_HELP = "A run's folder, or its id. RUN:VARIANT picks one variant."


@app.command()
def match(
    run: Annotated[str, typer.Argument(metavar="RUN_DIR", help=RUN_HELP)],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The new run's folder.")],
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="As in matching.hops=[2,5], or sweep.matching.alpha=[0,0.5]."),
    ] = None,
    as_json: AsJson = False,
    debug: Debug = False,
) -> None:
    """Place a finished run's virtual sensors again, without simulating."""
    with reporting(debug):
        finished = _open(run)
        from orchestrator.results.rematch import rematch

        summary = rematch(finished, overrides or [], out.resolve(), lambda text: typer.echo(text, err=True))
        show_summary(summary, out.resolve(), as_json)
    exit_for({summary["status"]})


@app.command()
def compare(
    first: Annotated[str, typer.Argument(metavar="RUN", help=RUN_HELP)],
    second: Annotated[str, typer.Argument(metavar="RUN", help="The run to set against it.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The page with the map (.html).")] = None,
    as_json: AsJson = False,
    debug: Debug = False,
) -> None:
    """Show and map how two runs differ, beside the noise between their replications."""
    from orchestrator.cache import keys
    from orchestrator.machine import read_machine
    from orchestrator.report import change_map
    from orchestrator.results import comparison

    with reporting(debug):
        if out and out.suffix.lower() != ".html":
            raise InputError(f"--out: {out} should end in .html.")
        pairs = list(comparison.compare(_open(first), _open(second)))
        page = change_map.render(pairs)
        out = out.absolute() if out else read_machine().home / "comparisons" / f"{keys.digest(page)[:12]}.html"
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(page, encoding="utf-8")
    shown = [json.dumps(it.found | {"map": str(out)}) if as_json else it.text for it in pairs]
    typer.echo("\n".join(shown if as_json else [*shown, f"Map: {out}"]))


@app.command(hidden=True)
def summary(run: str) -> None:
    """Print a run's summary as JSON, in today's format."""
    with reporting(debug=False):
        finished = _open(run)
        show_summary(finished.summary, finished.folder.absolute(), as_json=True)


@app.command(hidden=True)
def network(run: str) -> None:
    """Print the network of a run's variant as networkx's node-link JSON."""
    from orchestrator.results.contents import sumo_folder
    from workers.exports.node_link import node_link
    from workers.sumo.file_names import NETWORK

    with reporting(debug=False):
        finished = _open(run)
        typer.echo(json.dumps(node_link(finished.file(sumo_folder(finished.variants[0]["name"], 0) / NETWORK))))


def _open(run: str) -> "FinishedRun":
    from orchestrator.machine import read_machine
    from orchestrator.results.finished_run import FinishedRun

    return FinishedRun(run, read_machine().home)
