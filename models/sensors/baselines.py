"""The placements that the published method is compared with."""

import numpy as np
from scipy.linalg import qr

from models.arrays import Floats, Ints

MOST_ROWS = 288


def pivot_places(counts: Floats) -> Ints:
    """For (edges, intervals) counts, each edge's place in the order of QR with column pivoting.

    There are only as many pivots as intervals. The other edges follow by their norm, as after a restart.
    """
    if counts.size == 0:
        return np.arange(len(counts))
    counts = np.add.reduceat(counts, np.arange(0, counts.shape[1], -(-counts.shape[1] // MOST_ROWS)), axis=1)
    triangle, order = qr(counts.T, mode="r", pivoting=True)
    diagonal = np.abs(triangle.diagonal())
    pivots = order[: np.count_nonzero(diagonal > 1e-9 * diagonal[0])]
    priority = np.linalg.norm(counts, axis=1)
    priority[pivots] = priority.max() + np.arange(len(pivots), 0, -1)
    return np.argsort(np.argsort(-priority, kind="stable"))


def anywhere(edges: Ints, shape: tuple[int, int], rng: np.random.Generator) -> Ints:
    """Distinct random ones of `edges`, and -1 once they run out."""
    size = shape[0] * shape[1]
    return np.append(rng.permutation(edges), np.full(size, -1))[:size].reshape(shape)
