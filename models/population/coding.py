"""Between a table of people and the rows of category numbers that a generative model learns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from models.arrays import Floats, Ints, draw_per_row
from models.errors import InputError
from models.population.survey import ADULT_AGE

AGE_BANDS = (3, 12, ADULT_AGE, 25, 35, 50, 65, 75)
MAX_NUMERIC_CATEGORIES = 12
MOST_VALUES = 1000
"""Of a column of numbers, only so many are kept to draw from."""


@dataclass(frozen=True)
class Attribute:
    """A column's distinct values, each with its category and weight. Numbers may share a category: their band."""

    name: str
    header: str
    values: list[Any]
    """None is a missing value, which is a category of its own."""
    category: list[int]
    weight: list[float]

    @property
    def size(self) -> int:
        return max(self.category) + 1

    @property
    def series(self) -> pd.Series:
        return pd.Series(self.values, name=self.name)

    def encode(self, decoded: pd.Series) -> Ints:
        return np.asarray(np.take(self.category, pd.Index(self.series).get_indexer(pd.Index(decoded))))

    def decode(self, codes: Ints, rng: np.random.Generator) -> pd.Series:
        """Within its category, each value is as likely as in the survey."""
        weights = np.zeros((self.size, len(self.values)))
        weights[self.category, np.arange(len(self.values))] = self.weight
        return self.series.take(draw_per_row(weights, codes, rng)).reset_index(drop=True)


def categories(values: pd.Series, cuts: Sequence[float] | None) -> Ints:
    banded = values if cuts is None else pd.Series(np.digitize(values, cuts)).where(values.notna().to_numpy())
    return np.asarray(pd.factorize(banded, sort=True, use_na_sentinel=False)[0])


def usual_cuts(values: pd.Series) -> list[float] | None:
    """Where bands start, for ages and other numbers with many values."""
    if not pd.api.types.is_numeric_dtype(values) or values.nunique() <= MAX_NUMERIC_CATEGORIES:
        return None
    if values.name == "age":
        return list(AGE_BANDS)
    shares = np.arange(1, MAX_NUMERIC_CATEGORIES) / MAX_NUMERIC_CATEGORIES
    return sorted({*values.quantile(shares, interpolation="higher"), values[values > values.min()].min()})


def encode(
    people: pd.DataFrame, weights: Floats, bins: Mapping[str, Sequence[float]] = {}, also: Mapping[str, set[float]] = {}
) -> tuple[list[Attribute], Ints]:
    """The attributes, and (people, attributes) codes. A column that has bands is `also` cut at these values."""
    attributes, columns = [], []
    for name, values in ((str(name), values) for name, values in people.items()):
        if name in bins and not pd.api.types.is_numeric_dtype(values):
            raise InputError(f'population.bins: "{name}" is not a column of numbers.')
        cuts = bins.get(name) or usual_cuts(values)
        columns.append(codes := categories(values, cuts and sorted({*cuts, *also.get(name, ())})))
        if cuts and values.nunique() > MOST_VALUES:
            slices = pd.qcut(values, MOST_VALUES, labels=False, duplicates="drop")
            values = values.groupby([codes, slices], dropna=False).transform("first")
        kept = pd.Series(weights).groupby([codes, values.to_numpy()], dropna=False).sum()
        category, distinct = (kept.index.get_level_values(level).tolist() for level in (0, 1))
        distinct = [None if pd.isna(it) else it for it in distinct]
        header = people.attrs.get("headers", {}).get(name, name)
        attributes.append(Attribute(name, header, distinct, category, kept.tolist()))
    return attributes, np.column_stack(columns)


def decode(attributes: Sequence[Attribute], codes: Ints, rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame({it.name: it.decode(codes[:, column], rng) for column, it in enumerate(attributes)})


def row_numbers(codes: Ints) -> Ints:
    """The same number for equal rows, and different ones otherwise."""
    numbers = np.zeros(len(codes), dtype=np.int64)
    for column in codes.T:
        if numbers.max(initial=0) >= 2**50:
            numbers = pd.factorize(numbers)[0]
        numbers = numbers * (int(column.max(initial=0)) + 1) + column
    return np.asarray(pd.factorize(numbers)[0])


def cells(codes: Ints, sizes: Sequence[int], group: Sequence[int]) -> Ints:
    """Each row's cell in the table of these attributes."""
    return np.asarray(np.ravel_multi_index(tuple(codes[:, it] for it in group), [sizes[it] for it in group]))


def shares(codes: Ints, weights: Floats | None, sizes: Sequence[int], group: Sequence[int]) -> Floats:
    """That table, flat."""
    table = np.bincount(cells(codes, sizes, group), weights, int(np.prod([sizes[it] for it in group])))
    divided: Floats = table / table.sum()
    return divided
