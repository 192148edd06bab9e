"""The published placement of virtual sensors (Guastella, Montero Porras, Pournaras and Bontempi)."""

import numpy as np

from models.arrays import Floats, Ints
from models.sensors.candidates import Candidates


def score(flow: Floats, difference: Floats, alpha: float) -> Floats:
    """Each pair's mean over intervals of α·T/c_max − (1 − α)·|M(e) − M(e′)|/Δ_max. Both are (pairs, intervals)."""
    c_max, delta_max = flow.max(initial=0) or 1, difference.max(initial=0) or 1
    scores: Floats = (alpha * flow / c_max - (1 - alpha) * difference / delta_max).mean(axis=1)
    return scores


def rank(scores: Floats, epsilon: float, rng: np.random.Generator) -> Ints:
    """The pairs, best first. With probability ε, shuffled."""
    ranking = np.argsort(-scores, kind="stable")
    return rng.permutation(ranking) if rng.random() < epsilon else ranking


def assign(candidates: Candidates, ranking: Ints) -> Ints:
    """The accepted pairs. Down the ranking, a pair is accepted if both its ends are still free."""
    accepted: dict[int, int] = {}
    taken = set()
    sensors, edges = candidates.sensor.tolist(), candidates.edge.tolist()
    for pair in ranking.tolist():
        if sensors[pair] not in accepted and edges[pair] not in taken:
            accepted[sensors[pair]] = pair
            taken.add(edges[pair])
    return np.array(sorted(accepted.values()), dtype=np.int64)
