import numpy as np
import pytest
from scipy import stats

from models import confidence, differences


def test_the_confidence_interval_is_students():
    values = [3.0, 5, 10]
    found = confidence.interval(values)
    assert (found["low"], found["high"]) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert confidence.interval([3.0])["low"] is None


def test_noise_is_half_the_confidence_interval_of_the_difference():
    first, second = [3.0, 5, 10], [8.0, 9]
    assert 2 * differences.noise(first, second) == pytest.approx(
        np.ptp(stats.ttest_ind(first, second).confidence_interval())
    )
    assert differences.noise([1.0], [2.0]) is None


def test_seeds_alone_mark_hardly_any_edge_and_a_real_change_is_found():
    rng = np.random.default_rng(0)
    means = np.exp(rng.uniform(0, 8, 5000))
    assert differences.changed_edges(*rng.poisson(means, (2, 2, 5000)).astype(float))[0].sum() <= 1
    doubled = (means > 200) & (rng.random(5000) < 0.1)
    marked = differences.changed_edges(*rng.poisson([[means], [means * (1 + doubled)]], (2, 2, 5000)).astype(float))[0]
    assert marked[doubled].all() and marked[~doubled].sum() < 0.05 * marked.sum()
