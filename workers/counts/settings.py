"""How a file of counts is laid out."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import available_timezones

from pydantic import BeforeValidator, Field, field_validator

from models.errors import did_you_mean
from models.settings import CLOCK_SCHEMA, MAX_TIME_S, Duration, Settings, Words, clock_to_seconds


class CountColumns(Settings):
    """The file's own name for each column."""

    sensor_id: str = "sensor_id"
    """The column of the sensor's id."""
    date: str = "date"
    """Used if it is there, when `begin` holds only the time of day."""
    begin: str = "begin"
    """The time stamp: seconds, a time of day, or a date and time."""
    end: str = "end"
    """The column of the end of each period, if there is one."""
    count: Words = Field(["count"], min_length=1)
    """The column of counts. Several are added up, as for cars and lorries."""


class CountMapping(Settings):
    layout: Literal["long", "wide"] = "long"
    """`wide` has a column for each time of day, or else one for each sensor."""
    columns: CountColumns = CountColumns()
    unit: Literal["count", "per_hour"] = "count"
    """Whether the numbers are vehicles, or vehicles an hour."""
    stamp: Literal["start", "end"] = "start"
    """Which end of its period a lone time stamp marks."""
    duration: Duration | None = None
    """Of a period with a lone time stamp. By default, the usual step between stamps."""
    timezone: str | None = None
    """The city's. Stamps with an offset are converted to it, and its clock changes are recognised."""
    day_first: bool | None = None
    """Needed only if no date shows whether 01/02 is in February."""
    day: date | Literal["weekday"] | None = None
    """The day to simulate, or `weekday` for the median of Mondays to Fridays. Needed if there are several."""
    offset: Annotated[int, Field(ge=-MAX_TIME_S, le=MAX_TIME_S), BeforeValidator(clock_to_seconds), CLOCK_SCHEMA] = 0
    """The simulation time at which the file's clock reads 0."""

    @field_validator("timezone")
    @classmethod
    def _is_a_time_zone(cls, name: str | None) -> str | None:
        if name is not None and name not in available_timezones():
            raise ValueError(
                f"should be a time zone such as Europe/Brussels.{did_you_mean(name, available_timezones())}"
            )
        return name


class CountSettings(CountMapping):
    file: Path | None = None
    """CSV, Excel, Parquet, SUMO's detector CSV or its edgeData XML."""
    generated: bool = False
    """Whether the counts are made up or simulated. Every output then says so."""
