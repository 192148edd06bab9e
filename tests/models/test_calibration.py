import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from models.calibration import entropy
from models.calibration.draw import draw_vehicles
from models.calibration.locks import find_locks
from models.calibration.observations import geh
from models.calibration.pool import Pool
from models.calibration.search import Trial, best_trial
from models.journeys import Journeys
from models.routing.assignment import Routes
from models.routing.delays import Delays, TurnTimes
from tests.support import graph_of


def test_the_entropy_fit_of_margins_is_the_table_without_interaction():
    margins = csr_array(np.array([[1, 1, 0, 0, 0], [0, 0, 1, 1, 0], [1, 0, 1, 0, 0.0]]))
    rows = entropy.targets(margins, np.array([300.0, 100, 80]), np.full(3, 1e-6), force=10)
    assert entropy.fit(np.full(5, 50.0), [rows])[0] == pytest.approx([60, 240, 20, 80, 50], rel=0.02)


def test_a_limit_moves_traffic_to_the_other_route_only_if_it_binds():
    count = entropy.targets(csr_array(np.ones((1, 2))), np.array([1000.0]), np.array([1e-6]), force=10)
    for most, expected in ((200.0, [200, 800]), (900.0, [500, 500])):
        limit = entropy.limits(csr_array(np.array([[1.0, 0]])), np.array([most]), np.array([1e-6]))
        assert entropy.fit(np.full(2, 100.0), [count, limit])[0] == pytest.approx(expected, rel=0.02)


def test_a_vehicle_counts_in_the_interval_in_which_it_passes_and_not_that_in_which_it_left():
    graph = graph_of([(0, 1), (1, 2)], [1000, 9000, 100])
    routes = Routes(np.array([0, 3]), np.array([0, 1, 2], np.int32))
    pool = Pool.of(graph, routes, np.array([0.0]), (0, 7200), np.random.default_rng(0))
    pool.depart_s[:] = [0, 2599, 2601, 6000, 6500]
    times = TurnTimes(Delays(graph).empty_s[None].astype(np.float32), 0, 900)
    # Edge 2 is 1,000 s away.
    passing = pool.passages(graph, np.array([2]), np.array([0.0, 3600, 7200]), times)
    assert passing.toarray().tolist() == [[1, 1, 0, 0, 0], [0, 0, 1, 1, 0]]


@given(st.integers(0, 999))
def test_drawing_whole_vehicles_keeps_the_counts(seed):
    rng = np.random.default_rng(seed)
    weights, passing = rng.exponential(0.4, 5000), csr_array((rng.random((20, 5000)) < 0.1).astype(float))
    copies = draw_vehicles(weights, passing, rng)
    assert (np.abs(copies - weights) < 1).all()
    # Rounding each on its own would be off by about 9.
    assert np.abs(passing @ (copies - weights)).max() < 4


def test_geh_is_taken_on_hourly_flows():
    assert geh(np.array([[150.0, 37.5]]), np.array([[50.0, 12.5]]), np.array([3600, 900.0])).tolist() == [[10, 10]]


def test_a_healthy_trial_beats_a_jammed_one_that_fits_better():
    trials = [Trial("jammed", 1, 2, 1, 0.1, 0.03), Trial("loose", 1, 9, 1, 1, 0), Trial("best", 1, 5, 1, 0.5, 0.001)]
    assert best_trial(trials).name == "best"


def test_a_lock_is_found_on_its_ring_and_not_on_the_queues_behind_it():
    graph = graph_of([], [20] * 8)
    stood_since_s = {0: 100, 1: 105, 2: 110, 4: 400, 5: 405, 6: 410, 7: 9000}
    passages = [(edge, *it) for edge, since_s in stood_since_s.items() for it in ((3, since_s), (edge, since_s + 300))]
    edges, since_s = find_locks(graph, Journeys(*map(np.array, zip(*passages, strict=True))), 10_000)
    assert (edges.tolist(), since_s.tolist()) == ([0, 1, 2], [100, 105, 110])
