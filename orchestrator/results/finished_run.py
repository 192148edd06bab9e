"""Opening a run's folder, of this format or an earlier one."""

import json
import re
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from models.errors import InputError, did_you_mean
from orchestrator.client.desk import HomeDesk
from orchestrator.loading.sweep import BASE
from orchestrator.queue import database
from orchestrator.queue.history import History, UnknownRunError
from orchestrator.results.publishing import SUMMARY
from orchestrator.results.summary import FORMAT_VERSION, SHARED, Summary, of_variants, over_replications


class FinishedRun:
    def __init__(self, named: str, home: Path) -> None:
        """`named` is a folder, or a run of the home. `:VARIANT` after it picks one variant."""
        place, _, wanted = named.rpartition(":")
        if not place or Path(named).exists():
            place, wanted = named, ""
        self.folder = _find(place, home)
        self.summary = _read_summary(self.folder)
        self.variants: list[Summary] = [it for it in self.summary["variants"] if wanted in ("", it["name"])]
        if not self.variants:
            names = [it["name"] for it in self.summary["variants"]]
            advice = did_you_mean(wanted, names) or f" It has {', '.join(names[:10])}."
            raise InputError(f'{self.folder} has no variant "{wanted}".{advice}')

    def simulations(self, variant: Summary) -> list[Summary]:
        return [it for it in self.summary["simulations"] if it["variant"] == variant["name"]]

    def has(self, name: str | Path) -> bool:
        return str(name) in self.summary["files"]

    def file(self, name: str | Path) -> Path:
        """One of the run's files, as the run left it."""
        path = self.folder / name
        if not path.is_file() or path.stat().st_size != self.summary["files"].get(str(name), path.stat().st_size):
            raise InputError(f"{path} is missing or has been changed. Submit the scenario again for a whole run.")
        return path

    def table(self, name: str, variant: Summary, columns: list[str] | None = None) -> pa.Table:
        path = self.file(f"{name}.parquet")
        try:
            return pq.read_table(path, columns=columns, filters=[("variant", "=", variant["name"])], partitioning=None)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} is damaged: {error}") from None


Side = tuple[FinishedRun, Summary]
"""A run, and one of its variants."""


def _find(place: str, home: Path) -> Path:
    if not Path(place).exists() and (home / database.FILE).exists():
        with suppress(UnknownRunError):
            desk = HomeDesk(History(home))
            return desk.results(desk.get(place), None)
    return home / "runs" / place if not Path(place).exists() and (home / "runs" / place).exists() else Path(place)


def _read_summary(folder: Path) -> Summary:
    if not (folder / SUMMARY).is_file():
        raise InputError(
            f"{folder} is not a run's folder: {'it has no ' + SUMMARY if folder.exists() else 'it does not exist'}."
        )
    try:
        summary: Summary = json.loads((folder / SUMMARY).read_bytes())
        if summary["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a later release, in format {summary['format_version']}.")
        if summary["format_version"] == 1:
            summary = _from_version_1(summary)
        if not all(re.fullmatch(r"\w[\w.-]*", it["name"]) for it in summary["variants"]):
            raise ValueError("a variant's name")
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / SUMMARY} is damaged, or is not a run's summary: {error}") from None
    return summary


def _from_version_1(summary: Summary) -> Summary:
    """It had one variant, whose entries were the run's own."""
    summary |= {"trade_off": [], "over_replications": over_replications(summary["simulations"])}
    variant = {"name": BASE, "values": {}} | {key: summary[key] for key in ("status", "notices", "scenario", *SHARED)}
    return summary | of_variants([variant])
