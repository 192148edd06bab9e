"""Whole vehicles from fractional weights, drawn so that the counts survive the rounding."""

import numba
import numpy as np
from scipy.sparse import csr_array

from models.arrays import Bools, Floats, Ints

SWEEPS = 8
TOLERANCE = 0.7
"""The standard deviation, in vehicles, that rounding may leave in a count."""


def draw_vehicles(weights: Floats, passing: "csr_array[np.float64]", rng: np.random.Generator) -> Ints:
    """Round each weight up or down at random, given that the rows of `passing` keep their sums (Gibbs sampling)."""
    fractions = weights % 1
    up = rng.random(len(weights)) < fractions
    excess = passing @ (up - fractions)
    by_candidate = passing.tocsc()
    movable = np.flatnonzero((np.diff(by_candidate.indptr) > 0) & (fractions > 0))
    log_odds = np.log(fractions[movable]) - np.log1p(-fractions[movable])
    for _ in range(SWEEPS):
        order = rng.permutation(len(movable))
        eagerness = (log_odds + rng.logistic(size=len(movable)))[order]
        _sweep(by_candidate.indptr, by_candidate.indices, by_candidate.data, movable[order], eagerness, up, excess)
    return np.floor(weights).astype(np.int64) + up


@numba.njit(cache=True)
def _sweep(starts: Ints, rows: Ints, values: Floats, order: Ints, eagerness: Floats, up: Bools, excess: Floats) -> None:
    for turn, candidate in enumerate(order):
        cost = 0.0
        for entry in range(starts[candidate], starts[candidate + 1]):
            excess[rows[entry]] -= up[candidate] * values[entry]
            cost += values[entry] * (excess[rows[entry]] + values[entry] / 2) / TOLERANCE**2
        up[candidate] = eagerness[turn] > cost
        for entry in range(starts[candidate], starts[candidate + 1]):
            excess[rows[entry]] += up[candidate] * values[entry]
