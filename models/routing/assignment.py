"""Giving every trip a route, by the method of successive averages over random batches of trips."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve1d

from models.arrays import Floats, Ints, offsets_of, ranges
from models.demand.settings import Routing
from models.road_graph import RoadGraph
from models.routing.delays import Delays
from models.routing.search import Paths, Router
from models.routing.taste import Taste

PERIOD_S = 900.0
MAX_PERIODS = 400
BATCHES = 20
BATCHES_REROUTED = 10
"""The first batches saw a poor estimate of the load, so they choose again at the end."""


@dataclass(frozen=True)
class Routes:
    """Trip i passes `edges[offsets[i]:offsets[i + 1]]`, which is empty if it has no route."""

    offsets: Ints
    edges: Ints


def assign(
    graph: RoadGraph,
    origins: Ints,
    destinations: Ints,
    depart_s: Floats,
    *,
    routing: Routing,
    rng: np.random.Generator,
    weight: float = 1.0,
    taste: Taste | None = None,
    batch_count: int = BATCHES,
    threads: int = 1,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Routes:
    """Each batch takes the quickest routes under the load of those before it, scaled up to all trips.

    Each trip stands for `weight` vehicles. Without a `taste`, drivers mind time alone.
    """
    if len(origins) == 0:
        return Routes(np.zeros(1, np.int64), np.zeros(0, np.int32))
    delays = Delays(graph)
    router = None if taste else Router(graph, delays.empty_s, len(origins), threads)
    start_s = depart_s - depart_s.min()
    period_s = max(PERIOD_S, float(start_s.max()) / MAX_PERIODS)
    load = np.zeros((int(start_s.max() / period_s) + 2, len(delays.empty_s)), dtype=np.float32)
    times_s: Floats = np.tile(delays.empty_s.astype(np.float32), (len(load), 1))

    batches = np.array_split(rng.permutation(len(origins)), min(batch_count, len(origins)))
    # In order of departure, successive searches read the same period's times.
    batches = [batch[np.argsort(start_s[batch], kind="stable")] for batch in batches]
    order = list(range(len(batches)))
    if routing == "congestion_aware":
        order += order[:BATCHES_REROUTED]
    paths: dict[int, Paths] = {}
    for step, index in enumerate(order):
        if routing == "congestion_aware" and paths:
            flow_per_s = load * (weight * len(batches) / len(paths) / period_s)
            times_s = delays.under(convolve1d(flow_per_s, [0.25, 0.5, 0.25], axis=0, mode="constant"), period_s)
        if index in paths:
            np.subtract.at(load, (paths[index].periods, paths[index].turns), np.float32(1))
        batch = batches[index]
        judged_s = times_s
        if taste is not None:
            costs = taste.costs(graph, delays, load.sum(axis=0), index / len(batches), rng)
            router, judged_s = (
                Router(graph, costs, len(batch), threads),
                times_s + (costs - delays.empty_s).astype(np.float32),
            )
        assert router is not None
        paths[index] = router.route(origins[batch], destinations[batch], start_s[batch], judged_s, period_s)
        np.add.at(load, (paths[index].periods, paths[index].turns), np.float32(1))
        on_progress((step + 1) / len(order))
    return routes_of(graph, origins, batches, list(paths.values()))


def routes_of(graph: RoadGraph, origins: Ints, batches: Sequence[Ints], paths: list[Paths]) -> Routes:
    sizes = np.zeros(len(origins), dtype=np.int64)
    for batch, found in zip(batches, paths, strict=True):
        sizes[batch] = found.sizes + 1
    offsets = offsets_of(sizes)
    edges = np.repeat(origins.astype(np.int32), sizes)
    for batch, found in zip(batches, paths, strict=True):
        routed = batch[found.sizes >= 0]
        edges[ranges(offsets[routed] + 1, offsets[routed + 1])] = graph.turns.to_edge[found.turns]
    return Routes(offsets, edges)
