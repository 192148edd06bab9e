"""A generated stand-in for a travel survey, for when the user has none. It describes no real people.

It meets the published shares below. Everything else, such as who works or holds a licence, is our guess.
"""

import numpy as np
import pandas as pd

from models.arrays import Bools, Floats
from models.population.survey import ADULT_AGE, EMPLOYED, STUDENT

HOUSEHOLDS = 1500
# Wallonia, from Statbel: sex and age 2025, household size 2024, cars 2021.
WOMEN, UNDER_18, OVER_64 = 0.510, 0.199, 0.202
HOUSEHOLD_SIZE, HOUSEHOLDS_WITHOUT_CAR = 2.23, 0.25


def demonstration_survey(rng: np.random.Generator) -> pd.DataFrame:
    people = round(HOUSEHOLDS * HOUSEHOLD_SIZE)
    sizes = np.ones(HOUSEHOLDS, dtype=np.int64)
    sizes += rng.multivariate_hypergeometric(rng.integers(0, 7, HOUSEHOLDS), people - HOUSEHOLDS)
    household = np.repeat(np.arange(HOUSEHOLDS), sizes)
    rank = np.arange(people) - np.repeat(np.cumsum(sizes) - sizes, sizes)

    child = _choose(rng, np.select([rank == 0, rank == 1], [0, 0.03], 1), UNDER_18)
    senior = _choose(rng, np.select([child, sizes[household] <= 2], [0, 1], 0.05), OVER_64)
    age = np.select(
        [child, senior, rank >= 2],
        [
            rng.integers(0, ADULT_AGE, people),
            rng.triangular(65, 65, 100, people),
            rng.triangular(ADULT_AGE, ADULT_AGE, 35, people),
        ],
        rng.integers(21, 65, people),
    ).astype(np.int64)
    woman = _choose(rng, np.where(age >= 75, 1.4, 1), WOMEN)

    luck = rng.random(people)
    works = luck < np.interp(age, [17, 18, 27, 54, 64, 67], [0, 0.1, 0.78, 0.78, 0.25, 0]) - 0.06 * woman
    studies = (age >= 3) & (luck > np.interp(age, [17, 18, 27], [0, 0.2, 1]))
    employment = np.select(
        [works, studies, age >= 62, ~child & (rng.random(people) < 0.3)],
        [EMPLOYED, STUDENT, "retired", "unemployed"],
        "other",
    )

    workers = np.bincount(household, works)
    carless = _choose(rng, 1 / (sizes * (1 + 2 * workers)), HOUSEHOLDS_WITHOUT_CAR)
    adults = np.bincount(household, ~child).astype(np.int64)
    cars = np.where(carless, 0, 1 + rng.binomial(np.minimum(adults - 1, 2), 0.25 + 0.15 * np.minimum(workers, 2)))
    licence_chance = np.interp(age, [17, 18, 25, 70, 95], [0, 0.35, 0.93, 0.9, 0.35])
    licence = rng.random(people) < licence_chance * np.where(carless[household], 0.45, 1)
    return pd.DataFrame(
        {
            "age": age,
            "sex": np.where(woman, "female", "male"),
            "employment": employment,
            "licence": licence,
            "cars": cars[household],
            "household_size": sizes[household],
        }
    )


def _choose(rng: np.random.Generator, propensity: Floats, share: float) -> Bools:
    """Exactly this share of the entries, the more likely the higher their propensity."""
    clocks = rng.exponential(size=len(propensity)) / np.maximum(propensity, 1e-12)
    chosen = np.zeros(len(propensity), dtype=bool)
    chosen[np.argsort(clocks)[: round(share * len(propensity))]] = True
    return chosen
