"""What replications say about a figure's mean."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

LEVEL = 0.95


def t_quantile(degrees_of_freedom: float) -> float:
    return float(stdtrit(degrees_of_freedom, (1 + LEVEL) / 2))


def interval(values: Sequence[float]) -> dict[str, float | None]:
    """The mean and Student's 95% confidence interval for it. One value gives no interval."""
    count, mean = len(values), float(np.mean(values))
    if count < 2:
        return {"mean": mean, "low": None, "high": None, "replications": count}
    half = t_quantile(count - 1) * float(np.std(values, ddof=1)) / count**0.5
    return {"mean": mean, "low": mean - half, "high": mean + half, "replications": count}
