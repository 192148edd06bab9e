"""Extra trips for sensors that the population's routes hardly pass, as where a road enters the map unannounced."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from models.arrays import Floats, Ints, offsets_of
from models.calibration.observations import Observations
from models.road_graph import RoadGraph
from models.routing.assignment import Routes
from models.routing.delays import Delays
from models.routing.taste import Taste

KINDS = ("resident", "commuter", "through", "added")
ADDED = KINDS.index("added")
STARVED_BELOW = 1 / 3
"""The share of a sensor's count below which the prior needs help, and which the extra trips supply."""
FEWEST, MOST = 30, 3000
ON_THE_EDGE = 0.1
"""The share of extra trips that start on the sensor's own edge, and likewise of those that end there."""


def add_routes(
    graph: RoadGraph, routes: Routes, weight: float, taste: Taste, observations: Observations, rng: np.random.Generator
) -> Routes:
    """`routes`, each of which stands for `weight` vehicles, followed by the extra ones."""
    forward = graph.matrix(taste.costs(graph, Delays(graph), np.zeros(len(graph.turns.to_edge)), 0, rng))
    backward = forward.T.tocsr()
    passing = weight * np.bincount(routes.edges, minlength=graph.edge_count)
    half_trip_s = graph.free_flow_s[routes.edges].sum() / max(1, len(routes.offsets) - 1) / 2
    wanted = observations.totals()[observations.site] / np.bincount(observations.site)[observations.site]
    extra = []
    for edge, count in zip(observations.edge, wanted, strict=True):
        if passing[edge] < STARVED_BELOW * count and graph.edges.car_lanes[edge]:
            trips = int(np.clip(STARVED_BELOW * count / weight, FEWEST, MOST))
            before, after = (_paths_from(it, edge, trips, half_trip_s, graph, rng) for it in (backward, forward))
            joined = (start + end[-2::-1] for start, end in zip(before, after, strict=True))
            extra += [route for route in joined if len(set(route)) == len(route)]
    sizes = np.concatenate((np.diff(routes.offsets), [len(route) for route in extra])).astype(np.int64)
    return Routes(offsets_of(sizes), np.concatenate((routes.edges, *extra)).astype(np.int32))


def _paths_from(
    links: "csr_array[np.float64]", edge: int, count: int, typical_s: float, graph: RoadGraph, rng: np.random.Generator
) -> list[list[int]]:
    """Quickest paths between `edge` and random edges about `typical_s` away, each listed from its far end."""
    time_s, previous = (it[0] for it in dijkstra(links, indices=[edge], return_predecessors=True))
    appeal: Floats = graph.edges.length_m * np.exp(-np.minimum(time_s / typical_s, 600) * 1.5) * np.isfinite(time_s)
    appeal[edge] = max(ON_THE_EDGE * appeal.sum(), 1e-300)
    ends: Ints = rng.choice(len(appeal), count, p=appeal / appeal.sum())
    paths = [[int(end)] for end in ends]
    for path in paths:
        while path[-1] != edge:
            path.append(int(previous[path[-1]]))
    return paths
