"""Quickest paths under times that change through the day: A* with landmarks (Goldberg and Harrelson)."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numba
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from models.arrays import Floats, Ints, offsets_of
from models.road_graph import RoadGraph

LANDMARK_STEP, MOST_LANDMARKS, TRIPS_A_LANDMARK = 8, 32, 150
"""More landmarks make each search quicker, but take time to measure. Eight fill one of the processor's vectors."""
FARTHEST, UNREACHABLE = 10_000, 30_000
"""Times to and from landmarks are kept as 16-bit steps, since a search mostly waits for them to come from memory."""
TRIPS_AT_ONCE = 500
BRANCHES = 4
"""Of each entry in the heap."""
TICKS_A_SECOND, EDGE_BITS, NO_ENTRY = 1024, 24, 2**62
"""An entry in the heap is one number: a time in ticks, and below that an edge."""


@dataclass(frozen=True)
class Paths:
    """Each trip's turns, laid end to end, with the period in which it reaches each."""

    sizes: Ints
    """-1 for a trip without a route."""
    turns: Ints
    periods: Ints


class Router:
    def __init__(self, graph: RoadGraph, least_s: Floats, trips: int, threads: int = 1) -> None:
        """`least_s` is a time for each turn that no later search may undercut. About so many `trips` will follow."""
        assert graph.edge_count < 2**EDGE_BITS
        self._graph, self._threads, forward = graph, threads, graph.matrix(least_s)
        self._arcs = _arcs(graph.turns.from_edge, graph.turns.to_edge, graph.edge_count)
        count = LANDMARK_STEP * max(1, min(trips // TRIPS_A_LANDMARK, MOST_LANDMARKS) // LANDMARK_STEP)
        landmarks = _outskirts(graph.midpoints, forward, count)
        with ThreadPoolExecutor(threads) as pool:
            away_s, back_s = times_s = np.array(
                [list(pool.map(_timer(it), landmarks)) for it in (forward, forward.T.tocsr())]
            )
        self._step_s = float(times_s.max(where=np.isfinite(times_s), initial=0)) / FARTHEST or 1.0
        # By the triangle inequality, max(bounds[a] - bounds[b]) - 1 never exceeds the steps from a to b.
        bounds = np.clip(np.concatenate((-away_s, back_s)) / self._step_s, -UNREACHABLE, UNREACHABLE)
        self._bounds = np.ascontiguousarray(bounds.astype(np.int16).T)

    def route(self, origins: Ints, destinations: Ints, start_s: Floats, times_s: Floats, period_s: float) -> Paths:
        """`times_s` is (periods, turns), and `start_s` counts from the start of its first period."""
        network = *self._arcs, self._bounds, self._step_s, np.ascontiguousarray(times_s, np.float32), float(period_s)
        ends, start_s = np.array([origins, destinations], np.uint32), start_s + self._graph.free_flow_s[origins]

        def search(first: int) -> tuple[Ints, Ints, Ints]:
            part = slice(first, first + TRIPS_AT_ONCE)
            return _search(*network, ends[0, part], ends[1, part], start_s[part])[:3]

        with ThreadPoolExecutor(self._threads) as pool:
            found = pool.map(search, range(0, len(origins) or 1, TRIPS_AT_ONCE))
            return Paths(*map(np.concatenate, zip(*found, strict=True)))


def _arcs(from_edge: Ints, to_edge: Ints, edges: int) -> tuple[Ints, Ints, Ints]:
    first_turn = offsets_of(np.bincount(from_edge, minlength=edges))
    return first_turn.astype(np.uint32), from_edge.astype(np.uint32), to_edge.astype(np.uint32)


def _outskirts(xy: Floats, links: "csr_array[np.float64]", count: int) -> list[int]:
    """Edges that reach most others, each as far as can be from the middle and from those before it."""
    parts = connected_components(links, connection="strong")[1]
    core = np.flatnonzero(parts == np.bincount(parts).argmax())
    places, chosen = xy[core, 0] + 1j * xy[core, 1], []
    remoteness = np.abs(places - places.mean())
    for _ in range(count):
        chosen.append(int(remoteness.argmax()))
        remoteness = np.minimum(remoteness, np.abs(places - places[chosen[-1]]))
    return [int(core[it]) for it in chosen]


def _timer(links: "csr_array[np.float64]") -> Callable[[int], Floats]:
    """From an edge to the times to all others: a search without bounds, for a target that does not exist."""
    edges, turns = links.shape[0], links.tocoo()
    network = (
        *_arcs(turns.row, turns.col, edges),
        np.zeros((edges, 0), np.int16),
        1.0,
        turns.data[None].astype(np.float32),
    )
    nowhere = np.array([edges], np.uint32)
    return lambda edge: _search(*network, 1.0, np.array([edge], np.uint32), nowhere, np.zeros(1))[3]


@numba.njit(cache=True)
def _push(heap: Ints, size: int, entry: int) -> None:
    while size and entry < heap[(size - 1) // BRANCHES]:
        heap[size], size = heap[(size - 1) // BRANCHES], (size - 1) // BRANCHES
    heap[size] = entry


@numba.njit(cache=True)
def _replace_least(heap: Ints, size: int, entry: int) -> None:
    place = 0
    while BRANCHES * place + 1 < size:
        least = first = BRANCHES * place + 1
        for child in range(first + 1, min(first + BRANCHES, size)):
            least = child if heap[child] < heap[least] else least
        if entry <= heap[least]:
            break
        heap[place], place = heap[least], least
    heap[place] = entry


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _search(
    first_turn: Ints,
    from_edge: Ints,
    to_edge: Ints,
    bounds: Ints,
    step_s: float,
    times_s: Floats,
    period_s: float,
    origins: Ints,
    destinations: Ints,
    start_s: Floats,
) -> tuple[Ints, Ints, Ints, Floats]:
    """The fields of `Paths`, and the times to the edges that were seen."""
    edges, last_period = len(bounds), len(times_s) - 1
    driven_s, remaining_s = np.full(edges, np.inf, np.float32), np.empty(edges, np.float32)
    # A mark is twice the number of the last trip to see the edge, and one more once that has gone on from it.
    # That saves clearing the arrays for each search.
    marks, came_by = np.zeros(edges, np.int32), np.empty(edges, np.int32)
    heap, sizes = np.empty(2 * len(to_edge) + 1, np.int64), np.empty(len(origins), np.int64)
    found, filled = np.empty(2 * edges, np.int32), 0
    for trip in range(len(origins)):
        origin, target, seen = origins[trip], destinations[trip], 2 * trip + 2
        driven_s[origin], marks[origin], edge, waiting, sizes[trip] = 0, seen, origin, 0, -1
        while edge != target:
            # The best way on is mostly the next to be taken, and so is kept out of the heap.
            best = NO_ENTRY
            if marks[edge] == seen:
                marks[edge] += 1
                period = min(int((start_s[trip] + driven_s[edge]) / period_s), last_period)
                for turn in range(first_turn[edge], first_turn[edge + 1]):
                    onto, time_s = to_edge[turn], driven_s[edge] + times_s[period, turn]
                    if marks[onto] < seen:
                        steps = np.int16(1)
                        for column in range(bounds.shape[1]):
                            steps = max(steps, np.int16(bounds[onto, column] - bounds[target, column]))
                        if steps > FARTHEST + 1:
                            continue
                        remaining_s[onto] = (steps - 1) * step_s
                    elif time_s >= driven_s[onto]:
                        continue
                    driven_s[onto], came_by[onto], marks[onto] = time_s, turn, seen
                    entry = int((time_s + remaining_s[onto]) * TICKS_A_SECOND) << EDGE_BITS | int(onto)
                    if best != NO_ENTRY:
                        assert waiting < len(heap)
                        _push(heap, waiting, max(best, entry))
                        waiting += 1
                    best = min(best, entry)
            if waiting and heap[0] < best:
                least, waiting = heap[0], waiting - (best == NO_ENTRY)
                _replace_least(heap, waiting, heap[waiting] if best == NO_ENTRY else best)
                best = least
            if best == NO_ENTRY:
                break
            edge = np.uint32(best % 2**EDGE_BITS)
        else:
            sizes[trip] = 0
            while edge != origin:
                edge, sizes[trip] = from_edge[came_by[edge]], sizes[trip] + 1
            filled, edge = filled + 2 * sizes[trip], target
            found = found if filled <= len(found) else np.concatenate((found, found))
            for place in range(filled - 2, filled - 2 - 2 * sizes[trip], -2):
                found[place], edge = came_by[edge], from_edge[came_by[edge]]
                found[place + 1] = min(int((start_s[trip] + driven_s[edge]) / period_s), last_period)
    return sizes, found[:filled:2], found[1:filled:2], driven_s
