"""The daemon's clock: it begins each batch that is due, and closes each that has ended."""

import logging
import time
from functools import partial

from models.errors import InputError
from orchestrator.batches.lifecycle import Batches
from orchestrator.batches.schedules import Schedule, read_schedules
from orchestrator.machine import Machine
from orchestrator.queue.history import History


class Clock:
    def __init__(self, machine: Machine, history: History) -> None:
        self._file, self._batches = machine.schedules, Batches(machine, history)
        self._ledger, self._stamp = self._batches.ledger, self._stamp_of_file()
        self.schedules: dict[str, Schedule] = read_schedules(self._file) if self._file else {}

    def next_times(self) -> dict[str, float]:
        """In the past for a batch that is overdue."""
        return {name: it.next_after(self._ledger.handled_until(name)) for name, it in self.schedules.items()}

    def tick(self, now_s: float | None = None) -> None:
        """A batch that comes due during the one before begins when that has ended."""
        self._read_again()
        for batch in self._batches.unattended():
            summary, problem = self._batches.close(batch)
            logging.info("%s", "\n".join(map(str, filter(None, (summary["text"], problem)))))
        for name, schedule in self.schedules.items():
            if self._ledger.where("schedule = ? AND finished_at IS NULL", name):
                continue
            due_s = schedule.last_due(self._ledger.handled_until(name), now_s or time.time())
            if due_s is not None and self._file:
                handled = partial(self._ledger.set_handled, name, due_s)
                batch, _ = self._batches.begin(name, schedule, self._file, schedule.day_at(due_s), also=handled)
                logging.info("Began the batch %s", batch.id)

    def _stamp_of_file(self) -> int | None:
        return self._file.stat().st_mtime_ns if self._file and self._file.exists() else None

    def _read_again(self) -> None:
        if self._file and self._stamp != (stamp := self._stamp_of_file()):
            self._stamp = stamp
            try:
                schedules = read_schedules(self._file)
            except InputError as error:
                logging.error("The schedules stay as they were. %s", error)
                return
            for name, it in schedules.items():
                # Moving a batch to an earlier hour does not mean that it has been missed.
                if (old := self.schedules.get(name)) is None or (old.cron, old.timezone) != (it.cron, it.timezone):
                    self._ledger.set_handled(name, time.time())
            self.schedules = schedules
