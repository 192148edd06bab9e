"""What the texts in a user's table mean."""

import pandas as pd

MISSING = ("", "na", "n/a", "nan", "null", "none", "#n/a", "-", "--")
AMBIGUOUS = r"-?[1-9]\d{0,2}[.,]\d{3}"
GROUP_SPACE = "[ \u00a0\u202f']"


def is_missing(texts: pd.Series) -> pd.Series:
    return texts.str.casefold().isin(MISSING)


def numbers(texts: pd.Series) -> pd.Series:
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
    elif telling.str.fullmatch(r"-?\d{3}").any():
        # Beside 850, 1.234 may well be over a thousand.
        texts = texts.mask(ambiguous, "")
    return pd.to_numeric(texts, errors="coerce")


def one_spelling(texts: pd.Series) -> pd.Series:
    """Texts that differ only in letter case all get the most common spelling."""
    by_use = texts.value_counts().index[::-1]
    return texts.str.casefold().map(dict(zip(by_use.str.casefold(), by_use, strict=True))).astype("str")
