"""What people do with their day, when, and whether they drive. The rates are our own assumptions.

A day is up to three tours from home: to work or school, errands by day, and an outing in the evening.
A tour is driven whole or not at all, so a car always leaves from where it last arrived.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from models.arrays import Bools, Floats, Ints
from models.demand.settings import Pattern
from models.population.survey import ADULT_AGE, EMPLOYED, STUDENT
from models.settings import DAY_S, HOUR_S

PURPOSES = np.array(["escort", "work", "errand", "home", "errand", "errand", "home", "errand", "home"])
"""The destination of each of a day's possible legs, in order. For a student, work is school."""
TOUR_OF_LEG = np.array([0, 0, 0, 0, 1, 1, 1, 2, 2])
SHORTEST_LEG_H = 0.35


@dataclass(frozen=True)
class Peaks:
    morning_spread_h: float
    working_day_spread_h: float
    errand_on_the_way_home: float
    morning_errands: float


PEAKS: dict[Pattern, Peaks] = {
    "balanced": Peaks(0.65, 0.55, 0.22, 0.5),
    "morning_heavy": Peaks(0.5, 1.1, 0.12, 0.7),
    "evening_heavy": Peaks(1.0, 0.35, 0.32, 0.3),
}


@dataclass(frozen=True)
class Travellers:
    """The attributes on which a day depends."""

    age: Floats
    works: Bools
    studies: Bools
    cars: Floats
    driving_chance: Floats
    """Of driving a given tour: 0 for children and for people without licence or car."""
    donor: Ints | None = None
    """The respondent whose diary each one follows."""

    @classmethod
    def of(cls, people: pd.DataFrame) -> Self:
        age, cars = people["age"].to_numpy(float), people["cars"].to_numpy(float)
        may_drive = (age >= ADULT_AGE) & people["licence"].to_numpy(bool) & (cars >= 1)
        works, studies = ((people["employment"] == role).to_numpy(bool) for role in (EMPLOYED, STUDENT))
        return cls(age, works, studies, cars, may_drive * np.where(cars >= 2, 0.85, 0.68) * np.where(studies, 0.6, 1))

    @classmethod
    def outsiders(cls, count: int, rng: np.random.Generator) -> Self:
        """Drivers from beyond the gateways: mostly commuters, and some visitors."""
        return cls(
            rng.uniform(20, 65, count), rng.random(count) < 0.7, np.zeros(count, bool), np.ones(count), np.ones(count)
        )


@dataclass(frozen=True)
class Legs:
    """Car trips without their places yet, sorted by person and time."""

    person: Ints
    slot: Ints
    """The index into `PURPOSES`, or into the diaries' trips."""
    depart_s: Floats


def plan_days(travellers: Travellers, pattern: Pattern, end_s: int, rng: np.random.Generator) -> Legs:
    """The driven legs of every day that begins before `end_s`."""
    days = []
    for midnight_s in range(0, end_s, DAY_S):
        driven, hours = _plan_day(travellers, PEAKS[pattern], rng)
        person, slot = np.nonzero(driven)
        days.append((person, slot, midnight_s + np.floor(hours[driven] * HOUR_S)))
    person, slot, depart_s = map(np.concatenate, zip(*days, strict=True))
    order = np.argsort(person, kind="stable")
    return Legs(person[order], slot[order], depart_s[order])


def _plan_day(travellers: Travellers, peaks: Peaks, rng: np.random.Generator) -> tuple[Bools, Floats]:
    """Two (people, legs) arrays: whether each leg is driven, and the hour at which it leaves."""
    age, count = travellers.age, len(travellers.age)

    def chance(probability: float | Floats) -> Bools:
        return rng.random(count) < probability

    def stay_h(typical_h: float) -> Floats:
        return SHORTEST_LEG_H + rng.gamma(2, typical_h / 2, count)

    commutes = travellers.works & chance(0.8) | travellers.studies & chance(0.75)
    on_shift = travellers.works & chance(0.16)
    early_or_late = rng.standard_normal(count)
    shift_h = rng.choice([5.2, 10.0, 13.0], count, p=[0.4, 0.3, 0.3]) + rng.normal(0, 0.6, count)
    leave_h = np.where(on_shift, shift_h, 7.6 + peaks.morning_spread_h * early_or_late)
    # Those who leave early come back only somewhat earlier.
    full_day_h = 16.7 + 0.35 * early_or_late + rng.normal(0, peaks.working_day_spread_h, count)
    part_day = chance(np.where(travellers.studies, 0.4, 0.12))
    back_h = np.select([on_shift, part_day], [leave_h + 8.3, leave_h + 3.5 + stay_h(1)], full_day_h)
    escorts = commutes & ~on_shift & (age >= 27) & (age <= 50) & chance(0.25)
    shops = commutes & chance(peaks.errand_on_the_way_home)
    home_h = back_h + shops * stay_h(0.4)

    runs_errands = ~commutes & chance(np.interp(age, [65, 90], [0.75, 0.35]))
    second_errand = runs_errands & chance(0.35)
    out_h = np.where(chance(peaks.morning_errands), rng.normal(9.7, 1.1, count), rng.normal(14.4, 1.5, count))
    onward_h = out_h + stay_h(0.8)
    return_h = onward_h + second_errand * stay_h(0.5)

    goes_out = chance(np.interp(age, [25, 80], [0.3, 0.1]))
    free_h = np.select([commutes, runs_errands], [home_h, return_h]) + 2 * SHORTEST_LEG_H
    evening_h = np.maximum(rng.normal(19.0, 0.9, count), free_h)

    legs = [
        (escorts, leave_h - SHORTEST_LEG_H / 2),
        (commutes, leave_h + escorts * SHORTEST_LEG_H / 2),
        (shops, back_h),
        (commutes, home_h),
        (runs_errands, out_h),
        (second_errand, onward_h),
        (runs_errands, return_h),
        (goes_out, evening_h),
        (goes_out, evening_h + stay_h(1.6)),
    ]
    made, hours = (np.column_stack(column) for column in zip(*legs, strict=True))
    home_by_midnight = hours[:, PURPOSES == "home"] < 24
    drives = (rng.random((count, 3)) < travellers.driving_chance[:, None]) & home_by_midnight
    return made & drives[:, TOUR_OF_LEG], hours
