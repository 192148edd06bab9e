"""`orchestrator batch`: a schedule's batch now, on this home's daemon if it runs."""

import time
from datetime import date
from pathlib import Path

from models.errors import InputError, RunError, did_you_mean
from orchestrator.batches.ledger import BatchSummary
from orchestrator.batches.lifecycle import Batches
from orchestrator.batches.schedules import read_schedules
from orchestrator.client import submission
from orchestrator.client.desk import HomeDesk, is_remote
from orchestrator.machine import Machine
from orchestrator.queue.history import History


def run(file: Path, wanted: str | None, day: date | None, machine: Machine) -> tuple[BatchSummary, RunError | None]:
    schedules = read_schedules(file)
    if wanted and wanted not in schedules:
        raise InputError(f'{file.name} has no schedule "{wanted}".{did_you_mean(wanted, schedules)}')
    if not wanted and len(schedules) != 1:
        raise InputError(f"{file.name} has {len(schedules)} schedules. Name one: {', '.join(schedules)}.")
    if is_remote(machine):
        raise InputError("ORCHESTRATOR_URL: a batch runs on the machine that has its files. Run it there.")
    name = wanted or next(iter(schedules))
    schedule = schedules[name]
    desk = HomeDesk(History(machine.home))
    batches, queued = Batches(machine, desk.history), desk.has_daemon()
    for left in [] if queued else batches.unattended():
        batches.close(left)
    with submission.owning(desk.history) as owner:
        batch, runs = batches.begin(
            name, schedule, file, day or schedule.day_at(time.time()), owner=owner, queued=queued
        )
        if queued:
            submission.wait_for(desk, [it.id for it, _ in runs])
        else:
            submission.run_here(desk, runs, machine)
        return batches.close(batch)
