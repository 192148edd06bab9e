"""Whether two sets of replications differ by more than their seeds explain."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr
from scipy.stats import false_discovery_control

from models import confidence
from models.arrays import Bools, Floats

SIZE_CLASSES = 10


def noise(first: Sequence[float], second: Sequence[float]) -> float | None:
    """The difference of means that seeds alone stay within 95 times in 100. None without a repeated side."""
    freedom = len(first) + len(second) - 2
    if freedom < 1:
        return None
    return confidence.t_quantile(freedom) * float(np.sqrt(_variance(np.array(first), np.array(second))))


def changed_edges(first: Floats, second: Floats) -> tuple[Bools, Floats]:
    """For two (replications, edges) counts: the edges that differ, and each one's noise. Takes three replications.

    A few replications say little about one edge, so its variance is at least what edges of its size have. Of the
    edges that are marked, 5% are expected to be marked by chance (Benjamini and Hochberg).
    """
    size, variance = np.concatenate((first, second)).mean(axis=0) + 1, _variance(first, second)
    kind = np.digitize(size, np.quantile(size, np.linspace(0, 1, SIZE_CLASSES + 1)[1:-1]))
    usual = size * np.bincount(kind, variance)[kind] / np.bincount(kind, size)[kind]
    deviation, difference = np.sqrt(np.maximum(variance, usual)), np.abs(second.mean(axis=0) - first.mean(axis=0))
    chance = 2 * ndtr(-difference / np.maximum(deviation, 1e-9))
    return false_discovery_control(chance) < 1 - confidence.LEVEL, confidence.t_quantile(np.inf) * deviation


def _variance(first: Floats, second: Floats) -> Floats:
    """Of the difference between the two means over the first axis, from the spread within both."""
    squares = sum(((it - it.mean(axis=0)) ** 2).sum(axis=0) for it in (first, second))
    return np.asarray(squares / (len(first) + len(second) - 2) * (1 / len(first) + 1 / len(second)))
