"""`counts collect`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from orchestrator.commands.exits import Debug, reporting

app = typer.Typer(help="Get counts from a city.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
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
