"""Numbers and ranges as surveys and censuses write them: 7, 25-34 years, [35,40), under 5, 85+, 0 (no vehicles)."""

import math
import re

import numpy as np
import pandas as pd

from models.arrays import Bools
from models.errors import InputError, did_you_mean

Span = tuple[float, float]
"""From the first up to, but not including, the second."""
NUMBER = r"(\d+(?:\.\d+)?)"


def span_of(value: object) -> Span | None:
    """Ranges count whole numbers, so 25-34 ends where 35 begins."""
    text = str(value).strip().casefold()
    if found := re.fullmatch(rf"\[{NUMBER}, ?{NUMBER}\)", text):
        return float(found[1]), float(found[2])
    if found := re.fullmatch(rf"{NUMBER} ?(?:-|–|to) ?{NUMBER}(?: \D*)?", text):
        return float(found[1]), math.floor(float(found[2])) + 1
    if found := re.fullmatch(rf"(?:under|less than|<) ?{NUMBER}(?: \D*)?", text):
        return -math.inf, float(found[1])
    if found := re.fullmatch(rf"{NUMBER} ?(?:\+\D*|\D*\b(?:over|more|older)\b\D*)", text):
        return float(found[1]), math.inf
    if found := re.fullmatch(rf"(-?{NUMBER})(?: \D*)?", text):
        return float(found[1]), math.nextafter(float(found[1]), math.inf)
    return None


def matching(values: pd.Series, wanted: str, where: str, *, must_exist: bool = True) -> Bools:
    """Which values are this word, in any letter case, or lie within this range."""
    codes, distinct = pd.factorize(values)
    words, asked = [str(it).casefold() for it in distinct], span_of(wanted)
    word = wanted.strip().casefold()
    if pd.api.types.is_bool_dtype(values):
        word = {"yes": "true", "no": "false"}.get(word, word)
    found = [it == word for it in words]
    if asked and not any(found):
        spans = [span_of(it) for it in words]
        found = [bool(it and max(it[0], 0) >= asked[0] and it[1] <= asked[1]) for it in spans]
        for value, span, inside in zip(distinct, spans, found, strict=True):
            if span and not inside and span[0] < asked[1] and asked[0] < span[1]:
                raise InputError(f'{where}: "{wanted}" takes in only a part of the {values.name} "{value}".')
    if must_exist and not any(found):
        advice = did_you_mean(wanted, map(str, distinct)) or f" There are: {', '.join(map(str, distinct[:12]))}."
        raise InputError(f'{where}: nobody has the {values.name} "{wanted}".{advice}')
    matches: Bools = np.append(found, False).astype(bool)[codes]
    return matches
