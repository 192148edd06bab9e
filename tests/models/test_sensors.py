import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import InputError
from models.journeys import Journeys
from models.sensors import candidates, greedy
from models.sensors.augmentation import augment, count_pairs, errors, own_counts
from models.sensors.candidates import Candidates, find_candidates, shared_flow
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


@given(routes, sensors, st.sampled_from([3, 1000]))
def test_shared_flow_counts_each_vehicle_that_passes_both_once(routes, sensor_edges, at_once):
    found, _ = candidates_of(routes, sensor_edges, (1, 4))
    sizes = [len(route) for route in routes]
    left_s = np.concatenate([np.arange(size, dtype=float) for size in sizes])
    journeys = Journeys(np.repeat(np.arange(len(routes)), sizes), np.concatenate(routes), left_s)
    expected = np.zeros((len(found.edge), 2))
    for pair, (start, other) in enumerate(zip(sensor_edges[found.sensor], found.edge, strict=True)):
        for route in routes:
            if start in route and other in route[route.index(start) :]:
                expected[pair, int(route.index(start) >= 3)] += 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(candidates, "PASSAGES_AT_ONCE", at_once)
        assert (shared_flow(found, sensor_edges, journeys, np.array([0.0, 3, 9]), EDGES) == expected).all()


def test_the_score_of_a_case_worked_by_hand():
    flow, difference = np.array([[10.0, 0], [5, 5]]), np.array([[0.0, 0], [4, 2]])
    assert greedy.score(flow, difference, 0.2) == pytest.approx([0.2 * 0.5, 0.2 * 0.5 - 0.8 * 0.75])


def test_the_best_pair_wins_even_if_it_leaves_a_sensor_without():
    pairs = Candidates(np.array([0, 0, 1]), np.array([7, 8, 7]), np.ones(3, int))
    accepted = greedy.assign(pairs, np.array([0.9, 0.8, 0.7]), 2, 0, np.random.default_rng(0))
    assert accepted.tolist() == [0, -1]


@given(routes, sensors, st.sampled_from([0, 1]), st.integers(0, 99))
def test_the_assignment_is_injective_and_leaves_no_free_pair(routes, sensor_edges, epsilon, seed):
    pairs, rng = candidates_of(routes, sensor_edges, (1, 3))[0], np.random.default_rng(seed)
    accepted = greedy.assign(pairs, rng.random(len(pairs.edge)), len(sensor_edges), epsilon, rng)
    taken = pairs.edge[accepted[accepted >= 0]]
    assert len(set(taken)) == len(taken)
    assert (pairs.sensor[accepted[accepted >= 0]] == np.flatnonzero(accepted >= 0)).all()
    assert set(pairs.edge[accepted[pairs.sensor] < 0]) <= set(taken)


@pytest.fixture
def traffic():
    rows = {"edge_id": ["e0", "e1", "e2", "e0"], "begin": [0.0, 0, 0, 60], "count": [10, 7, 5, 4]}
    return Traffic(pa.table(rows | {"speed": [3.0, None, 8, 6]}), np.array([0.0, 60, 120]), graph_of([], [100] * 3))


def test_a_sensor_takes_its_virtual_edges_counts_or_keeps_its_own(traffic):
    sensor_edges, virtual_edges = np.array([0, 2]), np.array([1, -1])
    own = own_counts(sensor_edges, traffic, None)
    table = augment(pa.array(["a", "b"]), sensor_edges, virtual_edges, own, traffic).to_pandas()
    assert table[["sensor_id", "edge_id", "begin", "count", "origin"]].to_numpy().tolist() == [
        ["a", "e1", 0, 7, "virtual"],
        ["a", "e1", 60, 0, "virtual"],
        ["b", "e2", 0, 5, "physical"],
        ["b", "e2", 60, 0, "physical"],
    ]
    expected = {"mae": 3.5, "rmse": 12.5**0.5, "relative_mae": 0.5}
    assert errors(count_pairs(own, virtual_edges, traffic)) == pytest.approx(expected)


def test_an_empty_edge_has_its_speed_limit_and_not_speed_0(traffic):
    assert traffic.series("speed", np.array([1, 0])).tolist() == [[10, 10], [3, 6]]


def test_sensors_are_sampled_only_where_there_is_traffic():
    totals = np.array([0.0, 5, 0, 1, 9])
    assert sample_sensors(totals, 3, np.random.default_rng(0)).tolist() == [1, 3, 4]
    with pytest.raises(InputError, match="more than the 3 edges"):
        sample_sensors(totals, 4, np.random.default_rng(0))
