"""The commands of a machine that is left running: `serve`, `worker`, `batch` and `gc`."""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from models.errors import RunError
from orchestrator.commands.exits import AsJson, Debug, exit_for, interrupt_on_signals, reporting
from orchestrator.commands.runs import Day

app = typer.Typer()
REJOIN_AFTER_S = 3


@app.command()
def serve(
    schedules: Annotated[Path | None, typer.Option(metavar="FILE", help="Batches to run by the clock.")] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on. By default loopback.")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65_535, help="By default 8750.")] = None,
    debug: Debug = False,
) -> None:
    """Run the daemon: a queue on Ray, with an HTTP API, a page and metrics."""
    from orchestrator.daemon import server
    from orchestrator.machine import read_machine

    interrupt_on_signals()
    _log_to_stderr()
    given = {"schedules": schedules and schedules.absolute(), "host": host, "port": port}
    with reporting(debug), suppress(KeyboardInterrupt):
        server.serve(read_machine().model_copy(update={key: it for key, it in given.items() if it is not None}))


@app.command()
def worker(
    head: Annotated[str, typer.Argument(metavar="HOST:PORT", help="The daemon's ORCHESTRATOR_RAY_LISTEN.")],
    debug: Debug = False,
) -> None:
    """Lend this machine's cores to a daemon elsewhere. It joins again whenever that comes back."""
    from orchestrator import chores
    from orchestrator.engine.cluster import run_node
    from orchestrator.machine import read_machine
    from workers.sumo import programs

    interrupt_on_signals()
    _log_to_stderr()
    with reporting(debug), suppress(KeyboardInterrupt):
        machine = read_machine()
        programs.check_installation()
        chores.repeat(lambda: run_node(machine, head), REJOIN_AFTER_S, despite=RunError)


@app.command()
def batch(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file of schedules.")],
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Which, if the file has several.")] = None,
    day: Day = None,
    as_json: AsJson = False,
    debug: Debug = False,
) -> None:
    """Run a schedule's batch now, as from cron, and print its summary."""
    from orchestrator.batches import by_hand
    from orchestrator.machine import read_machine

    interrupt_on_signals()
    with reporting(debug):
        summary, problem = by_hand.run(file.absolute(), name, day and day.date(), read_machine())
        typer.echo(json.dumps(summary) if as_json else summary["text"])
        if problem:
            raise problem
    exit_for({run["state"] for run in summary["runs"]})


@app.command()
def gc(
    cache_gb: Annotated[float | None, typer.Option(min=0, help="What to keep. By default 20.")] = None,
    debug: Debug = False,
) -> None:
    """Trim the cache and remove old logs. Results, and what unfinished runs need, stay."""
    from orchestrator.cache import retention
    from orchestrator.machine import read_machine
    from orchestrator.queue.history import History

    with reporting(debug):
        machine = read_machine()
        machine = machine if cache_gb is None else machine.model_copy(update={"cache_gb": cache_gb})
        done = retention.collect(machine, History(machine.home))
    freed, kept = done.freed_bytes / 1e6, done.cache_bytes / 1e6
    typer.echo(f"Removed {done.removed:,} artifacts ({freed:,.0f} MB). The cache has {kept:,.0f} MB.")


def _log_to_stderr() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
