"""Synthetic people as a file of their own, and how they compare with a reference."""

from pathlib import Path

import numpy as np
import pandas as pd

from models.errors import InputError
from models.population import controls, scores
from models.population.coding import categories, usual_cuts
from models.population.settings import DrawSettings, SurveyLayout
from workers.file_tree import require_file
from workers.people.survey_file import attributes_of, split_off_weights
from workers.people.totals_file import read_totals
from workers.table_file import read_table, require_columns
from workers.text import for_spreadsheet


def draw_people(model_file: Path, settings: DrawSettings, seed: int) -> pd.DataFrame:
    """Under the survey's own column names, with `attrs["notices"]`."""
    from models.population.model import PopulationModel  # Only drawing waits for torch to load.

    model, rng, notices = PopulationModel.load(model_file), np.random.default_rng(seed), ["These people are synthetic."]
    if settings.totals.file:
        require_file(settings.totals.file, "totals.file")
        totals = read_totals(settings.totals.file, settings.totals)
        size = totals.size(settings.size)
        pool = model.sample(controls.pool_size(size), rng, refined=settings.refine)
        chosen, cell, unmet = controls.choose(pool, totals, size, rng)
        people, notices = pool.take(chosen).reset_index(drop=True), notices + unmet
        if totals.zone is not None:
            people["home_zone"] = totals.zone.to_numpy()[cell]
    else:
        assert settings.size
        people = model.sample(settings.size, rng, refined=settings.refine)
    people = people.rename(columns={it.name: it.header for it in model.description.attributes})
    people.attrs["notices"] = notices
    return people


def write_people(people: pd.DataFrame, path: Path) -> None:
    """As Parquet, or as CSV in which nothing looks like a formula to a spreadsheet."""
    if path.suffix.lower() == ".parquet":
        people.to_parquet(path, index=False)
        return

    def as_text(values: pd.Series) -> pd.Series:
        if not pd.api.types.is_string_dtype(values):
            return values
        return values.map({word: for_spreadsheet(word) for word in values.dropna().unique()})

    people.apply(as_text).rename(columns=for_spreadsheet).to_csv(path, index=False)


def evaluate(synthetic: Path, reference: Path, survey: Path | None, layout: SurveyLayout) -> dict[str, object]:
    """On the reference's attributes. Numbers with many values are compared by the reference's bands."""
    asked, weights = split_off_weights(reference, read_table(reference, ["weight"]), layout)
    tables = [asked]
    for path in filter(None, (synthetic, survey)):
        table = read_table(path, list(asked.columns))
        require_columns(path, table, list(asked.columns))
        tables.append(table[list(asked.columns)])
    if empty := [
        it.name for it, rows in zip((reference, synthetic, survey), tables, strict=False) if it and rows.empty
    ]:
        raise InputError(f"{empty[0]} has no people.")
    together = attributes_of(pd.concat(tables, ignore_index=True))
    columns = [categories(values, usual_cuts(values[: len(asked)])) for _, values in together.items()]
    true, made, learnt = np.split(np.column_stack(columns), np.cumsum([len(asked), len(tables[1])]))
    sizes = {"people": len(made), "reference_people": len(true), "attributes": len(columns)}
    return {**sizes, **scores.score(made, true, weights, learnt if survey else None)}
