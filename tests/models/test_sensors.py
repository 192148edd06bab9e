from itertools import product

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import InputError
from models.journeys import Journeys
from models.sensors import baselines, greedy, optimal
from models.sensors.augmentation import augment, own_counts
from models.sensors.candidates import Candidates, find_candidates, shared_flow
from models.sensors.coverage import Stretches
from models.sensors.misfit import Misfit
from models.sensors.sampling import sample_sensors
from models.sensors.traffic import Traffic
from tests.support import graph_of

EDGES = 10
edge = st.integers(0, EDGES - 1)
routes = st.lists(st.lists(edge, min_size=2, max_size=8), min_size=1, max_size=12)
sensors = st.sets(edge, min_size=1, max_size=4).map(sorted).map(np.array)
hop_ranges = st.tuples(st.integers(1, 4), st.integers(1, 4)).map(sorted).map(tuple)


def candidates_of(routes, sensor_edges, hops):
    turns = np.array([turn for route in routes for turn in nx.utils.pairwise(route)])
    return find_candidates(sensor_edges, *turns.T, EDGES, hops), turns


@given(routes, sensors, hop_ranges)
def test_candidates_are_the_free_edges_within_the_hop_range(routes, sensor_edges, hops):
    found, turns = candidates_of(routes, sensor_edges, hops)
    oracle = nx.DiGraph(turns.tolist())
    oracle.add_nodes_from(range(EDGES))
    expected = [
        (sensor, other, distance)
        for sensor, start in enumerate(sensor_edges)
        for other, distance in sorted(nx.shortest_path_length(oracle, start).items())
        if hops[0] <= distance <= hops[1] and other not in sensor_edges
    ]
    assert list(zip(found.sensor, found.edge, found.hops, strict=True)) == expected


@given(routes, sensors)
def test_shared_flow_counts_each_vehicle_that_passes_both_once(routes, sensor_edges):
    found, _ = candidates_of(routes, sensor_edges, (1, 4))
    sizes = [len(route) for route in routes]
    left_s = np.concatenate([np.arange(size, dtype=float) for size in sizes])
    journeys = Journeys(np.repeat(np.arange(len(routes)), sizes), np.concatenate(routes), left_s)
    expected = np.zeros((len(found.edge), 2))
    for pair, (start, other) in enumerate(zip(sensor_edges[found.sensor], found.edge, strict=True)):
        for route in routes:
            if start in route and other in route[route.index(start) :]:
                expected[pair, int(route.index(start) >= 3)] += 1
    assert (shared_flow(found, sensor_edges, journeys, np.array([0.0, 3, 9]), EDGES) == expected).all()


def test_the_score_of_a_case_worked_by_hand():
    flow, difference = np.array([[10.0, 0], [5, 5]]), np.array([[0.0, 0], [4, 2]])
    assert greedy.score(flow, difference, 0.2) == pytest.approx([0.2 * 0.5, 0.2 * 0.5 - 0.8 * 0.75])


def test_greedy_leaves_a_sensor_without_where_optimal_serves_both():
    pairs = Candidates(np.array([0, 0, 1]), np.array([7, 8, 7]), np.ones(3, int))
    assert greedy.assign(pairs, np.arange(3)).tolist() == [0]
    assert optimal.assign(pairs, np.array([1.0, 500, 900])).tolist() == [1, 2]


def test_the_ranking_is_shuffled_as_often_as_epsilon_says():
    rng, scores = np.random.default_rng(0), -np.arange(20.0)
    shuffled = [greedy.rank(scores, 0.3, rng).tolist() != list(range(20)) for _ in range(2000)]
    assert np.mean(shuffled) == pytest.approx(0.3, abs=0.03)


@given(routes, sensors, st.integers(0, 99))
def test_the_greedy_assignment_is_injective_and_leaves_no_free_pair(routes, sensor_edges, seed):
    pairs = candidates_of(routes, sensor_edges, (1, 3))[0]
    accepted = pairs.only(greedy.assign(pairs, np.random.default_rng(seed).permutation(len(pairs.edge))))
    assert len(set(accepted.edge)) == len(set(accepted.sensor)) == len(accepted.edge)
    assert (np.isin(pairs.sensor, accepted.sensor) | np.isin(pairs.edge, accepted.edge)).all()


