"""Where the physical sensors are, and how their virtual counterparts are chosen."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator

from models.settings import Settings, Share, Words

Metric = Literal["occupancy", "speed", "travel_time"]
Method = Literal["optimal", "greedy", "qr", "random_nearby", "random_anywhere"]
Hops = Annotated[int, Field(ge=1, le=30)]


class SensorColumns(Settings):
    """The file's own name for each column."""

    sensor_id: str = "sensor_id"
    """The column of the sensor's id."""
    edge_id: str = "edge_id"
    """The column of its edge's id."""
    lon: str = "lon"
    """The column of its longitude."""
    lat: str = "lat"
    """The column of its latitude."""
    bearing: str = "bearing"
    """The column of the direction of travel, in degrees clockwise from north."""
    both_directions: str = "both_directions"
    """The column that says whether one count covers both."""


class SensorMapping(Settings):
    columns: SensorColumns = SensorColumns()
    max_distance: float = Field(50, gt=0, le=1000)
    """Metres from a sensor's coordinates to its road."""
    shared_edge: Literal["sum", "mean"] | None = None
    """Whether several sensors on one edge each count a part of its traffic, or all of it."""


class SensorSettings(SensorMapping):
    file: Path | None = None
    """A table of sensors, or SUMO's detectors."""
    sample: int | None = Field(None, ge=1, le=100_000)
    """How many edges get a sensor, busy ones more likely. By default a tenth of those in use, up to 100."""


class Move(Settings):
    sensor: str
    """The id of a sensor to put elsewhere. Its measured counts do not go with it."""
    to: str
    """The id of its new edge."""


class MatchingSettings(Settings):
    method: Method = "optimal"
    """The one that gives the augmented data. All are placed and scored."""
    hops: tuple[Hops, Hops] = (1, 5)
    """The least and the greatest number of turns from a sensor to its virtual sensor."""
    min_distance: float = Field(0, ge=0)
    """Metres in a straight line, between the middles of the two edges."""
    min_length: float = Field(10, ge=0)
    """Metres. Shorter edges get no virtual sensor."""
    per_sensor: int = Field(1, ge=1, le=20)
    """How many virtual sensors each physical one gets."""
    alpha: Share = 0.2
    """For greedy: the weight of shared flow, against 1 − alpha for likeness in `metric`."""
    metric: Metric = "occupancy"
    """For greedy: what the two edges should be alike in."""
    epsilon: Share = 0.0
    """For greedy: the probability that the ranking is shuffled."""
    remove: Words = []
    """Sensors to do without, to see what the augmented data loses. Calibration still has them."""
    move: list[Move] = []

    @field_validator("hops")
    @classmethod
    def _is_a_range(cls, hops: tuple[int, int]) -> tuple[int, int]:
        if hops[0] > hops[1]:
            raise ValueError("should be [least, greatest]")
        return hops
