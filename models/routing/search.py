"""Quickest paths under times that change through the day: A* with landmarks (Goldberg and Harrelson)."""

import heapq
from dataclasses import dataclass

import numba
import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra

from models.arrays import Floats, Ints, offsets_of
from models.road_graph import RoadGraph

LANDMARKS = 16
UNREACHABLE_S = 1e7


@dataclass(frozen=True)
class Paths:
    """Each trip's turns, laid end to end, with the period in which it reaches each."""

    sizes: Ints
    """-1 for a trip without a route."""
    turns: Ints
    periods: Ints


class Router:
    def __init__(self, graph: RoadGraph, least_s: Floats) -> None:
        """`least_s` is a time for each turn that no later search may undercut."""
        self._graph = graph
        self._first_turn = offsets_of(np.bincount(graph.turns.from_edge, minlength=graph.edge_count))
        forward = graph.matrix(least_s)
        backward = forward.T.tocsr()
        parts = connected_components(forward, connection="strong")[1]
        remoteness = np.where(parts == np.bincount(parts).argmax(), np.inf, -1.0)
        columns = []
        for _ in range(LANDMARKS):
            landmark = int(remoteness.argmax())
            away, back = (np.minimum(dijkstra(it, indices=[landmark])[0], UNREACHABLE_S) for it in (forward, backward))
            remoteness = np.minimum(remoteness, away + back)
            columns += [-away, back]
        # By the triangle inequality, max(bounds[a] - bounds[b]) never exceeds the time from a to b.
        self._bounds = np.column_stack(columns).astype(np.float32)

    def route(self, origins: Ints, destinations: Ints, start_s: Floats, times_s: Floats, period_s: float) -> Paths:
        """`times_s` is (periods, turns), and `start_s` counts from the start of its first period."""
        turns = self._graph.turns
        return Paths(
            *_search(
                self._first_turn,
                turns.from_edge.astype(np.int32),
                turns.to_edge.astype(np.int32),
                self._bounds,
                np.ascontiguousarray(times_s, dtype=np.float32),
                float(period_s),
                origins.astype(np.int64),
                destinations.astype(np.int64),
                start_s + self._graph.free_flow_s[origins],
            )
        )


@numba.njit(cache=True, fastmath=True)
def _at_least(bounds: Floats, edge: np.int64, target: np.int64) -> float:
    bound = np.float32(0)
    for column in range(2 * LANDMARKS):
        bound = max(bound, bounds[edge, column] - bounds[target, column])
    return float(bound)


@numba.njit(cache=True)
def _search(
    first_turn: Ints,
    from_edge: Ints,
    to_edge: Ints,
    bounds: Floats,
    times_s: Floats,
    period_s: float,
    origins: Ints,
    destinations: Ints,
    start_s: Floats,
) -> tuple[Ints, Ints, Ints]:
    last_period = len(times_s) - 1
    reached_s = np.zeros(len(bounds))
    came_by = np.zeros(len(bounds), np.int32)
    # Marking edges with the trip's number saves clearing the arrays for each search.
    seen_by, settled_by = np.full(len(bounds), -1), np.full(len(bounds), -1)
    sizes = np.full(len(origins), -1)
    turns, periods = [np.int32(0)][:0], [np.int32(0)][:0]
    for trip in range(len(origins)):
        origin, target = origins[trip], destinations[trip]
        reached_s[origin], seen_by[origin] = start_s[trip], trip
        frontier = [(0.0, origin)]
        while frontier and settled_by[target] != trip:
            edge = heapq.heappop(frontier)[1]
            if settled_by[edge] == trip:
                continue
            settled_by[edge] = trip
            period = min(int(reached_s[edge] / period_s), last_period)
            for turn in range(first_turn[edge], first_turn[edge + 1]):
                onto, time_s = np.int64(to_edge[turn]), reached_s[edge] + times_s[period, turn]
                if seen_by[onto] != trip or (time_s < reached_s[onto] and settled_by[onto] != trip):
                    reached_s[onto], came_by[onto], seen_by[onto] = time_s, turn, trip
                    remaining_s = _at_least(bounds, onto, target)
                    if remaining_s < UNREACHABLE_S / 2:
                        heapq.heappush(frontier, (time_s + remaining_s, onto))
        if settled_by[target] == trip:
            backwards, edge = [np.int32(0)][:0], target
            while edge != origin:
                backwards.append(came_by[edge])
                edge = from_edge[came_by[edge]]
            sizes[trip] = len(backwards)
            while backwards:
                turns.append(backwards.pop())
                periods.append(np.int32(min(int(reached_s[from_edge[turns[-1]]] / period_s), last_period)))
    return sizes, np.array(turns), np.array(periods)