@given(routes, sensors, st.integers(0, 99))
def test_no_assignment_serves_more_sensors_or_as_many_for_less_than_the_optimal(routes, sensor_edges, seed):
    pairs = candidates_of(routes, sensor_edges, (1, 2))[0]
    costs = np.random.default_rng(seed).choice([0.0, 1, 1, 7, 1e6], len(pairs.edge))
    options = ([None, *np.flatnonzero(pairs.sensor == sensor)] for sensor in range(len(sensor_edges)))
    choices = ([pair for pair in choice if pair is not None] for choice in product(*options))
    best = min((-len(it), costs[it].sum()) for it in choices if len(set(pairs.edge[it])) == len(it))
    accepted = optimal.assign(pairs, costs)
    assert len(set(pairs.edge[accepted])) == len(set(pairs.sensor[accepted])) == len(accepted)
    assert (-len(accepted), costs[accepted].sum()) == best


def test_shared_vehicles_cost_less_than_equal_counts_of_other_vehicles():
    own = {"count": np.full((2, 3), 100.0), "speed": np.full((2, 3), 10.0), "occupancy": np.ones((2, 3))}
    other = own | {"count": np.array([[100.0] * 3, [92.0] * 3])}
    coincidence, same_stream = optimal.cost(own, other, np.array([[10.0] * 3, [92.0] * 3]), np.ones(2, int))
    assert same_stream < coincidence


def test_qr_takes_the_largest_edge_and_then_the_one_least_like_it():
    counts = np.array([[9.0, 0], [10, 0], [0, 2], [5, 0]])
    assert baselines.pivot_places(counts).tolist() == [2, 0, 1, 3]


def test_the_next_piece_of_a_sensors_own_street_covers_no_new_road():
    stretches = Stretches(graph_of([(0, 1), (1, 2), (1, 3), (3, 4)], [10, 20, 40, 80, 160]))
    covered = [stretches.newly_covered_m(np.array([0]), np.array(it)) for it in ([1], [2], [3], [3, 4])]
    assert covered == [0, 40, 240, 240]


@pytest.fixture
def traffic():
    rows = {"edge_id": ["e0", "e1", "e2", "e0"], "begin": [0.0, 0, 0, 60], "count": [10, 7, 5, 4]}
    return Traffic(
        pa.table(rows | {"speed": [3.0, None, 8, 6], "occupancy": [4.0, 1, 1, 1]}),
        np.array([0.0, 60, 120]),
        graph_of([], [100] * 3),
    )


def test_a_sensor_takes_its_virtual_edges_counts_or_keeps_its_own(traffic):
    sensor_edges, virtual_edges = np.array([0, 2]), np.array([[1, -1]])
    own = own_counts(sensor_edges, traffic, None)
    table = augment(pa.array(["a", "b"]), sensor_edges, virtual_edges, own, traffic).to_pandas()
    assert table[["sensor_id", "edge_id", "begin", "count", "origin"]].to_numpy().tolist() == [
        ["a", "e1", 0, 7, "virtual"],
        ["a", "e1", 60, 0, "virtual"],
        ["b", "e2", 0, 5, "physical"],
        ["b", "e2", 60, 0, "physical"],
    ]
    expected = {"mae": 3.5, "rmse": 12.5**0.5, "relative_mae": 0.5, "speed_mae": 5.5, "occupancy_mae": 2}
    assert Misfit.of(sensor_edges, virtual_edges, own, traffic, slice(None)).errors(
        virtual_edges >= 0
    ) == pytest.approx(expected)


def test_an_empty_edge_has_its_speed_limit_and_not_speed_0(traffic):
    assert traffic.series("speed", np.array([1, 0])).tolist() == [[10, 10], [3, 6]]


def test_sensors_are_sampled_only_where_there_is_traffic():
    totals = np.array([0.0, 5, 0, 1, 9])
    assert sample_sensors(totals, 3, np.random.default_rng(0)).tolist() == [1, 3, 4]
    with pytest.raises(InputError, match="more than the 3 edges"):
        sample_sensors(totals, 4, np.random.default_rng(0))
