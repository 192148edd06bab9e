"""Between longitude and latitude and the metres of a geo-referenced network."""

import numpy as np
from numpy.typing import NDArray
from pyproj import Proj

from workers.job import Facts

Points = NDArray[np.float64]
"""(count, 2)."""
FAR_M = 1e9
"""Where a point lies that the projection cannot place."""


def to_metres(degrees: Points, network: Facts) -> Points:
    xy = np.column_stack(Proj(network["projection"])(degrees[:, 0], degrees[:, 1])) + network["offset"]
    return np.asarray(np.clip(xy, -FAR_M, FAR_M))


def to_degrees(xy: Points, network: Facts) -> Points:
    x, y = (xy - network["offset"]).T
    return np.column_stack(Proj(network["projection"])(x, y, inverse=True)).round(6)
