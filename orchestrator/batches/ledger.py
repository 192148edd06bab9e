"""Batches in the database."""

import json
import time
from dataclasses import dataclass
from datetime import date
from typing import Any

from orchestrator.batches.schedules import Schedule
from orchestrator.queue.database import Database

BatchSummary = dict[str, Any]


@dataclass(frozen=True)
class Batch:
    id: str
    name: str
    schedule: Schedule
    """As it was when the batch began."""
    day: date
    owner: str | None
    """The command that runs it, if the daemon does not."""


@dataclass(frozen=True)
class Ledger:
    database: Database

    def add(self, batch: Batch) -> None:
        self.database.execute(
            "INSERT INTO batches (id, schedule, settings, date, owner, started_at) VALUES (?, ?, ?, ?, ?, ?)",
            *(batch.id, batch.name, batch.schedule.model_dump_json(by_alias=True), str(batch.day), batch.owner),
            time.time(),
        )

    def where(self, condition: str, *values: object) -> list[Batch]:
        rows = self.database.execute(
            f"SELECT id, schedule, settings, date, owner FROM batches WHERE {condition}", *values
        )
        return [
            Batch(batch_id, name, Schedule.model_validate_json(settings), date.fromisoformat(day), owner)
            for batch_id, name, settings, day, owner in rows
        ]

    def close(self, batch: Batch, summary: BatchSummary) -> None:
        self.database.execute(
            "UPDATE batches SET finished_at = ?, status = ?, summary = ? WHERE id = ? AND finished_at IS NULL",
            *(time.time(), summary["status"], json.dumps(summary), batch.id),
        )

    def mark_announced(self, batch: Batch) -> None:
        self.database.execute("UPDATE batches SET announced = 1 WHERE id = ?", batch.id)

    def summaries(self, limit: int, condition: str = "1", *values: object) -> list[BatchSummary]:
        """The latest first."""
        statement = f"SELECT summary FROM batches WHERE finished_at AND {condition} ORDER BY rowid DESC LIMIT ?"
        return [json.loads(row[0]) for row in self.database.execute(statement, *values, limit)]

    def last_summary(self, name: str) -> BatchSummary | None:
        return next(iter(self.summaries(1, "schedule = ?", name)), None)

    def last_success(self, name: str) -> float:
        statement = "SELECT max(finished_at) FROM batches WHERE schedule = ? AND status = 'healthy'"
        return float(self.database.execute(statement, name)[0][0] or 0)

    def handled_until(self, name: str) -> float:
        """A schedule that is new has missed nothing."""
        if not (rows := self.database.execute("SELECT handled_until FROM schedules WHERE name = ?", name)):
            self.set_handled(name, time.time())
        return float(rows[0][0]) if rows else self.handled_until(name)

    def set_handled(self, name: str, until_s: float) -> None:
        self.database.execute("INSERT OR REPLACE INTO schedules VALUES (?, ?)", name, until_s)
