"""Bounding the cache and the logs. A run's folder needs neither, and what an unfinished run needs is spared."""

import shutil
import time
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from models.settings import DAY_S, HOUR_S
from orchestrator.cache.store import MANIFEST, Store, file_sizes
from orchestrator.machine import Machine
from orchestrator.queue import presence
from orchestrator.queue.history import IS_ACTIVE, History

IN_FLIGHT_S = HOUR_S
"""Anything younger may belong to a submission or a transfer that is not recorded yet."""
CHECKPOINT_DAYS = 7
CACHE_SHARE = 0.5
"""The most that the cache keeps of the room that it and the disk's free space make together."""


@dataclass(frozen=True)
class Collected:
    removed: int
    freed_bytes: int
    cache_bytes: int


def cache_lock(home: Path) -> FileLock:
    """Held while a run says what it needs, and while artifacts are chosen and taken away."""
    return FileLock(home / "cache.lock")


def collect(machine: Machine, history: History) -> Collected:
    home, store = machine.home, Store(machine.home / "store")
    history.end_abandoned()
    active = {run.id for run in history.where(IS_ACTIVE)}
    _remove(it for it in _older(home / "logs", machine.log_days * DAY_S) if it.stem not in active)
    _remove(it for it in _older(home / "inputs/runs", IN_FLIGHT_S) if it.name not in active)
    _remove(it for it in _older(home / "inputs/contents", IN_FLIGHT_S) if it.stat().st_nlink == 1)
    _remove(it for it in _older(home / "locks", IN_FLIGHT_S) if it.suffix and not presence.is_held(it))
    _remove(_older(home / "comparisons", machine.log_days * DAY_S))
    _remove(_older(home / "checkpoints", CHECKPOINT_DAYS * DAY_S))
    with cache_lock(home):
        return trim(store, machine.cache_gb, history.needed_keys())


def trim(store: Store, limit_gb: float, needed: Container[str], *, spare_s: float = 0) -> Collected:
    """Remove the artifacts that were used longest ago until the rest fit, but none used in the last `spare_s`."""
    for path in _older(store.root / "drafts", IN_FLIGHT_S):
        key, is_checkpoint = path.name.partition(".")[0], path.suffix == ".checkpoints"
        in_use = key in needed or presence.is_held(path.with_name(f"{key}.lock"))
        if not in_use and not (is_checkpoint and _age_s(path) < CHECKPOINT_DAYS * DAY_S):
            _remove([path])
    sizes = {it: _size(it) for it in store.root.glob("*") if it.name != "drafts"}
    kept = total = sum(sizes.values())
    limit = min(limit_gb * 1e9, CACHE_SHARE * (total + shutil.disk_usage(store.root).free)) if sizes else 0
    removed = 0
    for folder in sorted(sizes, key=lambda it: -_age_s(it / MANIFEST)):
        if kept > limit and folder.name not in needed and _age_s(folder / MANIFEST) >= spare_s:
            _remove([folder])
            kept, removed = kept - sizes[folder], removed + 1
    return Collected(removed, total - kept, kept)


def _size(folder: Path) -> int:
    with suppress(FileNotFoundError):
        return sum(file_sizes(folder).values())
    return 0


def _age_s(path: Path) -> float:
    with suppress(FileNotFoundError, NotADirectoryError):
        return max(0.0, time.time() - path.stat().st_mtime)
    return float("inf")


def _older(folder: Path, age_s: float) -> list[Path]:
    return [path for path in folder.glob("*") if age_s <= _age_s(path) < float("inf")]


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
