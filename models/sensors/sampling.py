"""Stand-ins for a city's real sensors."""

import numpy as np

from models.arrays import Floats, Ints
from models.errors import InputError

DEFAULT_SENSORS = 100


def sample_sensors(totals: Floats, count: int | None, rng: np.random.Generator) -> Ints:
    """Distinct edges, drawn in proportion to their traffic, as cities put their loops on busy roads.

    Each edge's luck depends on the seed alone, so similar demands get nearly the same sensors.
    """
    luck = rng.exponential(size=len(totals))
    used = np.flatnonzero(totals > 0)
    if count is None:
        count = min(DEFAULT_SENSORS, -(-len(used) // 10))
    if count > len(used):
        raise InputError(f"sensors.sample: {count:,} is more than the {len(used):,} edges that carry traffic.")
    return np.sort(used[np.argsort(luck[used] / totals[used], kind="stable")[:count]])
