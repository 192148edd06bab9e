"""Having checked scenarios run: by this home's daemon, by one elsewhere, or by an engine inside the command."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from models.errors import InputError
from orchestrator.cache import retention
from orchestrator.client.desk import Desk, HomeDesk, is_remote
from orchestrator.client.following import follow
from orchestrator.client.intake import Checked, folders_for, snapshots_of
from orchestrator.display.progress import Progress
from orchestrator.engine.loop import Engine
from orchestrator.machine import Machine
from orchestrator.queue import presence
from orchestrator.queue.history import History, NewRun
from orchestrator.queue.runs import Run


@dataclass(frozen=True)
class Submitted:
    desk: Desk
    runs: list[Run]
    """They have ended, unless they were detached."""
    folders: list[Path | None]
    """Where the user wants their results."""


def submit(checked: Sequence[Checked], out: Path | None, machine: Machine, *, detach: bool) -> Submitted:
    """Scenarios run side by side, so they share their cores and the steps that they have in common."""
    folders = folders_for(checked, out)
    desk: Desk
    if is_remote(machine):
        from orchestrator.client.remote import RemoteDesk

        if detach and out:
            raise InputError(
                "--out: a daemon elsewhere cannot write here. Use `orchestrator fetch RUN --out DIR` later."
            )
        desk = RemoteDesk(machine)
        ids = [desk.submit(it.order, it.digests) for it in checked]
    else:
        desk = HomeDesk(History(machine.home))
        runs = [(it.as_run(machine.home, folder), it) for it, folder in zip(checked, folders, strict=True)]
        ids = [run.id for run, _ in runs]
        desk.history.end_abandoned()
        if not desk.has_daemon():
            if detach:
                raise InputError("--detach needs a daemon. Start one with `orchestrator serve`.")
            with owning(desk.history) as owner:
                desk.history.add([run for run, _ in runs], owner=owner)
                return Submitted(desk, run_here(desk, runs, machine), folders)
        with snapshots_of(desk.history, runs):
            desk.history.add([run for run, _ in runs], limit=machine.max_queue)
    return Submitted(desk, list(map(desk.get, ids)) if detach else wait_for(desk, ids), folders)


@contextmanager
def owning(history: History) -> Iterator[str]:
    """A name under which this command has runs. Those that it leaves unfinished count as interrupted."""
    owner = f"{os.getpid()}.{secrets.token_hex(4)}"
    try:
        with presence.being(history.home, owner):
            yield owner
    finally:
        history.end_abandoned()
        presence.lock_of(history.home, owner).unlink(missing_ok=True)


def run_here(desk: HomeDesk, runs: Sequence[tuple[NewRun, Checked]], machine: Machine) -> list[Run]:
    """Ray is started only if something has to be built."""
    waiting = [(desk.get(run.id), checked) for run, checked in reversed(runs)]
    with Progress() as progress, Engine(machine, desk.history) as engine:

        def work() -> None:
            while waiting and engine.has_room_for(waiting[-1][0]):
                run, checked = waiting.pop()
                engine.begin(run, checked.plan, checked.tree)
            if engine.needs_ray:
                progress.say("Starting Ray")
                progress.say(engine.start_ray().describe())
            engine.turn()
            if not waiting:
                engine.stop_ray_if_done()

        ended = follow(desk, [run.id for run, _ in runs], progress, work)
    if engine.cluster:
        # Another command may be removing the same files, which must not cost this one its summary.
        with suppress(OSError):
            retention.collect(machine, desk.history)
    return ended


def wait_for(desk: Desk, ids: Sequence[str]) -> list[Run]:
    with Progress() as progress:
        for run_id in ids:
            progress.say(f"The daemon has {run_id}")
        try:
            return follow(desk, ids, progress)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(
                "The daemon goes on. `orchestrator fetch RUN` waits for a run, and `orchestrator cancel RUN` stops it."
            ) from None
