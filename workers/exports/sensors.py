"""Placed virtual sensors for other eyes: the report's view of them, GeoJSON, and SUMO's detectors."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from models.arrays import Floats, Ints
from models.sensors.traffic import Traffic
from workers.exports.geojson import write_features
from workers.exports.views import listed, write_view
from workers.job import Job
from workers.sumo.detectors import write_detectors

ERROR_BINS = (0, 1, 2, 5, 10, 20, 50, 100, 200, np.inf)
MOST_SERIES_VALUES = 60_000
"""Beyond so many sensors times intervals, the report has only the mean of all sensors."""
MOST_DRAWN = 20_000


def write_sensor_files(job: Job, chosen: pa.Table, traffic: Traffic, *, meso: bool) -> None:
    """`chosen` holds one method's rows of `virtual_sensors`."""
    graph = traffic.graph
    physical, virtual = chosen.filter(pc.field("rank") == 1), chosen.filter(pc.field("virtual_edge_id").is_valid())
    period_s = traffic.bounds_s[1] - traffic.bounds_s[0]
    write_detectors(
        job.output / "virtual_sensors.add.xml", virtual, graph, meso=meso, period_s=period_s, notices=job.notices
    )
    rows = pa.concat_tables([physical.select(["sensor_id", "edge_id"]), virtual], promote_options="default")
    edges = graph.index_of(pc.coalesce(rows["virtual_edge_id"], rows["edge_id"]))
    rows = rows.add_column(0, "origin", pa.array(["physical"] * len(physical) + ["virtual"] * len(virtual), "string"))
    points = np.asarray(shapely.points(graph.halfway(edges)))
    write_features(job.output / "sensors.geojson", points, rows, job.facts["network"], job.notices)


def write_sensor_view(
    job: Job, chosen: pa.Table, firsts: Mapping[str, Ints], own: Floats, traffic: Traffic, unseen: slice
) -> None:
    """`firsts` has each method's first virtual edge for each sensor, and starts with the method of `chosen`."""
    graph = traffic.graph
    sensor_edges = graph.index_of(chosen.filter(pc.field("rank") == 1)["edge_id"])
    virtual_edges = next(iter(firsts.values()))
    placed, common = virtual_edges >= 0, np.all([edges >= 0 for edges in firsts.values()], axis=0)

    def profiles(edges: Ints, counts: Floats) -> dict[str, object]:
        each = {"count": counts, "speed": 3.6 * traffic.series("speed", edges)}
        each["occupancy"] = traffic.series("occupancy", edges)
        return {
            name: {
                "mean": listed(values[placed].sum(axis=0) / (placed.sum() or np.nan), 3),
                "each": listed(values, 2) if values.size <= MOST_SERIES_VALUES else None,
            }
            for name, values in each.items()
        }

    def histogram(edges: Ints) -> object:
        errors = np.abs(traffic.series("count", edges[common]) - own[common])[:, unseen]
        return listed(np.histogram(errors, ERROR_BINS)[0] * 100 / max(1, errors.size), 1)

    drawn = chosen.slice(0, MOST_DRAWN)
    stand_ins = np.where(placed, virtual_edges, sensor_edges)
    columns = ["sensor_id", "edge_id", "virtual_edge_id", "rank", "hops", "distance_m", "held_out_rmse"]
    view = {
        "rows": drawn.select(columns).to_pylist(),
        "from": listed(graph.halfway(graph.index_of(drawn["edge_id"]))),
        "to": listed(graph.halfway(graph.index_of(pc.coalesce(drawn["virtual_edge_id"], drawn["edge_id"])))),
        "bounds": listed(traffic.bounds_s),
        "physical": profiles(sensor_edges, own),
        "virtual": profiles(stand_ins, traffic.series("count", stand_ins)),
        "bins": ERROR_BINS[:-1],
        "errors": {method: histogram(edges) for method, edges in firsts.items()},
    }
    write_view(job.output, "sensors", view)
