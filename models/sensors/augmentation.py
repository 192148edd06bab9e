"""The augmented data set, and how far it is from the physical sensors' own counts."""

import numpy as np
import pyarrow as pa

from models import tables
from models.arrays import Floats, Ints
from models.calibration.observations import Observations
from models.sensors.traffic import Traffic


def own_counts(sensor_edges: Ints, traffic: Traffic, observations: Observations | None) -> Floats:
    """(sensors, intervals): measured counts where there are some, and otherwise simulated ones."""
    simulated = traffic.series("count", sensor_edges)
    measured = simulated if observations is None else observations.on_edges(sensor_edges, traffic.interval_count)
    return np.where(np.isnan(measured), simulated, measured)


def augment(sensor_ids: pa.Array, sensor_edges: Ints, virtual_edges: Ints, own: Floats, traffic: Traffic) -> pa.Table:
    """Each sensor's counts are the simulated ones at its virtual edge. One without (-1) keeps its `own`."""
    edges = np.where(virtual_edges >= 0, virtual_edges, sensor_edges)
    counts = np.where(virtual_edges[:, None] >= 0, traffic.series("count", edges), own)
    sensor, interval = np.divmod(np.arange(len(edges) * traffic.interval_count), traffic.interval_count)
    columns = {
        "sensor_id": sensor_ids.take(sensor),
        "edge_id": traffic.graph.ids_of(edges[sensor]),
        "begin": traffic.bounds_s[interval],
        "end": traffic.bounds_s[interval + 1],
        "count": counts.round().ravel().astype(np.int64),
        "origin": np.where(virtual_edges[sensor] >= 0, "virtual", "physical"),
    }
    return tables.make("augmented_counts", columns)


def count_pairs(own: Floats, virtual_edges: Ints, traffic: Traffic, intervals: slice = slice(None)) -> Floats:
    """(2, values): physical and virtual counts. Sensors without a virtual edge would flatter any error."""
    placed = virtual_edges >= 0
    return np.array([it[:, intervals].ravel() for it in (own[placed], traffic.series("count", virtual_edges[placed]))])


def errors(pairs: Floats) -> dict[str, float | None] | None:
    """In vehicles an interval. None if there is nothing to compare."""
    physical, virtual = pairs
    if len(physical) == 0:
        return None
    mae = float(np.abs(virtual - physical).mean())
    return {
        "mae": mae,
        "rmse": float(np.sqrt(np.mean((virtual - physical) ** 2))),
        "relative_mae": mae / float(physical.mean()) if physical.any() else None,
    }
