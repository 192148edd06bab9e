"""Our placement of virtual sensors: the assignment of least cost, where cost foresees the error on another day."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from models.arrays import Floats, Ints
from models.sensors.candidates import Candidates

UNSHARED = 0.01
LIKENESS = {"speed": 0.3, "occupancy": 0.3}
NEARNESS = 0.2


def cost(own: Mapping[str, Floats], other: Mapping[str, Floats], flow: Floats, hops: Ints) -> Floats:
    """Each pair's cost, in squared vehicles an interval. `flow` and the metrics of both edges are (pairs, intervals).

    Equal counts can be a coincidence of this demand. The vehicles that pass only one of the two edges are what
    another demand changes, so they cost too.
    """
    counts, shared = (own["count"], other["count"]), flow.sum(axis=1, keepdims=True)
    unshared = [it * np.maximum(0, 1 - shared / np.maximum(it.sum(axis=1, keepdims=True), 1)) for it in counts]
    squared = (counts[0] - counts[1]) ** 2 + UNSHARED * (unshared[0] ** 2 + unshared[1] ** 2)
    # These terms are fractions of the count's own Poisson variance, so they decide only between good matches.
    unlike = NEARNESS / hops[:, None] + sum(
        weight * 2 * np.abs(own[name] - other[name]) / np.maximum(own[name] + other[name], 1e-9)
        for name, weight in LIKENESS.items()
    )
    costs: Floats = (squared + unlike * counts[0]).mean(axis=1)
    return costs


def assign(candidates: Candidates, costs: Floats) -> Ints:
    """The accepted pairs: as many as can be, and of all such choices the cheapest."""
    if len(costs) == 0:
        return np.zeros(0, dtype=np.int64)
    ends = np.unique(candidates.sensor, return_inverse=True)[1], np.unique(candidates.edge, return_inverse=True)[1]
    weights: csr_array[np.float64] = csr_array((np.asarray(costs + 1, np.float64), ends))
    pairs = csr_array((np.arange(len(costs)), ends))
    # Each sensor may also go without, which costs more than any assignment of all the others.
    without = eye_array(weights.shape[0]) * (weights.shape[0] * float(costs.max() + 1) + 1)
    sensor, edge = min_weight_full_bipartite_matching(hstack([weights, without], format="csr"))
    placed = edge < weights.shape[1]
    return np.asarray(pairs[sensor[placed], edge[placed]])
