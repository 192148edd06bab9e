"""The command line. Each command imports what it needs, so that none waits for another's libraries."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from orchestrator import daemon_commands, population_commands, run_commands
from orchestrator.exits import AsJson, Debug, exit_for, reporting

if TYPE_CHECKING:
    from orchestrator.finished_run import FinishedRun

app = typer.Typer(
    help="Synthesise a city's people, simulate their day in SUMO, and place virtual sensors.",
    epilog="Exit codes: 0 done; 1 a run failed; 2 bad input; 3 done but unhealthy (results kept).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.add_typer(run_commands.app)
app.add_typer(daemon_commands.app)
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
        from orchestrator.rematch import rematch

        summary = rematch(finished, overrides or [], out.resolve(), lambda text: typer.echo(text, err=True))
        run_commands.show_summary(summary, out.resolve(), as_json)
    exit_for({summary["status"]})


@app.command()
def compare(
    first: Annotated[str, typer.Argument(metavar="RUN", help=RUN_HELP)],
    second: Annotated[str, typer.Argument(metavar="RUN", help="The run to set against it.")],
    as_json: AsJson = False,
    debug: Debug = False,
) -> None:
    """Show how two runs differ, beside the noise between their replications."""
    from orchestrator import comparison

    with reporting(debug):
        for found in comparison.compare(_open(first), _open(second)):
            typer.echo(json.dumps(found) if as_json else comparison.describe(found))


app.add_typer(population_commands.app, name="population")
counts_app = typer.Typer(help="Get counts from a city.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(counts_app, name="counts")


@counts_app.command()
def collect(
    source: Annotated[Literal["brussels-mobility"], typer.Argument()],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The counts file to append to.")],
    sensors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default beside the counts, as NAME_sensors.csv.")
    ] = None,
    url: Annotated[str | None, typer.Option(help="Another address for the API.")] = None,
    every: Annotated[float, typer.Option(min=0.01, help="Seconds between polls.")] = 45,
    polls: Annotated[
        int | None, typer.Option(min=1, help="Stop after so many; by default, run until interrupted.")
    ] = None,
    debug: Debug = False,
) -> None:
    """Poll a live API into a counts file and a sensors file. Starting it again continues them."""
    from workers.counts import brussels_mobility

    with reporting(debug), suppress(KeyboardInterrupt):
        brussels_mobility.collect(
            out,
            sensors or out.with_name(f"{out.stem}_sensors.csv"),
            url=url or brussels_mobility.URL,
            every_s=every,
            polls=polls,
            say=lambda text: typer.echo(text, err=True),
        )


def _open(run: str) -> "FinishedRun":
    from orchestrator.finished_run import FinishedRun
    from orchestrator.machine import read_machine

    return FinishedRun(run, read_machine().home)
