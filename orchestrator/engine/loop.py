"""The engine: it carries out runs side by side, and keeps the history up to date with them."""

import sqlite3
import threading
import time
from contextlib import ExitStack, suppress

from orchestrator.cache.store import Store
from orchestrator.engine.cluster import Cluster, ray_session
from orchestrator.engine.dispatcher import Dispatcher, seniority
from orchestrator.engine.execution import Execution
from orchestrator.engine.journal import Journal
from orchestrator.machine import Machine
from orchestrator.order import Order
from orchestrator.planning.plan import Plan
from orchestrator.queue.history import Ending, History
from orchestrator.queue.runs import Run
from orchestrator.queue.tallies import Tallies
from workers.file_tree import FileTree
from workers.sumo import programs

TURN_S = 0.1
RECORD_EVERY_S = 0.2
MEASURE_EVERY_S = 1.0
MOST_RUNS = 32


class Engine(ExitStack):
    """For the main thread, which Ray needs. Leaving it as a context stops Ray."""

    def __init__(self, machine: Machine, history: History) -> None:
        super().__init__()
        self.cluster: Cluster | None = None
        self._machine, self._history, self._tallies = machine, history, Tallies()
        self._store = Store(machine.home / "store")
        self._dispatcher = Dispatcher(self._store, self._tallies)
        self._execution = Execution(machine, history, self._store, self._dispatcher, self._tallies)
        self._journals: dict[str, Journal] = {}
        self._endings: dict[str, Ending] = {}
        self._recorded = self._measured = 0.0

    @property
    def is_idle(self) -> bool:
        return not self._journals

    @property
    def needs_ray(self) -> bool:
        return self._dispatcher.needs_workers

    def start_ray(self) -> Cluster:
        programs.check_installation()
        self.cluster = self.enter_context(ray_session(self._machine, meanwhile=self._dispatcher.start_here))
        from orchestrator.engine.tasks import Workers

        self._dispatcher.workers = Workers(self._store)
        return self.cluster

    def stop_ray_if_done(self) -> None:
        """For when no more runs will come. That takes a second or two, in which the last folders are written."""
        if self._dispatcher.workers and all(it.is_built for it in self._journals.values()):
            self._dispatcher.workers = None
            self.close()

    def has_room_for(self, run: Run) -> bool:
        """A few runs keep the cores busy. Those that have had much time, or matter less, do not keep others out."""
        rivals = [it for it in self._journals.values() if it.run.priority >= run.priority]
        enough = 2 * (self._dispatcher.workers.cpus if self._dispatcher.workers else 0) + 2
        return len(rivals) < max(MOST_RUNS, enough) and sum(not seniority(it) for it in rivals) < enough

    def begin(self, run: Run, plan: Plan | Order, tree: FileTree) -> None:
        if not self._history.start(run):
            return
        journal = self._journals[run.id] = Journal(run, self._machine.home)
        if self._dispatcher.workers and not self._dispatcher.workers.cpus:
            journal.say("Waiting for a worker to join")

        def carry_out() -> None:
            self._endings[run.id] = self._execution.carry_out(journal, plan, tree)
            self._dispatcher.wake()

        threading.Thread(target=carry_out, daemon=True).start()

    def turn(self) -> None:
        self._dispatcher.turn(TURN_S)
        now = time.monotonic()
        if self._dispatcher.workers and now - self._measured > MEASURE_EVERY_S:
            self._measured = now
            self._dispatcher.workers.measure()
        if self._endings or now - self._recorded > RECORD_EVERY_S:
            self._recorded = now
            self._dispatcher.show_progress()
            # On a full disk, the next turn tries again.
            with suppress(sqlite3.OperationalError):
                self._record()

    def _record(self) -> None:
        history, endings = self._history, dict(self._endings)
        for run_id in self._journals.keys() & history.cancelling():
            self._journals[run_id].cancelled = True
        news = {it: it.changes for it in self._journals.values() if it.changes != it.changes_recorded}
        if not (news or endings or self._tallies):
            return
        has_progressed = self._tallies.has("stage_seconds")
        with self._tallies.saving(history.database):
            if has_progressed:
                history.forgive_restarts()
            for journal in news:
                history.show(journal.as_run())
            for run_id, ending in endings.items():
                history.end(self._journals[run_id].run, ending)
        for journal, changes in news.items():
            journal.changes_recorded = changes
        for run_id in endings:
            history.snapshots.drop(run_id)
            del self._endings[run_id], self._journals[run_id]
