"""The home's SQLite database, and the migrations that bring an earlier one up to date."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from models.errors import RunError

MIGRATIONS = [
    """
    CREATE TABLE batches (
        id TEXT PRIMARY KEY, schedule TEXT NOT NULL, settings TEXT NOT NULL, date TEXT NOT NULL, owner TEXT,
        started_at REAL NOT NULL, finished_at REAL, status TEXT, summary TEXT, announced INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE schedules (name TEXT PRIMARY KEY, handled_until REAL NOT NULL);
    CREATE TABLE runs (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, state TEXT NOT NULL,
        priority INTEGER NOT NULL, folder TEXT NOT NULL, "order" TEXT NOT NULL, owner TEXT, batch TEXT,
        submitted_at REAL NOT NULL, started_at REAL, progressed_at REAL, finished_at REAL,
        steps INTEGER NOT NULL DEFAULT 0, steps_done INTEGER NOT NULL DEFAULT 0, activity TEXT NOT NULL DEFAULT '[]',
        message TEXT NOT NULL DEFAULT '', trace TEXT NOT NULL DEFAULT '', figures TEXT NOT NULL DEFAULT '{}',
        cancelling INTEGER NOT NULL DEFAULT 0, restarts INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX runs_by_state ON runs (state, priority DESC, number);
    CREATE INDEX runs_by_batch ON runs (batch, finished_at);
    CREATE TABLE needs (run TEXT PRIMARY KEY, keys TEXT NOT NULL);
    CREATE TABLE tallies (name TEXT NOT NULL, label TEXT NOT NULL, value REAL NOT NULL, PRIMARY KEY (name, label))
    """,
]
"""The database's version is the number of these that it has had. One that is released never changes."""
FILE = "history.sqlite"
BUSY_TIMEOUT_S = 60


class Database:
    """One connection, which threads take in turn."""

    def __init__(self, home: Path) -> None:
        home.mkdir(parents=True, exist_ok=True)
        self._lock, path = threading.RLock(), home / FILE
        # SQLite does not wait for another process when it sets the journal mode.
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                path.touch(mode=0o600)
            try:
                self._connection = sqlite3.connect(
                    path, timeout=BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
                )
                self._connection.row_factory = sqlite3.Row
                self.execute("PRAGMA journal_mode = WAL")
                self._migrate(path)
            except sqlite3.DatabaseError as error:
                raise RunError(f"{path} cannot be opened: {error}.") from None

    def execute(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Within another, it is part of that."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self.execute("BEGIN IMMEDIATE")
                yield

    def _migrate(self, path: Path) -> None:
        version = self.execute("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise RunError(f"{path} was written by a later release, in format {version}. Upgrade this one.")
        for number, migration in enumerate(MIGRATIONS[version:], version + 1):
            with self.transaction():
                for statement in (*migration.split(";"), f"PRAGMA user_version = {number}"):
                    self.execute(statement)
