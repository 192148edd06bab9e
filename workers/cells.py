"""What the texts in a user's table mean."""

from collections.abc import Sequence

import pandas as pd

from models.errors import InputError, did_you_mean
from models.words import MISSING

ROWS_SHOWN = 3
AMBIGUOUS = r"-?[1-9]\d{0,2}[.,]\d{3}"
GROUP_SPACE = "[ \u00a0\u202f']"


class Problems(list[str]):
    """All that is wrong with one file, to be reported at once."""

    def __init__(self, file_name: str) -> None:
        self._file_name = file_name

    def check(self, texts: pd.Series, wrong: pd.Series, expected: str, choices: Sequence[str] = ()) -> None:
        self.extend(
            f'{self._file_name}, row {row}: {texts.name} is "{text}", but should be {expected}.'
            + did_you_mean(text, choices)
            for row, text in texts[wrong].head(ROWS_SHOWN).items()
        )
        if wrong.sum() > ROWS_SHOWN:
            self.append(f"{self._file_name}: {wrong.sum() - ROWS_SHOWN:,} more rows have a wrong {texts.name}.")

    def raise_any(self) -> None:
        if self:
            raise InputError(*self)


def is_missing(texts: pd.Series) -> pd.Series:
    return texts.str.casefold().isin(MISSING)


def numbers(texts: pd.Series, *, are_counts: bool = False) -> pd.Series:
    """NaN for what is no number. `1,234` and `1.234` are none unless the column shows what the mark means."""
    spaced = texts.str.fullmatch(f"-?\\d{{1,3}}({GROUP_SPACE}\\d{{3}})+([.,]\\d+)?")
    texts = texts.mask(spaced, texts.str.replace(GROUP_SPACE, "", regex=True))
    ambiguous = texts.str.fullmatch(AMBIGUOUS)
    telling = texts[~ambiguous]
    if telling.str.fullmatch(r"-?[\d.]*,\d+|-?\d{1,3}(\.\d{3}){2,}").any():
        grouped = texts.str.fullmatch(r"-?\d{1,3}(\.\d{3})+(,\d+)?")
        texts = texts.mask(grouped, texts.str.replace(".", "")).str.replace(",", ".")
    elif telling.str.fullmatch(r"-?[\d,]*\.\d+|-?\d{1,3}(,\d{3}){2,}").any():
        texts = texts.mask(texts.str.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d+)?"), texts.str.replace(",", ""))
    elif are_counts or telling.str.fullmatch(r"-?\d{3}").any():
        # As a count, or beside 850, 1.234 may well be over a thousand.
        texts = texts.mask(ambiguous, "")
    return pd.to_numeric(texts, errors="coerce")


def one_spelling(texts: pd.Series) -> pd.Series:
    """Texts that differ only in letter case all get the most common spelling."""
    by_use = texts.value_counts().index[::-1]
    return texts.str.casefold().map(dict(zip(by_use.str.casefold(), by_use, strict=True))).astype("str")
