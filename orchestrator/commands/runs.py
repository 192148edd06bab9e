"""`submit`, and the commands that look after a run: `status`, `logs`, `cancel` and `fetch`."""

import json
import time
from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from models.errors import InputError
from orchestrator.commands.exits import AsJson, Debug, exit_for, interrupt_on_signals, reporting

if TYPE_CHECKING:
    from orchestrator.client.desk import Desk
    from orchestrator.order import Order
    from orchestrator.queue.runs import Run

app = typer.Typer()
CANCEL_WAIT_S = 10

Scenarios = Annotated[list[Path], typer.Argument(metavar="SCENARIO...", help="Scenario files (YAML).")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, as in demand.vehicles=50000."),
]
Day = Annotated[
    datetime | None,
    typer.Option(
        "--date", formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="What ${date} stands for. By default today."
    ),
]
RunName = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or a scenario's name for its latest run.")]


@app.command()
def submit(
    scenarios: Scenarios,
    overrides: Overrides = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run's folder; for several scenarios, their parent."),
    ] = None,
    detach: Annotated[bool, typer.Option("--detach", help="Leave them with the daemon, and print their ids.")] = False,
    priority: Annotated[int, typer.Option(min=-100, max=100, help="Higher goes first.")] = 0,
    day: Day = None,
    as_json: AsJson = False,
    debug: Debug = False,
) -> None:
    """Run scenarios, on the daemon if there is one, and print a summary of each."""
    from orchestrator.client import intake, submission
    from orchestrator.machine import read_machine

    interrupt_on_signals()
    with reporting(debug):
        machine = read_machine()
        checked = intake.check_all(_orders(scenarios, overrides, day, priority), machine)
        submitted = submission.submit(checked, out, machine, detach=detach)
        if detach:
            typer.echo("\n".join(run.model_dump_json() if as_json else run.id for run in submitted.runs))
        else:
            _conclude(submitted.desk, submitted.runs, submitted.folders, as_json, debug)


@app.command()
def validate(scenarios: Scenarios, overrides: Overrides = None, day: Day = None, debug: Debug = False) -> None:
    """Check scenarios or schedules, and the files that they name, without running anything."""
    from orchestrator.batches.schedules import holds_schedules, read_schedules
    from orchestrator.client import intake
    from orchestrator.machine import read_machine

    with reporting(debug):
        orders = []
        for order in _orders(scenarios, overrides, day):
            if holds_schedules(path := order.folder / order.scenario):
                orders += [it for schedule in read_schedules(path).values() for it in schedule.orders(path, order.date)]
            else:
                orders.append(order)
        intake.check_all(orders, read_machine(), "thorough")
    for path in scenarios:
        typer.echo(f"{path}: valid")


@app.command()
def status(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="A run's id, or a scenario's name.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="Of running, of queued and of ended runs.")] = 20,
    as_json: AsJson = False,
    debug: Debug = False,
) -> None:
    """Show a run, or the queue and the latest runs."""
    from orchestrator.display import status_screen

    with reporting(debug):
        desk = _desk()
        if run:
            typer.echo(desk.get(run).model_dump_json() if as_json else status_screen.of_run(desk.get(run)))
        elif as_json:
            typer.echo(desk.overview(limit).model_dump_json())
        else:
            typer.echo(status_screen.of_overview(desk.overview(limit), has_daemon=desk.has_daemon()))


@app.command()
def logs(
    run: RunName,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the run ends.")] = False,
    debug: Debug = False,
) -> None:
    """Print a run's log."""
    from orchestrator.client.following import read_on

    with reporting(debug):
        desk, offset = _desk(), 0
        while True:
            found = desk.get(run)
            run, offset = found.id, read_on(desk, found, offset, typer.echo)
            if not (follow and found.is_active):
                break
            time.sleep(desk.poll_s)
        if not offset and not found.is_active:
            typer.echo("Its log has been removed (ORCHESTRATOR_LOG_DAYS).", err=True)


@app.command()
def cancel(run: RunName, debug: Debug = False) -> None:
    """Stop a run. Its finished stages stay in the cache."""
    with reporting(debug):
        desk, deadline = _desk(), time.monotonic() + CANCEL_WAIT_S
        found = desk.cancel(run)
        while found.is_active and time.monotonic() < deadline:
            time.sleep(desk.poll_s)
            found = desk.get(found.id)
    said = "will be cancelled" if found.is_active else "cancelled" if found.state == "cancelled" else None
    typer.echo(f"{found.id}: {said or f'had already ended, {found.state}'}")


@app.command()
def fetch(
    run: RunName,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to put a copy of its folder.")] = None,
    as_json: AsJson = False,
    debug: Debug = False,
) -> None:
    """Wait for a run, get its results and print its summary, as `submit` would have."""
    from orchestrator.client.following import follow
    from orchestrator.display.progress import Progress

    with reporting(debug):
        desk = _desk()
        if (found := desk.get(run)).is_active:
            with Progress() as progress:
                (found,) = follow(desk, [found.id], progress)
        _conclude(desk, [found], [out and out.resolve()], as_json, debug)


def show_summary(summary: dict[str, Any], folder: Path, as_json: bool) -> None:
    from orchestrator.display import screen

    typer.echo(json.dumps(summary | {"folder": str(folder)}) if as_json else f"\n{screen.describe(summary, folder)}")


def _orders(paths: list[Path], overrides: list[str] | None, day: datetime | None, priority: int = 0) -> list["Order"]:
    from orchestrator.loading import yaml_file
    from orchestrator.order import Order

    problems: list[str] = []
    shared = {"overrides": overrides or [], "folder": Path.cwd(), "date": day.date() if day else date.today()}
    orders = [
        yaml_file.validate(Order, shared | {"scenario": path, "priority": priority}, lambda key: "", problems)
        for path in paths
    ]
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return list(filter(None, orders))


def _desk() -> "Desk":
    from orchestrator.client.desk import desk_for
    from orchestrator.machine import read_machine

    return desk_for(read_machine())


def _conclude(desk: "Desk", runs: Sequence["Run"], outs: Sequence[Path | None], as_json: bool, debug: bool) -> None:
    from orchestrator.results.publishing import SUMMARY

    for run, out in zip(runs, outs, strict=True):
        if debug and run.trace:
            typer.echo(run.trace, err=True)
        if run.has_results:
            folder = desk.results(run, out)
            show_summary(json.loads((folder / SUMMARY).read_bytes()) | {"id": run.id}, folder, as_json)
    for message in dict.fromkeys(run.message for run in runs if run.message):
        typer.echo(message, err=True)
    exit_for({run.state for run in runs})
