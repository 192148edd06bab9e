"""Reading a survey: one person a row."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from models.arrays import Floats
from models.errors import InputError
from models.population.roles import misunderstood
from models.population.settings import Roles, SurveyLayout
from workers import cells
from workers.table_file import read_table, require_columns

MIN_RESPONDENTS = 20
MAX_ATTRIBUTES = 100
MAX_CATEGORIES = 500
IDENTIFIER = r"(.*_|person|hh|household|p)?id"
OUR_COLUMNS = ("variant", "home_edge", "work_edge", "school_edge", "home_zone")


@dataclass(frozen=True)
class Survey:
    people: pd.DataFrame
    """Their attributes, by row of the file."""
    weights: Floats
    identifiers: pd.DataFrame


def read_survey(path: Path, layout: SurveyLayout, roles: Roles | None = None) -> Survey:
    """With `roles`, it must also say what a day's travel depends on."""
    named = [*roles.columns.model_dump(exclude_none=True).values()] if roles else []
    table = read_table(path, [*named, layout.weight or "weight"])
    texts, weights = split_off_weights(path, table, layout)
    people = attributes_of(texts)
    people.attrs["headers"] = table.attrs["headers"]
    problems = cells.Problems(path.name)
    problems += [
        f'{path.name}: column "{name}" has {values.nunique():,} different texts; the limit is {MAX_CATEGORIES}. '
        "Remove it, or name it in population.ignore."
        for name, values in people.items()
        if not pd.api.types.is_numeric_dtype(values) and values.nunique() > MAX_CATEGORIES
    ]
    if not 0 < len(people.columns) <= MAX_ATTRIBUTES:
        problems.append(f"{path.name} has {len(people.columns)} attributes; it takes 1 to {MAX_ATTRIBUTES}.")
    if len(people) < MIN_RESPONDENTS:
        problems.append(f"{path.name} has {len(people)} respondents; at least {MIN_RESPONDENTS} are needed.")
    if roles:
        taken = [name for name in OUR_COLUMNS if name in people]
        problems += [f'{path.name}: rename column "{name}"; the results use that name.' for name in taken]
        try:
            for column, wrong, expected in misunderstood(people, roles):
                problems.check(texts[column], wrong, expected, expected.replace(";", ",").split(", "))
        except InputError as error:
            problems.append(f"{path.name}: {error}")
    problems.raise_any()
    return Survey(people, weights, table.drop(columns=texts.columns).loc[texts.index])


def split_off_weights(path: Path, table: pd.DataFrame, layout: SurveyLayout) -> tuple[pd.DataFrame, Floats]:
    """The attributes, still as text, of those with any weight; and their weights."""
    require_columns(path, table, [*layout.ignore, *filter(None, [layout.weight])])
    weight, weights = layout.weight or "weight", np.ones(len(table))
    if weight in table and weight not in layout.ignore:
        numbers, problems = cells.numbers(table[weight]), cells.Problems(path.name)
        problems.check(table[weight], ~numbers.between(0, 1e12), "a number from 0, without thousands separators")
        problems.raise_any()
        weights = numbers.to_numpy(float)
    left_out = table.columns.isin([weight, *layout.ignore]) | table.columns.str.fullmatch(IDENTIFIER)
    return table.loc[weights > 0, ~left_out], weights[weights > 0]


def attributes_of(texts: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: _attribute(column) for name, column in texts.items()}, texts.index)


def _attribute(texts: pd.Series) -> pd.Series:
    """Numbers if all its values are, and otherwise text. Codes such as 007 are text."""
    codes, distinct = pd.factorize(texts)
    words = pd.Series(distinct, dtype="str")
    missing = cells.is_missing(words)
    numbers = cells.numbers(words.mask(missing, ""))
    if (
        np.isfinite(numbers[~missing]).all()
        and not words.str.match(r"0\d").any()
        and not words.str.casefold().eq("none").any()
    ):
        return numbers.take(codes).set_axis(texts.index)
    return cells.one_spelling(texts).mask(texts == "")
