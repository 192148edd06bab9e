"""The candidates that calibration chooses from: the population's trips, with routes and departure times."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numba
import numpy as np
from scipy.sparse import csr_array

from models.arrays import Bools, Floats, Ints, SavedArrays, offsets_of, ranges
from models.journeys import interval_of
from models.road_graph import RoadGraph
from models.routing.assignment import Routes
from models.routing.delays import TurnTimes

DEPARTURE_SHIFTS = ((0, 0.45), (900, 0.3), (2400, 0.2), (7200, 0.047), (40_000, 0.003))
"""Each trip is offered at random shifts from its own time: their spread in seconds, and their share of its weight."""


@dataclass(frozen=True)
class Pool(SavedArrays):
    trip: Ints
    """For each route, the trip that it serves."""
    length_m: Floats
    offsets: Ints
    edges: Ints
    turns: Ints
    """For each entry of `edges`, the turn onto it; -1 at the start of a route."""
    route: Ints
    """This and the next two have one entry for each candidate."""
    depart_s: Floats
    prior: Floats

    @classmethod
    def of(
        cls, graph: RoadGraph, routes: Routes, depart_s: Floats, window_s: tuple[float, float], rng: np.random.Generator
    ) -> Self:
        """Each trip with a route has a prior weight of 1 in all."""
        routed = np.flatnonzero(np.diff(routes.offsets))
        spreads_s, shares = np.array(DEPARTURE_SHIFTS).T
        span_s = window_s[1] - window_s[0]
        shifted_s = depart_s[routed, None] - window_s[0] + spreads_s * rng.standard_normal((len(routed), len(shares)))
        # What is shifted out of the simulated time is mirrored back into it.
        mirrored_s = np.minimum(span_s - np.abs(shifted_s % (2 * span_s) - span_s), span_s - 1)
        return cls(
            np.arange(len(depart_s)),
            _sums(graph.edges.length_m[routes.edges], routes.offsets),
            routes.offsets,
            routes.edges,
            _turns_of(graph, routes),
            np.repeat(routed, len(shares)),
            window_s[0] + np.floor(mirrored_s.ravel()),
            np.tile(shares, len(routed)),
        )

    def with_alternatives(self, graph: RoadGraph, old_routes: Ints, routes: Routes) -> Self:
        """Offer a second route beside each of `old_routes`. The two share the prior weight."""
        new_of = np.full(len(self.trip), -1)
        new_of[old_routes] = len(self.trip) + np.arange(len(old_routes))
        split = new_of[self.route] >= 0
        prior = np.where(split, self.prior / 2, self.prior)
        return type(self)(
            np.concatenate((self.trip, self.trip[old_routes])),
            np.concatenate((self.length_m, _sums(graph.edges.length_m[routes.edges], routes.offsets))),
            np.concatenate((self.offsets, self.offsets[-1] + routes.offsets[1:])),
            np.concatenate((self.edges, routes.edges)),
            np.concatenate((self.turns, _turns_of(graph, routes))),
            np.concatenate((self.route, new_of[self.route[split]])),
            np.concatenate((self.depart_s, self.depart_s[split])),
            np.concatenate((prior, prior[split])),
        )

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """Each route's first and last edge."""
        return self.edges[np.minimum(self.offsets[:-1], len(self.edges) - 1)], self.edges[self.offsets[1:] - 1]

    def along_routes(self, values: Floats) -> Floats:
        """Each route's sum of values that are given for each entry of `edges`."""
        return _sums(values, self.offsets)

    def select(self, routes: Ints) -> Routes:
        starts, stops = self.offsets[routes], self.offsets[routes + 1]
        return Routes(offsets_of(stops - starts), self.edges[ranges(starts, stops)])

    def passages(self, graph: RoadGraph, edges: Ints, bounds_s: Floats, times: TurnTimes) -> "csr_array[np.float64]":
        """(edges × intervals, candidates): whether the candidate enters the edge in the interval."""
        row_of = np.full(graph.edge_count, -1, dtype=np.int32)
        row_of[edges] = np.arange(len(edges))
        rows = row_of[self.edges]
        passes = _sums(rows >= 0, self.offsets).astype(np.int64)[self.route]
        row, entered_s = _walk(
            self.offsets,
            self.turns,
            rows,
            self.route,
            passes,
            self.depart_s - times.begin_s,
            graph.free_flow_s[self.ends[0]],
            times.seconds,
            float(times.period_s),
        )
        interval = interval_of(entered_s + times.begin_s, bounds_s)
        inside, intervals = interval >= 0, len(bounds_s) - 1
        cells = (row * intervals + interval)[inside], np.repeat(np.arange(len(passes)), passes)[inside]
        return csr_array((np.ones(inside.sum()), cells), shape=(len(edges) * intervals, len(passes)))


def _sums(values: Floats | Bools, offsets: Ints) -> Floats:
    sums, filled = np.zeros(len(offsets) - 1), np.diff(offsets) > 0
    sums[filled] = np.add.reduceat(values, offsets[:-1][filled], dtype=np.float64)
    return sums


def _turns_of(graph: RoadGraph, routes: Routes) -> Ints:
    turns = graph.turn_between(np.roll(routes.edges, 1), routes.edges)
    turns[routes.offsets[:-1][np.diff(routes.offsets) > 0]] = -1
    return turns


@numba.njit(cache=True)
def _walk(
    offsets: Ints,
    turns: Ints,
    rows: Ints,
    route: Ints,
    passes: Ints,
    start_s: Floats,
    first_edge_s: Floats,
    times_s: Floats,
    period_s: float,
) -> tuple[Ints, Floats]:
    """Drive each candidate as far as its last watched edge, noting when it enters each."""
    row, entered_s, filled = np.empty(passes.sum(), np.int64), np.empty(passes.sum()), 0
    for candidate in range(len(route)):
        position, time_s, until = offsets[route[candidate]], start_s[candidate], filled + passes[candidate]
        while filled < until:
            if rows[position] >= 0:
                row[filled], entered_s[filled] = rows[position], time_s
                filled += 1
            if turns[position] < 0:
                time_s += first_edge_s[route[candidate]]
            else:
                time_s += times_s[min(int(time_s / period_s), len(times_s) - 1), turns[position]]
            position += 1
    return row, entered_s
