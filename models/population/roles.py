"""From a survey's own columns and words to age, employment, licence and cars."""

import math
import re
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from models.errors import InputError, did_you_mean
from models.population.settings import Roles
from models.population.spans import matching, span_of
from models.population.survey import ADULT_AGE, EMPLOYED, EMPLOYMENTS, STUDENT
from models.words import MISSING, YES_OR_NO

OLDEST, OPEN_BAND_YEARS = 125, 10
FOR_CHILDREN: dict[str, str | bool] = {"employment": "other", "licence": False}
"""Surveys do not ask children about these."""
EXPECTED = {
    "age": "a number or a range of years",
    "employment": f"one of {', '.join(EMPLOYMENTS)}; or declare population.values.employed",
    "licence": "yes or no; or declare population.values.licence",
    "cars": "the number of cars in the household",
}


def with_roles(people: pd.DataFrame, roles: Roles, rng: np.random.Generator) -> pd.DataFrame:
    """The people with those four columns in our words. An age is drawn within its band.

    An adult's missing answer is taken from another adult at random, since calling it no would lose drivers.
    """
    found = _understood(people, roles, rng, declared_must_exist=False)
    for name, values in found.items():
        known = values.notna() & ((found["age"] >= ADULT_AGE) | (name not in FOR_CHILDREN))
        if (missing := values.isna()).any():
            if not known.any():
                raise InputError(f"population.columns.{name}: nobody has an answer in that column.")
            found.loc[missing, str(name)] = rng.choice(values[known].to_numpy(), missing.sum())
    numbers = {name: _whole_if_possible(found[name].astype(float)) for name in ("age", "cars")}
    return people.assign(employment=found["employment"].astype("str"), licence=found["licence"].astype(bool), **numbers)


def misunderstood(people: pd.DataFrame, roles: Roles) -> Iterator[tuple[str, pd.Series, str]]:
    """For each of the four: the survey's column, which of its answers mean nothing to us, and what we expect."""
    for role, values in _understood(people, roles, np.random.default_rng(0), declared_must_exist=True).items():
        column = getattr(roles.columns, str(role))
        yield column, values.isna() & ~_is_missing(people[column]), EXPECTED[str(role)]


def _whole_if_possible(numbers: pd.Series) -> pd.Series:
    return numbers.astype(np.int64) if (numbers % 1 == 0).all() else numbers


def _understood(
    people: pd.DataFrame, roles: Roles, rng: np.random.Generator, *, declared_must_exist: bool
) -> pd.DataFrame:
    columns, declared = roles.columns, roles.values
    for role, column in columns.model_dump(exclude={"person"}, exclude_none=True).items():
        if column not in people:
            advice = did_you_mean(column, people.columns)
            raise InputError(f'There is no column "{column}". Say which it is with population.columns.{role}.{advice}')

    def among(column: str, key: str) -> pd.Series:
        words, where = getattr(declared, key), f"population.values.{key}"
        found = [matching(people[column], word, where, must_exist=declared_must_exist) for word in words]
        return pd.Series(np.any(found, axis=0), people.index).astype(object).mask(_is_missing(people[column]))

    low, high = (_each(people[columns.age], lambda text, end=end: _years(text)[end]).astype(float) for end in (0, 1))
    age = low + np.floor(rng.random(len(people)) * (high - low))
    employment = _each(people[columns.employment], lambda text: text if text in EMPLOYMENTS else None)
    if declared.employed:
        employment = among(columns.employment, "employed").map({True: EMPLOYED, False: "other"}).astype(object)
    if declared.student or columns.student:
        column = columns.student or columns.employment
        studies = among(column, "student") if declared.student else _each(people[column], _yes)
        employment = employment.mask(studies.eq(True) & employment.ne(EMPLOYED), STUDENT)
    licence = among(columns.licence, "licence") if declared.licence else _each(people[columns.licence], _yes)
    found = pd.DataFrame(
        {"age": age, "employment": employment, "licence": licence, "cars": _each(people[columns.cars], _cars)}
    )
    for name, answer in FOR_CHILDREN.items():
        found.loc[found[name].isna() & (age < ADULT_AGE), name] = answer
    return found


def _each(values: pd.Series, meaning: Callable[..., object]) -> pd.Series:
    codes, distinct = pd.factorize(values)
    meanings = np.array([*(meaning(str(it).casefold()) for it in distinct), None], dtype=object)
    return pd.Series(meanings[codes], values.index, dtype=object)


def _is_missing(values: pd.Series) -> pd.Series:
    return _each(values, lambda text: text in MISSING).ne(False)


def _years(text: str) -> tuple[float, float]:
    span = span_of(text)
    if span is None or span[1] <= 0 or not (span[0] == -math.inf or 0 <= span[0] <= OLDEST):
        return math.nan, math.nan
    return max(span[0], 0), span[0] + OPEN_BAND_YEARS if math.isinf(span[1]) else span[1]


def _yes(text: str) -> bool | None:
    return YES_OR_NO.get(re.split(r"[,;] ", text)[0])


def _cars(text: str) -> float | None:
    span, answer = span_of(text), _yes(text)
    if span and 0 <= span[0] < 100:
        return span[0]
    return 0.0 if text == "none" else None if answer is None else float(answer)
