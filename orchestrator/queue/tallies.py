"""Counts of what the engines have done. They are kept in the database, so no restart loses them."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from orchestrator.queue.database import Database

DURATION_BOUNDS_S = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0, 10_000.0, float("inf"))


class Tallies:
    """Those that are not saved yet."""

    def __init__(self) -> None:
        self._lock, self._added = threading.Lock(), defaultdict[tuple[str, str], float](float)

    def __bool__(self) -> bool:
        return bool(self._added)

    def has(self, name: str) -> bool:
        with self._lock:
            return any(it == name for it, _ in self._added)

    def add(self, name: str, label: str = "", amount: float = 1) -> None:
        with self._lock:
            self._added[name, label] += amount

    def add_duration(self, stage: str, seconds: float) -> None:
        self.add("stage_seconds", stage, seconds)
        self.add(bucket_name(next(it for it in DURATION_BOUNDS_S if seconds <= it)), stage)

    @contextmanager
    def saving(self, database: Database) -> Iterator[None]:
        """A transaction that saves them. If it fails, they are kept for the next."""
        with self._lock:
            added, self._added = self._added, defaultdict(float)
        try:
            with database.transaction():
                for (name, label), amount in added.items():
                    statement = "INSERT INTO tallies VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET value = value + ?3"
                    database.execute(statement, name, label, amount)
                yield
        except BaseException:
            for (name, label), amount in added.items():
                self.add(name, label, amount)
            raise


def bucket_name(bound_s: float) -> str:
    return f"stages_up_to_{bound_s:g}_s"


def saved(database: Database) -> defaultdict[tuple[str, str], float]:
    """By name and label."""
    return defaultdict(float, {(name, label): it for name, label, it in database.execute("SELECT * FROM tallies")})
