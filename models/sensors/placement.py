"""Placing virtual sensors by each method, among the same candidates."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models.arrays import Bools, Floats, Ints
from models.journeys import Journeys
from models.sensors import baselines, greedy, optimal
from models.sensors.candidates import find_candidates, shared_flow
from models.sensors.settings import MatchingSettings, Method
from models.sensors.traffic import Traffic

METHODS: tuple[Method, ...] = get_args(Method)


@dataclass(frozen=True)
class Placement:
    """Each is (ranks, sensors). Where no edge was found, `edge` is -1 and the rest NaN."""

    edge: Ints
    hops: Floats
    score: Floats
    distance_m: Floats


class Placer:
    """Knows one simulation, and of that only the intervals in `seen`."""

    def __init__(
        self,
        sensor_edges: Ints,
        traffic: Traffic,
        journeys: Journeys,
        turn_counts: pa.Table,
        settings: MatchingSettings,
        seen: slice = slice(None),
    ) -> None:
        self._sensor_edges, self._traffic, self._settings, self._seen = sensor_edges, traffic, settings, seen
        graph = traffic.graph
        is_seen = pc.field("begin").isin(traffic.bounds_s[:-1][seen])
        driven = turn_counts.filter(is_seen & pc.field("to_edge").is_valid() & (pc.field("count") > 0))
        arcs = graph.index_of(driven["from_edge"]), graph.index_of(driven["to_edge"])
        self._suitable = (graph.edges.length_m >= settings.min_length) & (graph.edges.car_lanes > 0)
        self._suitable &= np.isin(np.arange(graph.edge_count), arcs)
        self._suitable[sensor_edges] = False
        pairs = find_candidates(sensor_edges, *arcs, graph.edge_count, settings.hops)
        self._pairs = pairs = pairs.only(self._suitable[pairs.edge])
        self._flow = shared_flow(pairs, sensor_edges, journeys, traffic.bounds_s, graph.edge_count)[:, seen]
        self._distance_m = self._distances_m(pairs.sensor, pairs.edge)

    def place(self, method: Method, rng: np.random.Generator, *, min_distance_m: float, ranks: int) -> Placement:
        """Every sensor that can gets one virtual sensor before any gets a second, and so on."""
        shape = (ranks, len(self._sensor_edges))
        if method == "random_anywhere":
            edges = baselines.anywhere(np.flatnonzero(self._suitable), shape, rng)
            distance_m = self._distances_m(np.tile(np.arange(shape[1]), ranks), edges.ravel()).reshape(shape)
            unknown = np.full(shape, np.nan)
            return Placement(edges, unknown, unknown, np.where(edges < 0, np.nan, distance_m))

        pairs, scores = self._pairs, self._scores(method, rng)
        assign = self._assigner(method, scores, rng)
        free, chosen = self._distance_m >= min_distance_m, np.full(shape, -1)
        for of_rank in chosen:
            accepted = assign(free)
            of_rank[pairs.sensor[accepted]] = accepted
            free &= ~np.isin(pairs.edge, pairs.edge[accepted])
        shown = scores if method in ("optimal", "greedy") else np.full(len(scores), np.nan)
        return Placement(
            np.append(pairs.edge, -1)[chosen],
            *(np.append(values, np.nan)[chosen] for values in (pairs.hops, shown, self._distance_m)),
        )

    def _assigner(self, method: Method, scores: Floats, rng: np.random.Generator) -> Callable[[Bools], Ints]:
        """From the pairs that are free to those that are accepted."""
        if method == "optimal":
            return lambda free: np.flatnonzero(free)[optimal.assign(self._pairs.only(free), -scores[free])]
        ranking = greedy.rank(scores, self._settings.epsilon if method == "greedy" else 0, rng)
        return lambda free: greedy.assign(self._pairs, ranking[free[ranking]])

    def _scores(self, method: Method, rng: np.random.Generator) -> Floats:
        """For each pair. Higher is better."""
        if method == "optimal":
            return -self._costs
        if method == "greedy":
            own, other = self._both_ends(self._settings.metric)
            return greedy.score(self._flow, np.abs(own - other), self._settings.alpha)
        if method == "qr":
            edges, row = np.unique(self._pairs.edge, return_inverse=True)
            return -baselines.pivot_places(self._traffic.series("count", edges)[:, self._seen])[row].astype(float)
        return rng.random(len(self._pairs.edge))

    @cached_property
    def _costs(self) -> Floats:
        ends = {name: self._both_ends(name) for name in ("count", *optimal.LIKENESS)}
        own, other = ({name: both[end] for name, both in ends.items()} for end in (0, 1))
        return optimal.cost(own, other, self._flow, self._pairs.hops)

    def _both_ends(self, metric: str) -> list[Floats]:
        ends = self._sensor_edges[self._pairs.sensor], self._pairs.edge
        return [self._traffic.series(metric, edges)[:, self._seen] for edges in ends]

    def _distances_m(self, sensors: Ints, edges: Ints) -> Floats:
        graph = self._traffic.graph
        distances_m: Floats = np.linalg.norm(graph.halfway(self._sensor_edges)[sensors] - graph.halfway(edges), axis=1)
        return distances_m
