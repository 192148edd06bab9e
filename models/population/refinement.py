"""From a model's distribution to a population: without the least plausible rows, true to the survey's tables."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Self

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.population.coding import cells, shares

IMPOSSIBLE_IF_EXPECTED = 10
"""A pair of values that chance alone would put this often in the survey, yet never occurs, cannot occur."""
MOST_PAIRS = 100
SWEEPS = 3
SLACKS = (*np.geomspace(0.064, 0.001, 15), 0.0)
"""Cells of two-way tables with a smaller share than the slack are met only loosely. The first that will do is taken."""
MOST_MISS = 0.6
"""As a share of the variance that the survey's tables have from sampling alone."""
MODEL_RESPONDENTS = 10.0
"""In each cell of a table, the model's own share weighs as much as so many respondents."""
RARE = 0.33
"""Only rows that are expected fewer times than this in the population may be left out."""
DROPS = (0.35, 0.2, 0.1)
"""The most that they may make up of the model's distribution, in the order in which it is tried."""
RECALL_MARGIN = 1.05


@dataclass(frozen=True)
class SurveyTables:
    """All that the refinement knows of the survey."""

    respondents: float
    """The effective number, given their weights."""
    groups: list[list[int]]
    """The pairs of attributes that depend most on each other, and then each attribute alone."""
    shares: list[list[float]]
    ruled_out: list[tuple[list[int], list[int]]]
    """Pairs of attributes, with the cells that cannot occur, such as that of retired children."""

    @classmethod
    def of(cls, codes: Ints, weights: Floats, sizes: Sequence[int]) -> Self:
        codes, information, ruled_out = np.asfortranarray(codes), {}, []
        for pair in combinations(range(len(sizes)), 2):
            seen = shares(codes, None, sizes, pair).reshape(sizes[pair[0]], -1)
            expected = np.outer(seen.sum(axis=1), seen.sum(axis=0))
            information[pair] = seen[seen > 0] @ np.log(seen[seen > 0] / expected[seen > 0])
            if len(never := np.flatnonzero((seen == 0) & (expected * len(codes) >= IMPOSSIBLE_IF_EXPECTED))):
                ruled_out.append((list(pair), never.tolist()))
        groups = [list(pair) for pair in sorted(information, key=information.__getitem__)[-MOST_PAIRS:]]
        groups += [[it] for it in range(len(sizes))]
        tables = [shares(codes, weights, sizes, group).tolist() for group in groups]
        return cls(float(weights.sum() ** 2 / (weights @ weights)), groups, tables, ruled_out)

    def allow(self, rows: Ints, sizes: Sequence[int]) -> Bools:
        allowed = np.ones(len(rows), dtype=bool)
        for pair, never in self.ruled_out:
            allowed &= ~np.isin(cells(rows, sizes, pair), never, kind="table")
        return allowed


def refine(
    rows: Ints, weights: Floats, chances: Floats | None, sizes: Sequence[int], survey: SurveyTables, size: int
) -> Floats:
    """How often each distinct row is to be expected among `size` people. `chances` are the rows' probabilities.

    Rare rows are left out only as far as the model still expects to find more of the real people that the survey
    missed than independent draws would.
    """
    rows, weights = np.asfortranarray(rows), weights / weights.sum()
    tables = []
    for group, asked in zip(survey.groups, survey.shares, strict=True):
        cell = cells(rows, sizes, group).astype(np.min_scalar_type(len(asked)))
        own, trust = np.bincount(cell, weights, len(asked)), MODEL_RESPONDENTS / survey.respondents
        # An empty cell in a small survey is more often chance than a fact, so it only lowers the model's share.
        tables.append((cell, own * (np.array(asked) + trust) / (own + trust), len(group) > 1))
    if chances is not None:
        order, missed = np.argsort(chances, kind="stable"), weights * np.exp(-survey.respondents * chances)
        independently = missed @ -np.expm1(-size * chances)
        for drop in DROPS:
            limit = min(RARE / size, chances[order[np.searchsorted(np.cumsum(weights[order]), drop)]])
            # They keep a trace of their weight, so that raking can bring back a category that has no other rows.
            expected = size * _rake(np.where(chances < limit, 1e-3, 1) * weights, tables, survey.respondents)
            if missed @ np.minimum(1, expected * chances / weights) >= RECALL_MARGIN * independently:
                return expected
    return size * _rake(weights, tables, survey.respondents)


def _rake(start: Floats, tables: list[tuple[Ints, Floats, bool]], respondents: float) -> Floats:
    """Iterative proportional fitting to each table's cells and target. A loose cell misses by slack times its force.

    Meeting every small cell exactly would only bring back unlikely rows, to reproduce the survey's noise.
    """
    noise = sum(float(target @ (1 - target)) for _, target, loose in tables if loose) / respondents

    @cache
    def raked(slack: float) -> Floats:
        weights, forces = start / start.sum(), [np.zeros(len(target)) for _, target, _ in tables]
        for (cell, target, loose), force in SWEEPS * list(zip(tables, forces, strict=True)):
            have = np.bincount(cell, weights, len(target)) + 1e-300
            change = (np.log((target + 1e-300) / have) * have - loose * slack * force) / (have + loose * slack)
            force += change
            weights *= np.exp(change).take(cell)
        return np.asarray(weights / weights.sum())

    def will_do(slack: float) -> bool:
        misses = (np.bincount(cell, raked(slack), len(target)) - target for cell, target, loose in tables if loose)
        return sum(float(it @ it) for it in misses) <= MOST_MISS * noise

    return raked(SLACKS[bisect(SLACKS, False, hi=len(SLACKS) - 1, key=will_do)])
