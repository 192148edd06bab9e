"""From a `sweep` to its variants: every combination of its values, each with a name."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import product
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel

from models.errors import InputError
from orchestrator.loading.entries import SWEEP, Entries, choices_of, merge, under

BASE = "base"
MAX_VARIANTS = 1000
LONGEST_NAME = 150
Values = dict[str, Any]
"""By dotted key."""


def expand(entries: Entries) -> Iterator[tuple[Values, Entries]]:
    """Each variant's swept values as written, and all its entries. The last key varies fastest."""
    swept = {key: entry for key, entry in entries.items() if under(key, SWEEP)}
    problems = []
    for key, entry in swept.items():
        place = f"{entry.where}: {'.'.join(key)}"
        if key == SWEEP:
            problems.append(f"{place}: should give keys with lists, such as {{demand.vehicles: [50000, 100000]}}.")
        elif key[1] in ("name", "extends", "sweep"):
            problems.append(f"{place}: cannot be swept.")
        elif not isinstance(entry.value, list) or not entry.value:
            problems.append(f"{place}: should be a list of the values to try.")
        elif len(set(map(str, entry.value))) < len(entry.value):
            problems.append(f"{place}: has the same value twice.")
    if problems:
        raise InputError(*problems)
    if (count := math.prod(len(entry.value) for entry in swept.values())) > MAX_VARIANTS:
        raise InputError(f"{entry.where}: sweep: gives {count:,} variants; the limit is {MAX_VARIANTS:,}.")
    fixed = {key: entry for key, entry in entries.items() if key not in swept}
    names = [".".join(key[1:]) for key in swept]
    for combination in product(*(zip(it.value, choices_of(key, it), strict=True) for key, it in swept.items())):
        # As one layer, so that two swept keys that exclude each other are reported.
        chosen = {key: entry for _, choice in combination for key, entry in choice.items()}
        yield dict(zip(names, (value for value, _ in combination), strict=True)), merge([fixed, chosen])


def typed(values: Values, settings: BaseModel) -> Values:
    """The values as the settings took them. Whole sections and defaults stay as they were written."""
    dumped = settings.model_dump(mode="json")

    def taken(key: str, written: Any) -> Any:
        found = reduce(lambda section, name: section.get(name, {}), key.split("."), dumped)
        return written if written is None or isinstance(written, dict) or found == {} else found

    return {key: taken(key, written) for key, written in values.items()}


def names_of(variants: Sequence[Values]) -> list[str]:
    """Such as `vehicles-50000_pattern-balanced`: distinct, and safe as a folder in SUMO's lists of files."""
    endings = Counter(key.rpartition(".")[2] for key in {key for values in variants for key in values})
    labels = {key: end if endings[end := key.rpartition(".")[2]] == 1 else key for it in variants for key in it}
    names = ["_".join(f"{labels[key]}-{_word(value)}" for key, value in it.items()) or BASE for it in variants]
    names = [re.sub(r"[^\w.-]+", "-", name).encode()[:LONGEST_NAME].decode(errors="ignore") for name in names]
    distinct = len({name.lower() for name in names}) == len(names)
    return names if distinct else [f"{number}_{name}" for number, name in enumerate(names, 1)]


def _word(value: Any) -> str:
    if isinstance(value, dict | list):
        return "-".join(map(_word, value.values() if isinstance(value, dict) else value))
    return "default" if value is None else f"{value:g}" if isinstance(value, float) else PurePath(str(value)).name
