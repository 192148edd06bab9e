"""Where each simulated vehicle went, and when."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from models import tables
from models.arrays import Floats, Ints


@dataclass
class Teleport:
    from_edge: str
    start_s: float
    end_s: float = np.inf
    """Infinite if the vehicle never came down again."""


@dataclass(frozen=True)
class Journeys:
    """One entry for each edge that a vehicle reached, by vehicle and then in order."""

    vehicle: Ints
    edge: Ints
    left_s: Floats
    """NaN if the vehicle was still there at the end."""

    def of(self, vehicle: int) -> slice:
        """One vehicle's entries."""
        return slice(*np.searchsorted(self.vehicle, np.array([vehicle, vehicle + 1], self.vehicle.dtype)))

    def save(self, folder: Path) -> None:
        tables.write(folder, "journeys", pa.table(vars(self)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        table = tables.read(folder, "journeys")
        return cls(**{name: table[name].to_numpy() for name in table.column_names})


def interval_of(times_s: Floats, bounds_s: Floats) -> Ints:
    """The index of the interval [bounds[i], bounds[i + 1]) of each time, or -1 outside them all."""
    intervals = np.searchsorted(bounds_s, times_s, side="right") - 1
    return np.where(intervals < len(bounds_s) - 1, intervals, -1)
