"""Which network SUMO gets, and how it simulates."""

import math
from pathlib import Path
from typing import Literal

from pydantic import ValidationInfo, field_validator

from models.settings import METRES_PER_DEGREE, Duration, Seconds, Settings

MAX_INTERVALS = 10_000
MAX_AREA_KM2 = 2500
PATIENCE_S = 20

Mode = Literal["meso", "micro"]
Backend = Literal["libsumo", "traci"]


class Area(Settings):
    bbox: tuple[float, float, float, float]
    """West, south, east and north of a map to download from OpenStreetMap."""

    @field_validator("bbox")
    @classmethod
    def _is_a_city(cls, bbox: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
        west, south, east, north = bbox
        if not (-180 <= west < east <= 180 and -90 <= south < north <= 90):
            raise ValueError("should be [west, south, east, north] in degrees")
        if (east - west) * math.cos(math.radians(south)) * (north - south) * (
            METRES_PER_DEGREE / 1000
        ) ** 2 > MAX_AREA_KM2:
            raise ValueError(
                f"should cover at most {MAX_AREA_KM2:,} km²; give a larger area as an extract in network.file"
            )
        return bbox


class NetworkSettings(Settings):
    """Exactly one of these."""

    file: Path | None = None
    """A SUMO network or an OpenStreetMap extract, plain, gzipped or PBF."""
    osm: Area | None = None
    """An area to download from OpenStreetMap."""
    builtin: Literal["namur", "brussels"] | None = None
    """A schematic city that comes with the program."""
    schematic: Path | None = None
    """A description from which to generate a schematic city."""


class SimulationSettings(Settings):
    mode: Mode | None = None
    """By default meso with junction control, or what the `sumocfg` says."""
    begin: Seconds | None = None
    """By default 0, or what the `sumocfg` says."""
    end: Seconds | None = None
    """By default 24:00 for generated trips; for the user's own, when the last vehicle has arrived."""
    interval: Duration = 3600
    """The length of the intervals in the result tables."""
    patience: Duration | None = None
    """Seconds of waiting at a junction after which a driver pushes in. By default 20 in meso, and otherwise SUMO's."""
    backend: Backend = "libsumo"
    """traci can start `sumo-gui` or your own build."""
    timeout: Duration = 21_600
    """Seconds of wall time after which a simulation is stopped."""
    stall_timeout: Duration = 600
    """Seconds of wall time without progress, loading included, after which a simulation is stopped."""

    @field_validator("end")
    @classmethod
    def _ends_after_it_begins(cls, end: int | None, info: ValidationInfo) -> int | None:
        begin = info.data.get("begin") or 0
        if end is not None and end <= begin:
            raise ValueError(f"should be later than simulation.begin ({begin})")
        return end
