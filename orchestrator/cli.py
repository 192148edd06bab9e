"""The command line. Each command imports what it needs, so that none waits for another's libraries."""

from typing import Annotated

import typer

from orchestrator import garbage
from orchestrator.commands import counts, daemon, population, results, runs, setup

app = typer.Typer(
    help="Synthesise a city's people, simulate their day in SUMO, and place virtual sensors.",
    epilog="Exit codes: 0 done; 1 a run failed; 2 bad input; 3 done but unhealthy (results kept).",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (setup, runs, results, daemon):
    app.add_typer(commands.app)
app.add_typer(population.app, name="population")
app.add_typer(counts.app, name="counts")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"orchestrator {version('orchestrator')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    garbage.collect_less_often()
