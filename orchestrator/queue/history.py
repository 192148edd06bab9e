"""The runs of a home, from the queue to their end. A run without an owner is the daemon's."""

import json
import shutil
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from models.errors import InputError, RunError
from orchestrator.order import Order
from orchestrator.queue import logs, presence
from orchestrator.queue.database import Database
from orchestrator.queue.runs import Overview, Run, State
from orchestrator.queue.snapshots import Snapshots
from orchestrator.results.publishing import scratch_of

COLUMNS = ", ".join(Run.model_fields)
IS_ACTIVE = "state IN ('queued', 'running')"
MOST_RESTARTS = 10


class UnknownRunError(InputError):
    pass


class QueueFullError(RunError):
    pass


@dataclass(frozen=True)
class NewRun:
    id: str
    name: str
    order: Order
    folder: Path


@dataclass(frozen=True)
class Ending:
    state: State
    message: str = ""
    """Why it has no results."""
    trace: str = ""
    figures: Mapping[str, Any] = field(default_factory=dict)


class History:
    def __init__(self, home: Path) -> None:
        self.home, self.database, self.snapshots = home, Database(home), Snapshots(home)

    def add(
        self, runs: Sequence[NewRun], *, limit: int | None = None, owner: str | None = None, batch: str | None = None
    ) -> None:
        """All of them or none. `limit` is that of the queue."""
        with self.database.transaction():
            if limit and (waiting := self.counts().get("queued", 0)) + len(runs) > limit:
                raise QueueFullError(f"{waiting:,} runs are waiting; the limit is {limit:,} (ORCHESTRATOR_MAX_QUEUE).")
            for run in runs:
                for other in self.where(f"{IS_ACTIVE} AND folder = ?", str(run.folder)):
                    raise InputError(f"--out: {run.folder} is taken by {other.id}, which has not ended.")
                self.database.execute(
                    'INSERT INTO runs (id, name, state, priority, folder, "order", owner, batch, submitted_at) '
                    "VALUES (?, ?, 'queued', ?, ?, ?, ?, ?, ?)",
                    *(run.id, run.name, run.order.priority, str(run.folder), run.order.model_dump_json()),
                    *(owner, batch, time.time()),
                )

    def where(self, condition: str, *values: object) -> list[Run]:
        rows = self.database.execute(f"SELECT {COLUMNS} FROM runs WHERE {condition}", *values)
        return [Run.model_validate(dict(row) | {"activity": json.loads(row["activity"])}) for row in rows]

    def get(self, named: str) -> Run:
        """By its id, or the latest of a scenario's name."""
        for run in self.where("id = ?", named) or self.where("name = ? ORDER BY number DESC LIMIT 1", named):
            return run
        raise UnknownRunError(f'There is no run "{named}". `orchestrator status` lists them.')

    def order_of(self, run: Run) -> Order:
        return Order.model_validate_json(self.database.execute('SELECT "order" FROM runs WHERE id = ?', run.id)[0][0])

    def figures_of(self, run: Run) -> dict[str, Any]:
        return dict(json.loads(self.database.execute("SELECT figures FROM runs WHERE id = ?", run.id)[0][0]))

    def counts(self) -> dict[State, int]:
        return dict(map(tuple, self.database.execute("SELECT state, count(*) FROM runs GROUP BY state")))

    def overview(self, limit: int) -> Overview:
        """With up to `limit` runs of each kind."""
        kinds = (
            "state = 'running' ORDER BY number",
            "state = 'queued' ORDER BY priority DESC, number",
            f"NOT {IS_ACTIVE} ORDER BY number DESC",
        )
        runs = {run.id: run for kind in kinds for run in self.where(f"{kind} LIMIT ?", limit)}
        return Overview(counts=self.counts(), runs=list(runs.values()))

    def next_in_queue(self) -> Run | None:
        return next(iter(self.where("state = 'queued' AND owner IS NULL ORDER BY priority DESC, number LIMIT 1")), None)

    def start(self, run: Run) -> bool:
        """False if it has been cancelled meanwhile."""
        change = "state = 'running', started_at = coalesce(started_at, ?1), progressed_at = ?1"
        statement = f"UPDATE runs SET {change} WHERE id = ?2 AND state = 'queued' RETURNING id"
        return bool(self.database.execute(statement, time.time(), run.id))

    def show(self, run: Run) -> None:
        """Record its progress."""
        self.database.execute(
            "UPDATE runs SET steps = ?, steps_done = ?, activity = ?, progressed_at = ? WHERE id = ?",
            *(run.steps, run.steps_done, json.dumps([dict(it) for it in run.activity]), time.time(), run.id),
        )

    def end(self, run: Run, ending: Ending) -> None:
        with self.database.transaction():
            if not self.where(f"id = ? AND {IS_ACTIVE}", run.id):
                return
            logs.append(self.home, run.id, f"{run.id}: {ending.state}\n{ending.message}")
            self.database.execute(
                "UPDATE runs SET state = ?, message = ?, trace = ?, figures = ?, finished_at = ?, activity = '[]' "
                "WHERE id = ?",
                *(ending.state, ending.message, ending.trace, json.dumps(ending.figures), time.time(), run.id),
            )
            self.database.execute("DELETE FROM needs WHERE run = ?", run.id)
        shutil.rmtree(scratch_of(run.folder, run.id), ignore_errors=True)

    def cancel(self, named: str) -> Run:
        """A running run ends as soon as its engine sees this."""
        with self.database.transaction():
            run = self.get(named)
            if run.state == "queued":
                self.end(run, CANCELLED)
            self.database.execute("UPDATE runs SET cancelling = 1 WHERE id = ? AND state = 'running'", run.id)
        if run.state == "queued":
            self.snapshots.drop(run.id)
        return self.get(run.id)

    def cancelling(self) -> list[str]:
        return [row[0] for row in self.database.execute("SELECT id FROM runs WHERE state = 'running' AND cancelling")]

    def end_abandoned(self) -> None:
        """The runs of commands that are gone."""
        owners = self.database.execute(f"SELECT DISTINCT owner FROM runs WHERE {IS_ACTIVE} AND owner IS NOT NULL")
        for (owner,) in owners:
            if not presence.is_present(self.home, owner):
                for run in self.where(f"{IS_ACTIVE} AND owner = ?", owner):
                    self.end(run, Ending("interrupted", "Its command was stopped. The same command resumes it."))

    def requeue(self) -> None:
        """What the daemon's last engine left unfinished, unless that has happened too often to be chance."""
        left = "state = 'running' AND owner IS NULL"
        with self.database.transaction():
            for run in self.where(f"{left} AND cancelling"):
                self.end(run, CANCELLED)
            for run in self.where(f"{left} AND restarts >= ?", MOST_RESTARTS):
                message = f"The daemon stopped {MOST_RESTARTS} times during it, with no progress. Is memory short?"
                self.end(run, Ending("failed", message))
            for run in self.where(left):
                logs.append(self.home, run.id, "The daemon or Ray was stopped. Finished stages are kept.")
                shutil.rmtree(scratch_of(run.folder, run.id), ignore_errors=True)
            change = "state = 'queued', restarts = restarts + 1, activity = '[]'"
            self.database.execute(f"UPDATE runs SET {change} WHERE {left}")

    def forgive_restarts(self) -> None:
        self.database.execute("UPDATE runs SET restarts = 0 WHERE state = 'running' AND restarts")

    def set_needs(self, run: Run, keys: Iterable[str]) -> None:
        self.database.execute("INSERT OR REPLACE INTO needs VALUES (?, ?)", run.id, json.dumps(sorted(keys)))

    def needed_keys(self) -> set[str]:
        return {key for (keys,) in self.database.execute("SELECT keys FROM needs") for key in json.loads(keys)}


CANCELLED = Ending("cancelled", "It was cancelled. Its finished stages stay in the cache.")
