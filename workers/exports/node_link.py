"""A network file in the form that networkx reads."""

from pathlib import Path

import numpy as np

from workers.job import Facts
from workers.projection import to_degrees
from workers.sumo.network_file import read_network


def node_link(path: Path) -> Facts:
    """An arc's length runs from the middle of one edge, across the junction, to the middle of the next."""
    graph, about = read_network(path)
    edges, turns, middles = graph.edges, graph.turns, graph.halfway(np.arange(graph.edge_count)).astype(float)
    nodes = {"id": edges.id, "length_m": edges.length_m, "speed_limit": edges.speed_ms, "car_lanes": edges.car_lanes}
    nodes |= dict(zip(("x", "y"), middles.T.round(2), strict=True))
    if about["projection"]:
        nodes |= dict(zip(("lon", "lat"), to_degrees(middles, about).T, strict=True))
    leaving = np.column_stack((edges.end_x, edges.end_y))[turns.from_edge]
    across_m = np.linalg.norm(np.column_stack((edges.start_x, edges.start_y))[turns.to_edge] - leaving, axis=1)
    length_m = (edges.length_m[turns.from_edge] + edges.length_m[turns.to_edge]) / 2 + across_m
    arcs = {"source": edges.id[turns.from_edge], "target": edges.id[turns.to_edge], "length_m": length_m.round(2)}
    return {"directed": True, "multigraph": False, "graph": about, "nodes": _rows(nodes), "edges": _rows(arcs)}


def _rows(columns: Facts) -> list[Facts]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*(it.tolist() for it in columns.values()), strict=True)]
