"""Between a table of people and the rows of category numbers that a generative model learns."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from models.arrays import Bools, Floats, Ints, offsets_of
from models.population.survey import ADULT_AGE

AGE_BANDS = (3, 12, ADULT_AGE, 25, 35, 50, 65, 75)
MAX_NUMERIC_CATEGORIES = 12
MOST_SHOWN = 15
IMPOSSIBLE_IF_EXPECTED = 10
"""A pair of values that chance alone would put this often in the survey, yet never occurs, cannot occur."""


@dataclass(frozen=True)
class CodedSurvey:
    people: pd.DataFrame
    weights: Floats
    codes: Ints
    """(people, attributes). Numbers with many values are coded by band; a missing value is a category."""

    @property
    def sizes(self) -> list[int]:
        """The number of categories of each attribute."""
        return [int(highest) + 1 for highest in self.codes.max(axis=0)]

    def decode(self, codes: Ints, rng: np.random.Generator) -> pd.DataFrame:
        """People from codes. Each value is that of a random respondent in the same category or band."""
        columns = {}
        for attribute, name in enumerate(self.people):
            respondents = np.argsort(self.codes[:, attribute], kind="stable")
            starts = offsets_of(np.bincount(self.codes[:, attribute]))
            drawn = rng.integers(starts[codes[:, attribute]], starts[codes[:, attribute] + 1])
            columns[name] = self.people[name].iloc[respondents[drawn]].reset_index(drop=True)
        return pd.DataFrame(columns)

    def possible(self, codes: Ints) -> Bools:
        """False for rows with a pair of values that the survey rules out, such as a retired child."""
        possible = np.ones(len(codes), dtype=bool)
        sizes = self.sizes
        for a, b in combinations(range(len(sizes)), 2):
            seen = np.bincount(self.codes[:, a] * sizes[b] + self.codes[:, b], minlength=sizes[a] * sizes[b])
            seen = seen.reshape(sizes[a], sizes[b])
            expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / len(self.codes)
            possible &= ((seen > 0) | (expected < IMPOSSIBLE_IF_EXPECTED))[codes[:, a], codes[:, b]]
        return possible


def encode(people: pd.DataFrame, weights: Floats) -> CodedSurvey:
    codes = [pd.factorize(_banded(people[name]), sort=True, use_na_sentinel=False)[0] for name in people]
    return CodedSurvey(people, weights, np.column_stack(codes))


def _banded(values: pd.Series) -> pd.Series:
    if values.name == "age":
        return pd.Series(np.digitize(values, AGE_BANDS))
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > MAX_NUMERIC_CATEGORIES:
        return pd.qcut(values, MAX_NUMERIC_CATEGORIES, labels=False, duplicates="drop")
    return values


def marginals(codes: Ints, survey: CodedSurvey) -> dict[str, dict[str, list[str] | list[float]]]:
    """For each attribute, its commonest categories with their shares in the survey and among `codes`."""
    found: dict[str, dict[str, list[str] | list[float]]] = {}
    for attribute, (name, values) in enumerate(survey.people.items()):
        asked = np.bincount(survey.codes[:, attribute], survey.weights) / survey.weights.sum()
        made = np.bincount(codes[:, attribute], minlength=len(asked)) / len(codes)
        shown = np.sort(np.argsort(-asked, kind="stable")[:MOST_SHOWN])
        found[str(name)] = {
            "categories": [_label(values[survey.codes[:, attribute] == code].dropna()) for code in shown],
            "survey": asked[shown].round(4).tolist(),
            "population": made[shown].round(4).tolist(),
        }
    return found


def _label(values: pd.Series) -> str:
    ends = (values.min(), values.max()) if len(values) else ("missing",)
    return "–".join(dict.fromkeys(f"{end:g}" if isinstance(end, float) else str(end) for end in ends))


def srmse(codes: Ints, survey: CodedSurvey, *, ways: int) -> float:
    """The root mean squared difference of cell shares over the mean share, pooled over all n-way tables."""
    differences, shares, sizes = [], [], np.array(survey.sizes)
    for group in map(list, combinations(range(len(sizes)), ways)):
        shape = tuple(sizes[group])
        made, asked = (
            np.bincount(np.ravel_multi_index(tuple(rows[:, group].T), shape), weights, int(np.prod(shape)))
            for rows, weights in ((codes, None), (survey.codes, survey.weights))
        )
        shares.append(asked / asked.sum())
        differences.append(made / made.sum() - shares[-1])
    return float(np.sqrt(np.mean(np.concatenate(differences) ** 2)) / np.concatenate(shares).mean())
