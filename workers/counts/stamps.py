"""Time stamps as people write them, as local clock time."""

import re

import pandas as pd

from models.calibration.cleaning import NO_DATE
from models.errors import InputError
from workers import cells
from workers.counts.settings import CountMapping

SPREADSHEET_DAYS = (25_000, 75_000)
CLOCK = r"(\d{1,2})[:h](\d\d)(?::(\d\d))?"
DAY_AND_MONTH = r"^(\d{1,2})[/.-](\d{1,2})[/.-]\d{2,4}"
OFFSET = r"(?<=\d)\s*(Z|UTC|[+-]\d\d:?\d\d)$"


def read_stamps(texts: pd.Series, mapping: CountMapping, name: str) -> tuple[pd.Series, pd.Series]:
    """Local times, NaT where unreadable, and how many seconds each is ahead of UTC (0 if it does not say)."""
    codes, distinct = pd.factorize(texts)
    local, ahead_s = _read_distinct(pd.Series(distinct, dtype="str", name=texts.name), mapping, name)
    return local.iloc[codes].set_axis(texts.index), ahead_s.iloc[codes].set_axis(texts.index)


def _read_distinct(texts: pd.Series, mapping: CountMapping, name: str) -> tuple[pd.Series, pd.Series]:
    clock = texts.str.extract(f"^{CLOCK}$").astype(float)
    seconds = (clock[0] * 3600 + clock[1] * 60 + clock[2].fillna(0)).fillna(cells.numbers(texts))
    if seconds.notna().sum() > (~cells.is_missing(texts)).sum() / 2:
        # Spreadsheets count days from 1899. As seconds, the same numbers would be under a second apart.
        in_days = texts.name == "date" or seconds.drop_duplicates().sort_values().diff().min() < 1
        if in_days and seconds.dropna().between(*SPREADSHEET_DAYS).all():
            return pd.to_datetime(seconds, unit="D", origin="1899-12-30").dt.round("s"), pd.Series(0.0, texts.index)
        if (seconds > 1e7).any():
            raise InputError(
                f'{name}: "{texts[seconds > 1e7].iloc[0]}" is too large for seconds from midnight. Write a date.'
            )
        return NO_DATE + pd.to_timedelta(seconds, unit="s"), pd.Series(0.0, texts.index)

    at_24 = texts.str.contains(r"[ T]24:00")
    texts = texts.str.replace(r"([ T])24:00", r"\g<1>00:00", regex=True)
    has_offset = texts.str.contains(":") & texts.map(lambda text: bool(re.search(OFFSET, text)))
    written = texts.mask(has_offset, texts.map(lambda text: re.sub(OFFSET, "", text)))
    # pandas would read 2024-01-02 as 1 February too, if told that days come first.
    numeric = written.str.match(DAY_AND_MONTH)
    local = pd.to_datetime(written.mask(numeric), format="mixed", errors="coerce")
    if numeric.any():
        day_first = _day_comes_first(written[numeric], mapping, name)
        local = local.fillna(pd.to_datetime(written[numeric], format="mixed", dayfirst=day_first, errors="coerce"))
    local = local + pd.to_timedelta(at_24.astype(int), unit="D")
    if not has_offset.any():
        return local, pd.Series(0.0, texts.index)
    utc = pd.to_datetime(
        texts.where(has_offset), format="mixed", utc=True, errors="coerce", dayfirst=bool(numeric.any() and day_first)
    )
    utc = utc + pd.to_timedelta(at_24.astype(int), unit="D")
    if mapping.timezone:
        local = utc.dt.tz_convert(mapping.timezone).dt.tz_localize(None).fillna(local)
    ahead_s = (local - utc.dt.tz_localize(None)).dt.total_seconds().fillna(0)
    if not mapping.timezone and not ahead_s.any():
        raise InputError(f"{name} is stamped in UTC. Set counts.timezone to the city's, such as Europe/Brussels.")
    return local, ahead_s


def _day_comes_first(texts: pd.Series, mapping: CountMapping, name: str) -> bool:
    parts = texts.str.extract(DAY_AND_MONTH).astype(int)
    possible = {first for first, month in ((True, parts[1]), (False, parts[0])) if (month <= 12).all()}
    if mapping.day_first is not None:
        possible &= {mapping.day_first}
    if not possible:
        raise InputError(
            f"{name}: its dates do not all put day and month in the same order as counts.day_first or each other."
        )
    if len(possible) == 2 and (unlike := texts[parts[0] != parts[1]]).size:
        raise InputError(f'{name}: "{unlike.iloc[0]}" could have the day or the month first. Set counts.day_first.')
    return True in possible
