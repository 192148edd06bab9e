"""Quickest paths under times that change through the day: A* with landmarks (Goldberg and Harrelson)."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numba
import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra

from models.arrays import Floats, Ints, offsets_of
from models.road_graph import RoadGraph

LANDMARKS = 16
UNREACHABLE_S = 1e7
TRIPS_AT_ONCE = 500
BRANCHES = 4
"""Of each entry in the heap."""


@dataclass(frozen=True)
class Paths:
    """Each trip's turns, laid end to end, with the period in which it reaches each."""

    sizes: Ints
    """-1 for a trip without a route."""
    turns: Ints
    periods: Ints


class Router:
    def __init__(self, graph: RoadGraph, least_s: Floats, threads: int = 1) -> None:
        """`least_s` is a time for each turn that no later search may undercut."""
        self._graph, self._threads = graph, threads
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
        turns, times_s = self._graph.turns, np.ascontiguousarray(times_s, dtype=np.float32)
        network = (self._first_turn, turns.from_edge.astype(np.int32), turns.to_edge.astype(np.int32), self._bounds)
        ends, start_s = np.array([origins, destinations], np.int64), start_s + self._graph.free_flow_s[origins]

        def search(first: int) -> tuple[Ints, Ints, Ints]:
            part = slice(first, first + TRIPS_AT_ONCE)
            return _search(*network, times_s, float(period_s), ends[0, part], ends[1, part], start_s[part])

        with ThreadPoolExecutor(self._threads) as pool:
            found = pool.map(search, range(0, len(origins) or 1, TRIPS_AT_ONCE))
            return Paths(*map(np.concatenate, zip(*found, strict=True)))


@numba.njit(cache=True, fastmath=True)
def _at_least(bounds: Floats, edge: np.int64, target: np.int64) -> float:
    bound = np.float32(0)
    for column in range(2 * LANDMARKS):
        bound = max(bound, bounds[edge, column] - bounds[target, column])
    return float(bound)


@numba.njit(cache=True)
def _push(keys: Floats, edges: Ints, size: int, key: float, edge: np.int64) -> None:
    while size and key < keys[(size - 1) // BRANCHES]:
        parent = (size - 1) // BRANCHES
        keys[size], edges[size], size = keys[parent], edges[parent], parent
    keys[size], edges[size] = key, edge


@numba.njit(cache=True)
def _drop_least(keys: Floats, edges: Ints, size: int) -> None:
    """`size` is what is left."""
    place = 0
    while BRANCHES * place + 1 < size:
        least = first = BRANCHES * place + 1
        for child in range(first + 1, min(first + BRANCHES, size)):
            if keys[child] < keys[least]:
                least = child
        if keys[size] <= keys[least]:
            break
        keys[place], edges[place], place = keys[least], edges[least], least
    keys[place], edges[place] = keys[size], edges[size]


@numba.njit(cache=True, nogil=True)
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
    keys, frontier = np.zeros(len(to_edge) + 1), np.zeros(len(to_edge) + 1, np.int32)
    turns, periods = [np.int32(0)][:0], [np.int32(0)][:0]
    for trip in range(len(origins)):
        origin, target = origins[trip], destinations[trip]
        reached_s[origin], seen_by[origin], frontier[0], waiting = start_s[trip], trip, origin, 1
        while waiting and settled_by[target] != trip:
            edge, waiting = np.int64(frontier[0]), waiting - 1
            _drop_least(keys, frontier, waiting)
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
                        _push(keys, frontier, waiting, time_s + remaining_s, onto)
                        waiting += 1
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
