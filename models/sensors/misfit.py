"""How far virtual sensors are from the physical ones."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.sensors.traffic import Traffic

Errors = dict[str, float | None]


@dataclass(frozen=True)
class Misfit:
    """Each is a (ranks, sensors) mean over intervals, and means nothing where there is no virtual sensor."""

    squared: Floats
    absolute: Floats
    own: Floats
    """The physical sensor's count. This and those above are of counts; the next two are absolute differences."""
    speed: Floats
    occupancy: Floats

    @classmethod
    def of(cls, sensor_edges: Ints, virtual_edges: Ints, own: Floats, traffic: Traffic, intervals: slice) -> Self:
        def difference(metric: str, physical: Floats) -> Floats:
            virtual = traffic.series(metric, np.maximum(virtual_edges, 0).ravel())
            return np.abs(virtual.reshape(*virtual_edges.shape, traffic.interval_count) - physical)

        counts = difference("count", own)
        others = (difference(metric, traffic.series(metric, sensor_edges)) for metric in ("speed", "occupancy"))
        values = (counts**2, counts, np.broadcast_to(own, counts.shape), *others)
        return cls(*(it[..., intervals].mean(axis=-1) for it in values))

    @classmethod
    def mean(cls, days: Sequence[Self]) -> Self:
        return cls(*np.mean([astuple(day) for day in days], axis=0))

    def errors(self, among: Bools) -> Errors | None:
        """Over these virtual sensors, in vehicles an interval, m/s and percentage points. None without any."""
        if not among.any():
            return None
        squared, absolute, own, speed, occupancy = (float(values[among].mean()) for values in astuple(self))
        return {
            "mae": absolute,
            "rmse": squared**0.5,
            "relative_mae": absolute / own if own else None,
            "speed_mae": speed,
            "occupancy_mae": occupancy,
        }
