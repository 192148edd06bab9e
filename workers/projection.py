"""Between longitude and latitude and the metres of a geo-referenced network. Points are (count, 2) arrays."""

import numpy as np
from pyproj import Proj

from models.arrays import Floats
from workers.job import Facts

FAR_M = 1e9
"""Where a point lies that the projection cannot place."""


def to_metres(degrees: Floats, network: Facts) -> Floats:
    xy = np.column_stack(Proj(network["projection"])(degrees[:, 0], degrees[:, 1])) + network["offset"]
    return np.asarray(np.clip(xy, -FAR_M, FAR_M))


def to_degrees(xy: Floats, network: Facts) -> Floats:
    x, y = (xy - network["offset"]).T
    return np.column_stack(Proj(network["projection"])(x, y, inverse=True)).round(6)
