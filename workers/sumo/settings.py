"""Which network SUMO gets, and how it simulates."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationInfo, field_validator

from models.settings import Duration, Seconds, Settings

MAX_INTERVALS = 10_000

Mode = Literal["meso", "micro"]
Backend = Literal["libsumo", "traci"]


class NetworkSettings(Settings):
    """Exactly one of these."""

    file: Path | None = None
    """A SUMO network, plain or gzipped."""
    builtin: Literal["namur"] | None = None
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
    backend: Backend = "libsumo"
    timeout: Duration = 21_600
    """Seconds of wall time after which a simulation is stopped."""
    stall_timeout: Duration = 600
    """Seconds of wall time without progress after which a simulation is stopped."""

    @field_validator("end")
    @classmethod
    def _ends_after_it_begins(cls, end: int | None, info: ValidationInfo) -> int | None:
        begin = info.data.get("begin") or 0
        if end is not None and end <= begin:
            raise ValueError(f"should be later than simulation.begin ({begin})")
        return end
