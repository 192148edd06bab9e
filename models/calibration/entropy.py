"""The weights nearest to a prior, in relative entropy, that meet linear targets and limits."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.sparse import csr_array, vstack

from models.arrays import Floats

LARGEST_EXPONENT = 12.0
LIMIT_FORCE = 15.0


@dataclass(frozen=True)
class Rows:
    """Conditions on `matrix @ weights`. Each is missed by `slack` times the force that it exerts."""

    matrix: "csr_array[np.float64]"
    values: Floats
    slack: Floats
    most_push: Floats
    """The greatest factor, as a logarithm, by which one row may raise a weight. 0 makes the rows upper limits."""
    most_pull: Floats


def targets(matrix: "csr_array[np.float64]", values: Floats, slack: Floats, force: Floats | float) -> Rows:
    """With a bounded force, a count that contradicts the others is missed and does not distort them."""
    most = np.broadcast_to(force, len(values))
    return Rows(matrix, values, slack, most, most)


def limits(matrix: "csr_array[np.float64]", values: Floats, slack: Floats) -> Rows:
    return Rows(matrix, values, slack, np.zeros(len(values)), np.full(len(values), LIMIT_FORCE))


def fit(
    prior: Floats, conditions: list[Rows], *, iterations: int = 120, guess: Floats | None = None
) -> tuple[Floats, Floats]:
    """Solves the dual problem: weights = prior · exp(matrixᵀ λ), with one force λ for each row. Returns both.

    `guess` is where the forces of the first rows start.
    """
    values, slack, push, pull = (
        np.concatenate([getattr(rows, name) for rows in conditions])
        for name in ("values", "slack", "most_push", "most_pull")
    )
    by_candidate = csr_array(vstack([rows.matrix for rows in conditions]).T)
    touched = np.flatnonzero(np.diff(by_candidate.indptr))
    by_candidate, start = by_candidate[touched], prior[touched]
    # In these units the problem curves about equally in every direction.
    unit = 1 / np.sqrt(np.maximum(start @ by_candidate.power(2), np.abs(values)) + slack)

    def weights_under(force: Floats) -> Floats:
        return start * np.exp(np.minimum(by_candidate @ force, LARGEST_EXPONENT))

    def dual(scaled: Floats) -> tuple[float, Floats]:
        force = scaled * unit
        weights = weights_under(force)
        gradient = weights @ by_candidate - values + slack * force
        return float(weights.sum() - values @ force + slack @ force**2 / 2), gradient * unit

    bounds = Bounds(-pull / unit, push / unit)
    first = np.zeros(len(values)) if guess is None else np.pad(guess, (0, len(values) - len(guess)))
    best = minimize(
        dual,
        np.clip(first, -pull, push) / unit,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"maxiter": iterations, "gtol": 0.02, "ftol": 0},
    )
    fitted = prior.copy()
    fitted[touched] = weights_under(best.x * unit)
    return fitted, best.x * unit
