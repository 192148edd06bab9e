"""Reading trip diaries: one trip a row, linked to the survey's respondents."""

from pathlib import Path

import numpy as np
import pandas as pd

from models.arrays import offsets_of
from models.demand.day_plans import Travellers
from models.demand.diaries import Diaries, traits_of
from models.errors import InputError
from models.population.roles import with_roles
from models.population.settings import DiaryLayout, Roles
from workers import cells
from workers.people.survey_file import Survey
from workers.table_file import read_table, require_columns

LONGEST_DRIVE_M = 1_000_000
"""Longer trips are flights, or slips of the pen."""


def read_diaries(path: Path, layout: DiaryLayout, survey: Survey, roles: Roles) -> tuple[Diaries, list[str]]:
    """With notices of what was left out. A respondent without a row stayed at home."""
    person = roles.columns.person
    needed = [person, layout.depart, layout.purpose, layout.mode, layout.distance]
    table = read_table(path, needed)
    require_columns(
        path, table, needed + [getattr(layout, it) for it in ("origin", "role") if getattr(layout, it) != it]
    )
    if person not in survey.identifiers or survey.identifiers[person].duplicated().any():
        raise InputError(
            f'population.columns.person: the survey has no identifier "{person}" that differs in each row. '
            "If it has, name that column in population.ignore."
        )
    respondent = pd.Index(survey.identifiers[person]).get_indexer(pd.Index(table[person]))
    if (respondent < 0).mean() > 0.5:
        raise InputError(
            f'{path.name}: most people, such as "{table[person][respondent < 0].iloc[0]}", are not in the survey.'
        )
    strangers = table[person][respondent < 0]
    notices = [
        f'{len(strangers):,} of the {len(table):,} trips in {path.name} are left out: their people, such as "{first}", '
        "are not in the survey."
        for first in strangers.head(1)
    ]

    problems = cells.Problems(path.name)
    clock = table[layout.depart].str.extract(r"^(\d+):([0-5]\d)(?::\d\d)?$").astype(float)
    depart_s = 60 * (60 * clock[0] + clock[1]).fillna(cells.numbers(table[layout.depart]))
    problems.check(table[layout.depart], ~depart_s.between(0, 48 * 3600), "minutes from midnight, or H:MM")
    distance_m = 1000 * cells.numbers(table[layout.distance])
    problems.check(table[layout.distance], ~(distance_m >= 0) & ~cells.is_missing(table[layout.distance]), "kilometres")
    if layout.car_modes == DiaryLayout().car_modes:
        modes = table[layout.mode].str.casefold()
        undeclared = modes.str.startswith("car") & ~modes.isin(layout.car_modes)
        problems.check(table[layout.mode], undeclared, "a known car mode; list yours in population.diaries.car_modes")
    problems.raise_any()

    def words(column: str) -> pd.Series:
        return table[column].str.casefold()

    def among(column: str, listed: list[str]) -> pd.Series:
        return words(column).isin([word.casefold() for word in listed])

    drives = among(layout.mode, layout.car_modes) & ~(distance_m > LONGEST_DRIVE_M)
    if layout.role in table:
        alone = among(layout.mode, layout.alone_modes) & cells.is_missing(table[layout.role])
        drives &= among(layout.role, layout.driver) | alone
    if not drives.any() or not (words(layout.purpose) == "home").any():
        raise InputError(
            f'{path.name}: no trip is driven, or none has the purpose "home". Its modes are '
            f"{', '.join(words(layout.mode).unique()[:10])}; see population.diaries.car_modes and driver."
        )
    distance_m = distance_m.mask(distance_m > LONGEST_DRIVE_M)
    trips = pd.DataFrame(
        {
            "respondent": respondent,
            "depart_s": depart_s,
            "purpose": words(layout.purpose),
            "distance_m": distance_m.fillna(distance_m.groupby(words(layout.mode)).transform("median")).fillna(1000),
            "drives": drives,
            "origin": words(layout.origin) if layout.origin in table else None,
        }
    )
    trips = trips[respondent >= 0].sort_values(["respondent", "depart_s"], kind="stable")
    origin = trips["origin"].fillna(trips.groupby("respondent")["purpose"].shift(fill_value="home"))
    diaries = Diaries(
        traits_of(Travellers.of(with_roles(survey.people, roles, np.random.default_rng(0)))),
        survey.weights,
        offsets_of(np.bincount(trips["respondent"], minlength=len(survey.weights))),
        trips["depart_s"].to_numpy(float),
        origin.to_numpy(str),
        trips["purpose"].to_numpy(str),
        trips["distance_m"].to_numpy(float),
        trips["drives"].to_numpy(bool),
    )
    return diaries, notices
