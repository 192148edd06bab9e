"""Reading a survey: one person a row."""

from pathlib import Path

import pandas as pd

from models.population.survey import ADULT_AGE, EMPLOYMENTS, REQUIRED_COLUMNS, WEIGHT_COLUMN
from workers import cells
from workers.table_file import read_table, require_columns

MIN_RESPONDENTS = 20
MAX_ATTRIBUTES = 100
MAX_CATEGORIES = 500
OUR_COLUMNS = ("variant", "home_edge", "work_edge", "school_edge")


def read_survey(path: Path) -> pd.DataFrame:
    """The respondents' attributes and their weight. Identifiers are left out."""
    table = read_table(path, REQUIRED_COLUMNS)
    require_columns(path, table, REQUIRED_COLUMNS)
    table = table.drop(columns=[name for name in table if name == "id" or str(name).endswith("_id")])
    problems = cells.Problems(path.name)

    def checked(name: str, values: pd.Series, expected: str, choices: tuple[str, ...] = ()) -> pd.Series:
        problems.check(table[name], values.isna(), expected, choices)
        return values

    def number(name: str, highest: float, expected: str) -> pd.Series:
        values = cells.numbers(table[name])
        return checked(name, values.where(values.between(0, highest)), expected)

    age = number("age", 125, "a number of years")
    words = table[["employment", "licence"]].apply(lambda column: column.str.casefold())
    # Surveys do not ask children about work and licence.
    words = words.mask(
        words.isin(cells.MISSING).mul(age < ADULT_AGE, axis=0),
        pd.Series({"employment": "other", "licence": "no"}),
        axis=1,
    )
    employment = words["employment"].where(words["employment"].isin(EMPLOYMENTS))
    known = {
        "age": age,
        "employment": checked("employment", employment, f"one of {', '.join(EMPLOYMENTS)}", EMPLOYMENTS),
        "licence": checked("licence", words["licence"].map(cells.YES_OR_NO), "yes or no").astype(bool),
        "cars": number("cars", 99, "the number of cars in the household"),
        WEIGHT_COLUMN: number(WEIGHT_COLUMN, 1e12, "a number from 0, without thousands separators")
        if WEIGHT_COLUMN in table
        else 1.0,
    }
    others = {str(name): _attribute(table[name]) for name in table if name not in known}
    problems += [
        f'{path.name}: column "{name}" has {values.nunique():,} different texts; the limit is {MAX_CATEGORIES}. '
        'Remove it, or end its name in "_id" if it identifies people.'
        for name, values in others.items()
        if not pd.api.types.is_numeric_dtype(values) and values.nunique() > MAX_CATEGORIES
    ]
    problems += [
        f'{path.name}: rename column "{name}"; the results use that name.' for name in OUR_COLUMNS if name in others
    ]
    if len(table.columns) > MAX_ATTRIBUTES:
        problems.append(f"{path.name} has {len(table.columns)} columns; the limit is {MAX_ATTRIBUTES}.")
    survey = table.assign(**known, **others)
    survey = survey[survey[WEIGHT_COLUMN] != 0].reset_index(drop=True)
    if len(survey) < MIN_RESPONDENTS:
        problems.append(f"{path.name} has {len(survey)} respondents; at least {MIN_RESPONDENTS} are needed.")
    problems.raise_any()
    return survey


def _attribute(texts: pd.Series) -> pd.Series:
    """Numbers if all its values are, and otherwise text. Codes such as 007 are text."""
    missing = cells.is_missing(texts)
    numbers = cells.numbers(texts.mask(missing, ""))
    if numbers[~missing].notna().all() and not texts.str.match(r"0\d").any():
        return numbers
    return cells.one_spelling(texts).mask(texts == "")
