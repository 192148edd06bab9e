"""How good a synthetic population is. F1 can be bought by distorting the distribution, so it goes with SRMSE."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from models.arrays import Floats, Ints
from models.population.coding import Attribute, row_numbers, shares
from models.population.refinement import SurveyTables

MOST_SHOWN = 15


def srmse(made: Ints, reference: Ints, weights: Floats | None = None, *, ways: int) -> float | None:
    """The root mean squared difference of cell shares over the mean share, pooled over all n-way tables."""
    sizes = (np.maximum(made.max(axis=0), reference.max(axis=0)) + 1).tolist()
    made, reference = np.asfortranarray(made), np.asfortranarray(reference)
    groups = combinations(range(len(sizes)), ways)
    return _pooled(shares(made, None, sizes, it) - shares(reference, weights, sizes, it) for it in groups)


def _pooled(differences: Iterable[Floats]) -> float | None:
    squares, cells, tables = np.sum([(0, 0, 0), *((float(it @ it), len(it), 1) for it in differences)], axis=0)
    return float(np.sqrt(squares / cells) * cells / tables) if tables else None


def score(made: Ints, reference: Ints, weights: Floats | None, survey: Ints | None) -> dict[str, float | None]:
    """Against a reference population. With the `survey` that was learnt, also what is new and what is copied."""
    known = reference[:0] if survey is None else survey
    numbers = row_numbers(np.concatenate((made, reference, known)))
    rows = np.split(numbers, np.cumsum([len(made), len(reference)]))
    in_made, in_reference, in_survey = (np.bincount(it, minlength=numbers.max() + 1) > 0 for it in rows)
    weight = np.ones(len(reference)) if weights is None else weights
    precision, recall = float(in_reference[rows[0]].mean()), float(np.average(in_made[rows[1]], weights=weight))
    scores = {
        "precision": precision,
        "recall": recall,
        "f1": 2 * precision * recall / (precision + recall or 1),
        "structural_zeros": 1 - precision,
        "marginal_srmse": srmse(made, reference, weights, ways=1),
        "bivariate_srmse": srmse(made, reference, weights, ways=2),
    }
    if survey is not None:
        missed = weight * ~in_survey[rows[1]]
        scores |= {
            "sampling_zeros": float((in_reference & ~in_survey)[rows[0]].mean()),
            "copies": float(in_survey[rows[0]].mean()),
            "recall_of_missed": float(np.average(in_made[rows[1]], weights=missed)) if missed.any() else None,
        }
    return scores


def against_survey(attributes: Sequence[Attribute], survey: SurveyTables, people: pd.DataFrame) -> dict[str, object]:
    """SRMSE on the tables that a model keeps of its survey, and the shares of each attribute's commonest categories."""
    sizes = [it.size for it in attributes]
    codes = np.array([it.encode(people[it.name]) for it in attributes]).T
    tables = [
        (group, np.array(asked), shares(codes, None, sizes, group))
        for group, asked in zip(survey.groups, survey.shares, strict=True)
    ]
    marginals = {}
    for it, (_, asked, made) in zip(attributes, tables[-len(attributes) :], strict=True):
        shown = np.sort(np.argsort(-asked, kind="stable")[:MOST_SHOWN])
        marginals[it.name] = {
            "categories": [_label(it.series[np.equal(it.category, code)].dropna()) for code in shown],
            "survey": asked[shown].round(4).tolist(),
            "population": made[shown].round(4).tolist(),
        }
    return {
        f"{name}_srmse_to_survey": _pooled(made - asked for group, asked, made in tables if len(group) == ways)
        for ways, name in ((1, "marginal"), (2, "bivariate"))
    } | {"marginals": marginals}


def _label(values: pd.Series) -> str:
    ends = (values.min(), values.max()) if len(values) else ("missing",)
    return "–".join(dict.fromkeys(f"{end:g}" if isinstance(end, float) else str(end) for end in ends))
