"""Whole placements on small random cities, against a plain version of the published method."""

from collections import Counter
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.journeys import Journeys
from models.sensors.placement import METHODS, Placer
from models.sensors.settings import MatchingSettings
from models.sensors.study import Study
from models.sensors.traffic import Traffic
from tests.support import graph_of

EDGES, INTERVALS, SHORT, CLOSED = 30, 4, 3, 4
BOUNDS_S = np.arange(INTERVALS + 1) * 100.0
seeds = st.integers(0, 10_000)
hop_ranges = st.tuples(st.integers(1, 4), st.integers(1, 4)).map(sorted).map(tuple)


@dataclass
class City:
    """Each route is driven within one interval. The metrics are random, so that no two scores tie."""

    sensors: np.ndarray
    routes: list[tuple[int, list[int]]]
    metrics: dict[str, np.ndarray]

    @classmethod
    def drawn(cls, seed):
        rng = np.random.default_rng(seed)
        onward = rng.integers(EDGES, size=(EDGES, 2))
        routes = [(int(rng.integers(INTERVALS)), [int(rng.integers(EDGES))]) for _ in range(40)]
        for _, route in routes:
            for _ in range(5):
                route.append(int(rng.choice(onward[route[-1]])))
        metrics = {name: 50 * rng.random((EDGES, INTERVALS)) for name in ("count", "occupancy", "speed", "travel_time")}
        return cls(np.sort(rng.choice(EDGES, 6, replace=False)), routes, metrics)

    def arguments(self):
        turns = Counter((a, b, interval) for interval, route in self.routes for a, b in nx.utils.pairwise(route))
        graph = graph_of({turn[:2] for turn in turns}, [4 if edge == SHORT else 100 for edge in range(EDGES)])
        graph.edges.car_lanes[CLOSED] = 0
        rows = {"edge_id": np.repeat(graph.edges.id, INTERVALS), "begin": np.tile(BOUNDS_S[:-1], EDGES)}
        traffic = Traffic(pa.table(rows | {name: it.ravel() for name, it in self.metrics.items()}), BOUNDS_S, graph)
        passages = [(car, edge, 100.0 * when) for car, (when, route) in enumerate(self.routes) for edge in route]
        turn_counts = pa.Table.from_pylist(
            [
                {"from_edge": f"e{a}", "to_edge": f"e{b}", "begin": 100.0 * t, "count": n}
                for (a, b, t), n in turns.items()
            ]
        )
        return traffic, Journeys(*map(np.array, zip(*passages, strict=True))), turn_counts

    def place(self, method, **settings):
        settings = MatchingSettings(**settings)
        placer = Placer(self.sensors, *self.arguments(), settings)
        return placer.place(
            method, np.random.default_rng(0), min_distance_m=settings.min_distance, ranks=settings.per_sensor
        )

    def driven(self):
        roads = nx.DiGraph(turn for _, route in self.routes for turn in nx.utils.pairwise(route))
        roads.add_nodes_from(range(EDGES))
        return roads


def published(city, hops, alpha, metric):
    """Each sensor's virtual edge, with its hops and score."""
    pairs = {
        (sensor, other): distance
        for sensor in city.sensors
        for other, distance in nx.single_source_shortest_path_length(city.driven(), sensor, hops[1]).items()
        if distance >= hops[0] and other not in (*city.sensors, SHORT, CLOSED)
    }
    cells = [(a, b, t) for a, b in pairs for t in range(INTERVALS)]
    flow = {
        (a, b, t): sum(when == t and a in it and b in it[it.index(a) :] for when, it in city.routes)
        for a, b, t in cells
    }
    gap = {(a, b, t): abs(city.metrics[metric][a, t] - city.metrics[metric][b, t]) for a, b, t in cells}
    c_max, delta_max = max(flow.values(), default=0) or 1, max(gap.values(), default=1)
    score = {
        (a, b): np.mean(
            [alpha * flow[a, b, t] / c_max - (1 - alpha) * gap[a, b, t] / delta_max for t in range(INTERVALS)]
        )
        for a, b in pairs
    }
    chosen = {}
    for a, b in sorted(pairs, key=score.get, reverse=True):
        if a not in chosen and all(b != edge for edge, _, _ in chosen.values()):
            chosen[a] = b, pairs[a, b], score[a, b]
    return [chosen.get(sensor, (-1, np.nan, np.nan)) for sensor in city.sensors]


@given(seeds, hop_ranges, st.sampled_from([0, 0.2, 0.9]), st.sampled_from(["occupancy", "speed", "travel_time"]))
def test_greedy_is_the_published_method(seed, hops, alpha, metric):
    city = City.drawn(seed)
    placed = city.place("greedy", hops=hops, alpha=alpha, metric=metric)
    found = np.column_stack((placed.edge[0], placed.hops[0], placed.score[0]))
    assert found == pytest.approx(np.array(published(city, hops, alpha, metric)), nan_ok=True)


@given(seeds, st.sampled_from(METHODS), hop_ranges, st.sampled_from([0, 750]))
def test_every_method_keeps_to_the_rules(seed, method, hops, min_distance):
    city = City.drawn(seed)
    placed = city.place(method, hops=hops, min_distance=min_distance, per_sensor=3)
    rank, sensor = np.nonzero(placed.edge >= 0)
    edges = placed.edge[rank, sensor]
    assert len(set(edges)) == len(edges) and not set(edges) & {*city.sensors, SHORT, CLOSED}
    assert (np.diff(placed.edge >= 0, axis=0) <= (placed.edge >= 0)[:-1]).all()
    assert placed.distance_m[rank, sensor] == pytest.approx(100 * np.abs(edges - city.sensors[sensor]))
    if method != "random_anywhere":
        away = [nx.shortest_path_length(city.driven(), a, b) for a, b in zip(city.sensors[sensor], edges, strict=True)]
        assert placed.hops[rank, sensor].tolist() == away and all(hops[0] <= it <= hops[1] for it in away)
        assert (placed.distance_m[rank, sensor] >= min_distance).all()


@given(seeds, hop_ranges)
def test_optimal_places_at_least_as_many_as_greedy_and_more_ranks_leave_the_first_alone(seed, hops):
    city = City.drawn(seed)
    alone = city.place("optimal", hops=hops).edge[0]
    assert (alone >= 0).sum() >= (city.place("greedy", hops=hops).edge >= 0).sum()
    assert (city.place("optimal", hops=hops, per_sensor=2).edge[0] == alone).all()


def test_with_one_replication_nothing_in_the_odd_intervals_reaches_the_placement():
    def table(city):
        traffic, *rest = city.arguments()
        own = traffic.series("count", city.sensors)
        study = Study(city.sensors, own, traffic, *rest, MatchingSettings(), other_days=False, seed=0)
        return study.table(pa.array(list("abcdef"))).to_pandas().dropna(subset="virtual_edge_id")

    city, other = City.drawn(1), City.drawn(2)
    odd = np.arange(INTERVALS) % 2 == 1
    changed = replace(
        city,
        routes=[it for it in city.routes if not odd[it[0]]] + [it for it in other.routes if odd[it[0]]],
        metrics={name: np.where(odd, other.metrics[name], it) for name, it in city.metrics.items()},
    )
    before, after = table(city), table(changed)
    assert before["virtual_edge_id"].tolist() == after["virtual_edge_id"].tolist()
    own, virtual = (city.metrics["count"][before[it].str[1:].astype(int)] for it in ("edge_id", "virtual_edge_id"))
    assert before["held_out_mae"].tolist() == pytest.approx(np.abs(own - virtual)[:, odd].mean(axis=1))
