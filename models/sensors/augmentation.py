"""The augmented data set."""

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


def rows_of(virtual_edges: Ints) -> tuple[Ints, Ints]:
    """The rank and sensor of each of the (ranks, sensors) virtual sensors, and of each sensor that has none (-1)."""
    listed = virtual_edges >= 0
    listed[0] = True
    sensor, rank = np.nonzero(listed.T)
    return rank, sensor


def augment(sensor_ids: pa.Array, sensor_edges: Ints, virtual_edges: Ints, own: Floats, traffic: Traffic) -> pa.Table:
    """Each sensor's counts are the simulated ones at its virtual edges. One without any keeps its `own`."""
    rank, sensor = rows_of(virtual_edges)
    is_virtual = virtual_edges[rank, sensor] >= 0
    edges = np.where(is_virtual, virtual_edges[rank, sensor], sensor_edges[sensor])
    counts = np.where(is_virtual[:, None], traffic.series("count", edges), own[sensor])
    row, interval = np.divmod(np.arange(counts.size), traffic.interval_count)
    columns = {
        "sensor_id": sensor_ids.take(sensor[row]),
        "edge_id": traffic.graph.ids_of(edges[row]),
        "begin": traffic.bounds_s[interval],
        "end": traffic.bounds_s[interval + 1],
        "count": counts.round().ravel().astype(np.int64),
        "origin": np.where(is_virtual[row], "virtual", "physical"),
    }
    return tables.make("augmented_counts", columns)
