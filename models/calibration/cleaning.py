"""From records of counts to one count for each sensor and interval. What is missing or wrong stays missing."""

from datetime import date

import numpy as np
import pandas as pd

from models.arrays import Floats, ranges
from models.errors import InputError
from models.settings import DAY_S, HOUR_S

NO_DATE = pd.Timestamp("1900-01-01")
"""The day of records that name none."""
LEAST_COVERAGE = 0.75
"""An interval with a smaller share of it counted is missing; one with more is scaled up."""
DEAD_AFTER_S = 6 * HOUR_S
STUCK_AFTER_RECORDS = 12
DAYS_FOR_A_NORM = 5
SPIKE_FACTOR = 4
NEVER_ZERO_FROM = 25


def find_faults(records: pd.DataFrame, most_per_hour: pd.Series, timezone: str | None) -> pd.Series:
    """Each record's fault, or an empty text. `most_per_hour` is by sensor, and lacks those not on the network."""
    fault = records["fault"].copy()

    def mark(wrong: pd.Series, reason: str) -> pd.DataFrame:
        """Returns the records that are still good."""
        fault[wrong.index[wrong & (fault[wrong.index] == "")]] = reason
        return records[fault == ""]

    good = mark(~records["sensor_id"].isin(most_per_hour.index), "sensor not in use")
    # The hour that a clock change repeats rightly has two records.
    repeated_hour = pd.Series(False, good.index)
    if timezone:
        repeated_hour = good["start"].dt.tz_localize(timezone, ambiguous="NaT", nonexistent="shift_forward").isna()
        skipped = good["start"].dt.tz_localize(timezone, ambiguous=np.ones(len(good), bool), nonexistent="NaT").isna()
        good = mark(skipped, "time skipped by a clock change")
    good = mark(good.duplicated(["sensor_id", "start", "count"]), "duplicate")
    good = mark(
        good.duplicated(["sensor_id", "start"], keep=False) & ~repeated_hour[good.index], "conflicting duplicate"
    )

    most = good["sensor_id"].map(most_per_hour) * good["duration_s"] / HOUR_S
    good = mark(good["count"] > most + 3 * np.sqrt(most), "more than the road can carry")
    days = good.groupby(["sensor_id", good["start"].dt.normalize()])
    highest, long_enough = days["count"].transform("max"), days["duration_s"].transform("sum") >= DEAD_AFTER_S
    mark((highest == 0) & long_enough, "dead sensor")
    constant = (highest == days["count"].transform("min")) & (days["count"].transform("size") >= STUCK_AFTER_RECORDS)
    good = mark(constant & long_enough & (highest > NEVER_ZERO_FROM), "stuck sensor")

    start = good["start"].dt
    alike = good.groupby(["sensor_id", start.hour, start.minute, start.day_of_week // 5])["count"]
    norm = alike.transform("median").where(alike.transform("size") >= DAYS_FOR_A_NORM)
    floor = 200 * good["duration_s"] / HOUR_S + 10
    mark(good["count"] > SPIKE_FACTOR * norm + floor, "far above other days")
    mark((good["count"] == 0) & (norm >= NEVER_ZERO_FROM), "zero unlike other days")
    return fault


def choose_days(records: pd.DataFrame, day: date | str | None, name: str) -> pd.DataFrame:
    """The records with `day` and with `begin_s`, the seconds from that day's midnight."""
    midnight = records["start"].dt.normalize()
    days = midnight.dropna().drop_duplicates().sort_values()
    span = f"{days.iloc[0]:%Y-%m-%d} to {days.iloc[-1]:%Y-%m-%d}"
    if days.iloc[0].year <= NO_DATE.year:
        if day is not None:
            raise InputError(f"counts.day is set, but {name} has no dates. Check counts.columns.date.")
        midnight[:] = NO_DATE
    elif day == "weekday":
        midnight = midnight.where(midnight.dt.day_of_week < 5)
        if midnight.isna().all():
            raise InputError(f"counts.day: {name} has no counts on a weekday, only {span}.")
    elif day is not None:
        if pd.Timestamp(day) not in set(days):
            raise InputError(f"counts.day: {name} has no counts on {day}, only {span}.")
        midnight[:] = pd.Timestamp(day)
    elif (records["start"].max() - records["start"].min()).total_seconds() > DAY_S:
        raise InputError(f"{name} has counts from {span}. Set counts.day to one of them, or to weekday.")
    else:
        midnight[:] = midnight.mode().iloc[0]
    return records.assign(day=midnight, begin_s=(records["start"] - midnight).dt.total_seconds())


def resample(records: pd.DataFrame, sensor_ids: pd.Index, bounds_s: Floats) -> Floats:
    """(sensors, intervals), NaN where missing. A record is spread evenly over its period; days give their median."""
    begin_s = records["begin_s"].to_numpy()
    end_s = begin_s + records["duration_s"].to_numpy()
    first = np.maximum(np.searchsorted(bounds_s, begin_s, side="right") - 1, 0)
    stop = np.maximum(np.minimum(np.searchsorted(bounds_s, end_s), len(bounds_s) - 1), first)
    record, interval = np.repeat(np.arange(len(records)), stop - first), ranges(first, stop)
    overlap_s = np.minimum(end_s[record], bounds_s[interval + 1]) - np.maximum(begin_s[record], bounds_s[interval])
    pieces = records.iloc[record].assign(interval=interval, overlap_s=overlap_s)
    pieces["count"] *= overlap_s / pieces["duration_s"]
    sums = pieces.groupby(["sensor_id", "interval", "day"])[["count", "overlap_s"]].sum()
    coverage = sums["overlap_s"] / np.diff(bounds_s)[sums.index.get_level_values("interval").to_numpy(int)]
    typical = (sums["count"] / coverage)[coverage >= LEAST_COVERAGE].groupby(["sensor_id", "interval"]).median()
    every = pd.MultiIndex.from_product([sensor_ids, range(len(bounds_s) - 1)])
    return np.asarray(typical.reindex(every), dtype=float).reshape(len(sensor_ids), len(bounds_s) - 1)
