"""Removing and moving physical sensors, to see what the augmented data loses."""

import pyarrow as pa

from models.errors import PROBLEMS_SHOWN, InputError, did_you_mean
from models.road_graph import RoadGraph
from models.sensors.settings import MatchingSettings


def edited(sensors: pa.Table, settings: MatchingSettings, graph: RoadGraph) -> pa.Table:
    """`sensors` has `sensor_id` and `edge_id`, and no edge twice. A sensor on both directions moves to one edge."""
    rows = [(it["sensor_id"], it["edge_id"]) for it in sensors.to_pylist()]
    known, moved, edges = {name for name, _ in rows}, {it.sensor: it.to for it in settings.move}, set(graph.edges.id)
    problems = [
        f'matching.{key}: there is no sensor "{name}".{did_you_mean(name, known)}'
        for key, names in (("remove", settings.remove), ("move", moved))
        for name in names
        if name not in known
    ]
    problems += [
        f'matching.move: edge "{edge}" is not in the network.{did_you_mean(edge, edges)}'
        for edge in moved.values()
        if edge not in edges
    ]
    removed = set(settings.remove)
    rows = list(dict.fromkeys((name, moved.get(name, edge)) for name, edge in rows if name not in removed))
    if len({edge for _, edge in rows}) < len(rows):
        problems.append("matching.move: a sensor would share its edge with another.")
    if known and not rows:
        problems.append("matching.remove: leaves no sensor.")
    if problems:
        raise InputError(*problems[:PROBLEMS_SHOWN])
    return pa.Table.from_pylist([dict(zip(sensors.column_names, it, strict=True)) for it in rows], sensors.schema)
