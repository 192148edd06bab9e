"""A run as the history, `status` and the HTTP API show it."""

import re
import secrets
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

State = Literal["queued", "running", "healthy", "unhealthy", "failed", "refused", "cancelled", "interrupted"]
ACTIVE = ("queued", "running")


class Activity(BaseModel):
    label: str
    share: float
    detail: str


class Run(BaseModel):
    """Times are seconds since 1970."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    name: str
    state: State
    """`refused`: a stage found the input wrong. `interrupted`: the command that ran it without a daemon was stopped."""
    priority: int
    batch: str | None
    folder: Path
    """Where its results are put, on the machine that runs it."""
    submitted_at: float
    started_at: float | None
    progressed_at: float | None
    finished_at: float | None
    steps: int
    steps_done: int
    activity: list[Activity]
    """The steps that are being built."""
    message: str
    """Why it has no results. Empty if it has some, even if it failed."""
    trace: str

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def has_results(self) -> bool:
        return not self.is_active and not self.message


class Overview(BaseModel):
    counts: dict[State, int]
    runs: list[Run]
    """Those that are running, then the next in the queue, then those that have ended, the newest first."""


class LogPart(BaseModel):
    text: str
    """Whole lines, each after its time."""
    offset: int
    """Where the next part starts."""


def folder_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name)


def new_id(name: str) -> str:
    return f"{folder_name(name)[:40].lstrip('-') or 'run'}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"
