"""Collecting Brussels Mobility's counts, which its API gives only live."""

import csv
import os
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import requests
from filelock import FileLock, Timeout

from models.errors import InputError, RunError
from workers import web
from workers.text import for_spreadsheet

URL = "https://data.mobility.brussels/traffic/api/counts/"
ZONE = ZoneInfo("Europe/Brussels")
COUNT_COLUMNS = ["sensor_id", "begin", "end", "count"]
SENSOR_COLUMNS = ["sensor_id", "lon", "lat", "bearing"]
OUTAGE = (requests.RequestException, KeyError, TypeError, AttributeError, ValueError)
"""A reply that does not come, or is not what it should be."""


def collect(
    counts: Path, sensors: Path, *, url: str, every_s: float, polls: int | None, say: Callable[[str], None]
) -> None:
    """Append new counts until interrupted, or for `polls` polls. An outage leaves a gap and nothing worse."""
    counts.parent.mkdir(parents=True, exist_ok=True)
    try:
        with (
            FileLock(counts.with_name(f".{counts.name}.lock"), timeout=0),
            web.session(retries=2, backoff_s=1) as client,
        ):

            def ask(**query: str) -> Any:
                reply = client.get(url, params=query, timeout=20)
                reply.raise_for_status()
                return reply.json()

            latest = {row[0]: datetime.fromisoformat(row[1]) for row in _reopen(counts, COUNT_COLUMNS)}
            described = {row[0] for row in _reopen(sensors, SENSOR_COLUMNS)}
            answered, started = False, time.monotonic()
            for poll in count() if polls is None else range(polls):
                time.sleep((started - time.monotonic()) % every_s if poll else 0)
                try:
                    live = {for_spreadsheet(name): it for name, it in ask(request="live", interval="1")["data"].items()}
                    rows = sorted(
                        it for it in _counts(live, datetime.now(UTC)) if it[0] not in latest or it[1] > latest[it[0]]
                    )
                    _append(
                        counts,
                        [(name, begin.isoformat(), end.isoformat(), number) for name, begin, end, number in rows],
                    )
                    latest |= {row[0]: row[1] for row in rows}
                    answered = True
                    say(f"{len(rows)} new counts from {len(live)} sensors")
                    if not described.issuperset(live):
                        _append(sensors, [it for it in _sensors(ask(request="devices")) if it[0] not in described])
                        described = {row[0] for row in _reopen(sensors, SENSOR_COLUMNS)} | set(live)
                except OUTAGE as error:
                    say(f"No usable reply from {url}: {error!r}")
    except Timeout:
        raise InputError(f"Another collector is already writing {counts}.") from None
    if not answered:
        raise RunError(f"{url} never gave a usable reply.")


def _counts(live: dict[str, Any], now: datetime) -> Iterator[tuple[str, datetime, datetime, float]]:
    """Dead sensors give null counts and `-` for times."""
    for name, sensor in live.items():
        result = sensor["results"].get("1m") or {}
        for period in [result] if "count" in result else result.values():
            if isinstance(period.get("count"), int | float) and period["count"] >= 0 and period["start_time"] != "-":
                begin = local_time(period["start_time"], now)
                yield name, begin, _with_offset(begin + timedelta(minutes=1)), period["count"]


def local_time(text: str, now: datetime) -> datetime:
    """The API gives no offset. In the hour that comes twice in autumn, the reading nearer to now is meant."""
    clock = datetime.strptime(text, "%Y/%m/%d %H:%M")
    readings = [clock.replace(tzinfo=ZONE, fold=fold).astimezone(UTC) for fold in (0, 1)]
    return _with_offset(min(readings, key=lambda reading: abs(reading - now)))


def _with_offset(moment: datetime) -> datetime:
    """With a fixed offset, since Python compares two times in one zone by the clock alone."""
    return datetime.fromisoformat(moment.astimezone(ZONE).isoformat())


def _sensors(devices: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    for feature in devices["features"]:
        properties, place = feature["properties"], (feature["geometry"] or {}).get("coordinates") or ("", "")
        # A device's orientation faces the traffic.
        bearing = "" if properties["orientation"] is None else (properties["orientation"] + 180) % 360
        yield *(for_spreadsheet(str(it)) for it in (properties["traverse_name"], *place[:2])), bearing


def _reopen(path: Path, columns: list[str]) -> Iterator[list[str]]:
    """The rows so far. A last row that a crash cut short is removed."""
    path.touch()
    with path.open("r+b") as file:
        header = file.readline()
        if header and header.decode(errors="replace").strip().split(",") != columns:
            raise InputError(f"{path} was not written by this command. Choose another file.")
        for line in file:
            if not line.endswith(b"\n"):
                file.truncate(file.tell() - len(line))
            elif line.strip():
                yield next(csv.reader([line.decode()]))
    if not header:
        _append(path, [tuple(columns)])


def _append(path: Path, rows: list[tuple[Any, ...]]) -> None:
    with path.open("a", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
        file.flush()
        os.fsync(file.fileno())
