"""One simulation's traffic on the network: for the report's map, and as GeoJSON."""

import math

import numpy as np
import pyarrow as pa
import shapely

from models.arrays import Floats
from models.road_graph import RoadGraph
from models.sensors.traffic import Traffic
from models.settings import HOUR_S
from workers.exports.geojson import write_features
from workers.exports.views import listed, write_view
from workers.job import Facts, Job

MOST_FRAMES = 48
JAMS = 10
SHAPE_TOLERANCE_M = 1.5


def draw_map(job: Job) -> Facts:
    graph = RoadGraph.load(job.inputs["network"])
    traffic = Traffic.load(job.inputs["traffic"], job.facts["traffic"]["bounds_s"], graph)
    points, edge = shapely.get_coordinates(shapely.simplify(graph.lines, SHAPE_TOLERANCE_M), return_index=True)
    roads = {
        "ids": graph.edges.id.tolist(),
        "limits": listed(graph.edges.speed_ms * 3.6),
        "sizes": listed(np.bincount(edge)),
        "steps": listed(np.diff(points.round(), axis=0, prepend=0).ravel()),
    }
    write_view(job.output, "roads", roads)

    bounds_s, intervals = traffic.bounds_s, traffic.interval_count
    each = math.ceil(intervals / MOST_FRAMES)
    if each > 1:
        each = max(each, round(HOUR_S / (bounds_s[1] - bounds_s[0])))
    frames_s = np.append(bounds_s[:-1:each], bounds_s[-1])
    count, lost_s = (traffic.sums(column, frames_s) for column in ("count", "time_loss"))
    # Density times speed is distance driven, so this is the distance over the time that it took.
    present, driven = traffic.sums("density", frames_s), traffic.sums("density", frames_s, times="speed")
    per_hour, hours_lost = count * HOUR_S / np.diff(frames_s), lost_s.sum(axis=1) / HOUR_S
    jams = np.argsort(-hours_lost, kind="stable")[:JAMS]
    view = {
        "bounds": listed(frames_s),
        "flow": listed(per_hour.T),
        "speed": listed(3.6 * _ratio(driven, present).T),
        "jams": [
            {"edge": int(it), "hours": round(float(hours_lost[it]), 1), "frame": int(lost_s[it].argmax())}
            for it in jams[hours_lost[jams] > 0]
        ],
    }
    write_view(job.output, "traffic", view)

    results = {
        "edge_id": graph.ids_of(np.arange(graph.edge_count)),
        "length_m": graph.edges.length_m,
        "car_lanes": graph.edges.car_lanes,
        "speed_limit": graph.edges.speed_ms,
        "count": count.sum(axis=1).astype(np.int64),
        "peak_per_hour": per_hour.max(axis=1).round(),
        "speed": pa.array(_ratio(driven.sum(axis=1), present.sum(axis=1)).round(2), from_pandas=True),
        "time_loss": lost_s.sum(axis=1).round(),
    }
    write_features(job.output / "edges.geojson", graph.lines, pa.table(results), job.facts["network"], job.notices)
    return {}


def _ratio(above: Floats, below: Floats) -> Floats:
    return above / np.where(below > 0, below, np.nan)
