"""A file of schedules, and the times at which each is due."""

from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import Field, HttpUrl, StringConstraints, field_validator, model_validator

from models.errors import InputError
from models.settings import Settings
from orchestrator.loading import yaml_file
from orchestrator.order import MAX_PRIORITY, Order
from workers.file_tree import require_file


class Schedule(Settings):
    cron: str
    """Minute, hour, day of the month, month and day of the week."""
    timezone: ZoneInfo
    scenarios: list[Path] = Field(min_length=1, max_length=200)
    overrides: list[str] = Field([], alias="set", max_length=1000)
    """For all of them, each as for `--set`."""
    priority: int = Field(0, ge=-MAX_PRIORITY, le=MAX_PRIORITY)
    drift: float = Field(0.1, gt=0)
    """The relative change from the last batch, beyond the noise between replications, that is flagged."""
    webhook: HttpUrl | None = None
    """Is sent each batch's summary."""
    keep: int | None = Field(None, ge=1)
    """The number of batches whose results stay. By default all do."""

    @field_validator("cron")
    @classmethod
    def _comes_round(cls, cron: str) -> str:
        try:
            next(CronSim(cron, datetime.now()))
        except (CronSimError, StopIteration) as error:
            raise ValueError(f'should be a cron expression such as "30 2 * * *" ({error or "never due"})') from None
        return cron

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(set(self.scenarios)) < len(self.scenarios):
            raise ValueError("names a scenario twice")
        return self

    def next_after(self, time_s: float) -> float:
        """As in cron, a fixed time that a clock change repeats is due once, and one that it skips is due after it."""
        times = (it.timestamp() for it in CronSim(self.cron, datetime.fromtimestamp(time_s, self.timezone)))
        return next(it for it in times if it > time_s)

    def last_due(self, since_s: float, now_s: float) -> float | None:
        """The latest time in (since_s, now_s]. All those that were missed make one batch."""
        due_s = None
        while (following_s := self.next_after(since_s)) <= now_s:
            due_s = since_s = following_s
        return due_s

    def day_at(self, time_s: float) -> date:
        return datetime.fromtimestamp(time_s, self.timezone).date()

    def orders(self, file: Path, day: date) -> list[Order]:
        return [
            Order(
                scenario=it.expanduser(), overrides=self.overrides, folder=file.parent, date=day, priority=self.priority
            )
            for it in self.scenarios
        ]


class _File(Settings):
    schedules: dict[Annotated[str, StringConstraints(pattern=r"^\w[\w-]{0,39}$")], Schedule] = Field(max_length=100)


def holds_schedules(path: Path) -> bool:
    with suppress(InputError, OSError):
        return "schedules" in yaml_file.read(path).content
    return False


def read_schedules(path: Path) -> dict[str, Schedule]:
    require_file(path, "schedules")
    document, problems = yaml_file.read(path), list[str]()
    if (checked := yaml_file.validate(_File, document.content, document.where, problems)) is None:
        raise InputError(*problems)
    return checked.schedules
