"""Reading control totals: people by attributes and perhaps by zone, long or wide."""

from pathlib import Path

import numpy as np
import pandas as pd

from models.errors import InputError
from models.population.controls import Totals
from models.population.settings import TotalsLayout
from models.settings import column_name
from workers import cells
from workers.table_file import read_table

COUNTS = ("count", "people", "population", "total")
MAX_CELLS = 2_000_000


def read_totals(path: Path, layout: TotalsLayout) -> Totals:
    table = read_table(path, [*COUNTS, *layout.counts, *layout.rename, "zone", "age", "sex"])
    table = table.rename(columns={own: column_name(meant) for own, meant in layout.rename.items()})
    wide = [name for name in layout.counts if name in table]
    if not (counts := wide or [name for name in COUNTS if name in table][:1]):
        raise InputError(
            f'{path.name} has no column "count". If it has one for each value of an attribute, '
            "name them in population.totals.counts, and the attribute in population.totals.across."
        )
    if len(table) * len(counts) > MAX_CELLS:
        raise InputError(f"{path.name} has more than the limit of {MAX_CELLS:,} totals.")
    problems, people = cells.Problems(path.name), []
    for name in counts:
        people.append(cells.numbers(table[name], are_counts=True))
        problems.check(table[name], ~people[-1].between(0, 1e12), "a number from 0, without thousands separators")
    keys = table.drop(columns=[*counts, *COUNTS], errors="ignore")
    for name in keys.columns:
        problems.check(table[name], table[name] == "", "filled in")
        if name != "zone":
            words = {word: layout.rename.get(column_name(word), word).casefold() for word in keys[name].unique()}
            keys[name] = keys[name].map(words)
    if len(repeated := keys.index[keys.duplicated()] if len(keys.columns) else keys.index[1:]):
        problems.append(f"{path.name}, row {repeated[0]}: these people are already counted in an earlier row.")
    if not problems and not np.sum(people):
        problems.append(f"{path.name} counts nobody.")
    problems.raise_any()
    if wide:
        keys = pd.concat([keys.assign(**{layout.across: layout.counts[name]}) for name in wide], ignore_index=True)
    attributes = keys.drop(columns="zone", errors="ignore")
    return Totals(path.name, attributes, np.concatenate(people).astype(float), keys.get("zone"))
