"""Choosing people so that they meet control totals, such as a census table of age and sex by zone."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from models.arrays import Bools, Floats, Ints, round_systematically
from models.errors import InputError
from models.population.settings import MAX_PEOPLE
from models.population.spans import matching, span_of

FEWEST_TO_CHOOSE_FROM = 50_000


@dataclass(frozen=True)
class Totals:
    """One entry for each cell."""

    file_name: str
    attributes: pd.DataFrame
    """Words and ranges."""
    people: Floats
    zone: pd.Series | None

    def size(self, wanted: int | None) -> int:
        """How many people to draw: as many as they count, unless another number is wanted."""
        size = wanted or round(self.people.sum())
        if not 0 < size <= MAX_PEOPLE or not self.people.any():
            counted = f"{self.file_name} counts {self.people.sum():,.0f} people that can be placed"
            raise InputError(f"{counted}; a population has 1 to {MAX_PEOPLE:,}. For a sample of them, give a size.")
        return size


def pool_size(size: int) -> int:
    return max(FEWEST_TO_CHOOSE_FROM, size)


def choose(pool: pd.DataFrame, totals: Totals, size: int, rng: np.random.Generator) -> tuple[Ints, Ints, list[str]]:
    """`size` rows of the pool in the totals' proportions, the cell of each, and a notice if any cell had nobody."""
    _check(pool, totals)
    names = list(totals.attributes)
    wanted = round_systematically(totals.people * (size / totals.people.sum()), rng)
    cell = rng.permutation(np.repeat(np.arange(len(wanted)), wanted))
    if not names:
        return np.arange(size) % len(pool), cell, []
    kind = pool.groupby(names, dropna=False, sort=False).ngroup().to_numpy()
    kinds = pool[names].iloc[np.unique(kind, return_index=True)[1]]
    members = pd.Series(kind).groupby(kind).indices

    @cache
    def fitting(name: str, word: str) -> Bools:
        """A total for one year of age takes people of the band that holds it."""
        span = span_of(word)
        holding = [
            bool(span and (it := span_of(value)) and it[0] <= span[0] and span[1] <= it[1]) for value in kinds[name]
        ]
        return np.array(holding) if any(holding) else matching(kinds[name], word, totals.file_name, must_exist=not span)

    chosen, approximated = np.zeros(size, dtype=np.int64), 0
    for _, places in totals.attributes.iloc[cell].groupby(names, sort=False).indices.items():
        words = totals.attributes.iloc[cell[places[0]]].to_dict()
        fits = {str(name): fitting(str(name), word) for name, word in words.items()}
        found = np.all(list(fits.values()), axis=0)
        if not found.any():
            found, approximated = _nearest(kinds, words, fits, totals.file_name), approximated + len(places)
        rows = np.concatenate([members[it] for it in np.flatnonzero(found)])
        chosen[places] = np.resize(rng.permutation(rows), len(places))
    notice = (
        f"For {approximated:,} people of the control totals the survey has nobody, so the nearest in number stand in."
    )
    return chosen, cell, [notice] if approximated else []


def _nearest(kinds: pd.DataFrame, words: dict[Hashable, str], fits: dict[str, Bools], file_name: str) -> Bools:
    """A census has a few people older than anyone in the survey."""
    distance = np.zeros(len(kinds))
    for name, word in words.items():
        if (span := span_of(word)) and pd.api.types.is_numeric_dtype(values := kinds[name]):
            distance += (values - values.clip(*span)).abs().fillna(np.inf).to_numpy()
        else:
            distance[~fits[str(name)]] = np.inf
    if np.isinf(distance.min()):
        described = ", ".join(f"{name} {word}" for name, word in words.items())
        raise InputError(f"{file_name} asks for people with {described}, but the model makes none.")
    nearest: Bools = distance == distance.min()
    return nearest


def _check(pool: pd.DataFrame, totals: Totals) -> None:
    for name, words in totals.attributes.items():
        if name not in pool:
            raise InputError(
                f'{totals.file_name}: "{name}" is not an attribute of the people ({", ".join(pool.columns[:20])}). '
                "Remove the column, or see population.totals.rename."
            )
        spans = sorted((span, word) for word in words.unique() if (span := span_of(word)))
        for (first, one), (second, other) in pairwise(spans):
            if second[0] < first[1]:
                raise InputError(
                    f'{totals.file_name}: the {name} "{one}" overlaps "{other}", so people would count twice.'
                )
