"""Any file of counts as one list of records."""

import re
from pathlib import Path

import pandas as pd

from models.calibration.cleaning import NO_DATE
from models.errors import InputError
from models.settings import HOUR_S, column_name
from workers import cells
from workers.counts.settings import CountMapping
from workers.counts.stamps import CLOCK, read_stamps
from workers.sumo import xml_files
from workers.sumo.configuration import seconds
from workers.table_file import read_table, require_columns

DETECTOR_COLUMNS = ("detector", "time", "qpkw")
TIME_COLUMN = re.compile(f"({CLOCK})(?:[_–]+({CLOCK}))?")


def read_counts(path: Path, mapping: CountMapping) -> pd.DataFrame:
    """Columns sensor_id, start (local time), duration_s, count, and `fault`: why a record is useless, or empty."""
    texts = _edge_data(path) if xml_files.looks_like_xml(path) else _table(path, mapping)
    if texts.empty:
        raise InputError(f"{path.name} holds no counts.")
    start, ahead_s = read_stamps(texts["begin"], mapping, path.name)
    if "end" in texts:
        end, end_ahead_s = read_stamps(texts["end"], mapping, path.name)
        duration_s = (end - start).dt.total_seconds() - (end_ahead_s - ahead_s)
        # A period that ends at 00:00 ends on the next day.
        duration_s = duration_s.mask((duration_s < 0) & (end == end.dt.normalize()), duration_s + 24 * HOUR_S)
    if "date" in texts and (start.dropna().dt.year == NO_DATE.year).all():
        start = read_stamps(texts["date"], mapping, path.name)[0].dt.normalize() + (start - NO_DATE)
    if "end" not in texts:
        duration_s = pd.Series(
            float(mapping.duration or _usual_step_s(texts["sensor_id"], start, path.name)), start.index
        )
        if mapping.stamp == "end":
            start = start - pd.to_timedelta(duration_s, unit="s")

    numbers = texts.filter(like="count")
    count = numbers.apply(cells.numbers, are_counts=True).sum(axis=1, skipna=False)
    if mapping.unit == "per_hour":
        count = count * duration_s / HOUR_S
    faults = [
        (texts["sensor_id"] == "", "no sensor"),
        (start.isna() | ~(duration_s > 0), "unreadable time"),
        (numbers.apply(cells.is_missing).any(axis=1), "no count"),
        (~count.abs().lt(float("inf")), "unreadable count"),
        (count < 0, "negative count"),
    ]
    fault = pd.Series("", texts.index, dtype="str").case_when(faults)
    if (fault != "").all() or fault.str.startswith("unreadable").mean() > 0.1:
        row = int(fault.str.startswith("unreadable").argmax())
        example = ", ".join(f'{str(name).rstrip("0123456789")} "{text}"' for name, text in texts.iloc[row].items())
        raise InputError(
            f"{path.name}: too many records cannot be read, such as one with {example} ({fault.iloc[row]}). "
            "Check counts.columns, and write numbers without thousands separators."
        )
    columns = {"sensor_id": texts["sensor_id"], "start": start, "duration_s": duration_s, "count": count}
    return pd.DataFrame(columns | {"fault": fault})


def _usual_step_s(sensor_ids: pd.Series, start: pd.Series, name: str) -> float:
    steps_s = start.sort_values().groupby(sensor_ids).diff().dt.total_seconds()
    if not (steps_s > 0).any():
        raise InputError(
            f"{name} has one time for each sensor, so the length of its period is unknown. Set counts.duration."
        )
    return float(steps_s[steps_s > 0].mode().iloc[0])


def _edge_data(path: Path) -> pd.DataFrame:
    rows = [
        (edge.get("id", ""), str(seconds(interval.get("begin", ""))), str(seconds(interval.get("end", ""))))
        + (
            (edge.get("count", ""), "0")
            if "count" in edge.attrib
            else (edge.get("entered", ""), edge.get("departed", "0"))
        )
        for interval in xml_files.elements(path, "interval")
        for edge in interval.iterchildren("edge")
    ]
    return pd.DataFrame(rows, columns=["sensor_id", "begin", "end", "count0", "count1"], dtype="str")


def _table(path: Path, mapping: CountMapping) -> pd.DataFrame:
    """The cells that matter, as text: sensor_id, begin, count0 and so on, and date and end if there are any."""
    declared = mapping.columns
    names = {role: column_name(getattr(declared, role)) for role in ("sensor_id", "date", "begin", "end")}
    counts = {f"count{index}": column_name(name) for index, name in enumerate(declared.count)}
    table = read_table(path, [*names.values(), *counts.values(), *DETECTOR_COLUMNS])
    if set(DETECTOR_COLUMNS) <= set(table):
        minutes = cells.numbers(table["time"])
        columns = {
            "sensor_id": table["detector"],
            "begin": (minutes * 60).astype("str").fillna(""),
            "count0": table["qpkw"],
        }
        return pd.DataFrame(columns | {"count1": table["qlkw"].replace("", "0") if "qlkw" in table else "0"})
    require_columns(path, table, [names[role] for role in names if getattr(declared, role) != role])
    present = {name: role for role, name in names.items() if name in table}
    if mapping.layout == "long":
        require_columns(path, table, [names["sensor_id"], names["begin"], *counts.values()])
        return pd.DataFrame(
            {role: table[name] for role, name in (names | counts).items() if name in table}
        ).reset_index(drop=True)

    times = {name: found for name in map(str, table) if (found := TIME_COLUMN.fullmatch(name))}
    require_columns(path, table, [names["sensor_id" if times else "begin"]])
    values = list(times) or [str(name) for name in table if name not in present]
    melted = table.melt(list(present), values, var_name="header ", value_name="count0").rename(columns=present)
    headers = melted.pop("header ")
    if not times:
        return melted.assign(sensor_id=headers.map(table.attrs["headers"]))
    melted["begin"] = headers.map({name: found[1] for name, found in times.items()})
    if all(found[5] for found in times.values()):
        melted["end"] = headers.map({name: found[5] for name, found in times.items()})
    return melted
