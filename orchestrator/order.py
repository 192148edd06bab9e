"""What a user asks to have run. The queue keeps it, and the HTTP API takes it."""

import datetime
from pathlib import Path

from pydantic import Field

from models.settings import Settings

MAX_PRIORITY = 100


class Order(Settings):
    scenario: Path
    """The scenario file."""
    overrides: list[str] = Field([], max_length=1000)
    """Each as for `--set`."""
    folder: Path = Path("/")
    """What the scenario's path and those in the overrides are relative to."""
    date: datetime.date = Field(
        default_factory=datetime.date.today, ge=datetime.date(1900, 1, 1), lt=datetime.date(3000, 1, 1)
    )
    """What `${date}` stands for."""
    priority: int = Field(0, ge=-MAX_PRIORITY, le=MAX_PRIORITY)
    """Higher goes first."""
    expansions: dict[str, str] = {}
    """The meaning of each file name that has `~` or a variable in it."""
