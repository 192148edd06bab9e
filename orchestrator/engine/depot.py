"""The actor beside the engine's store. Progress goes through it, and so do artifacts for nodes with other disks."""

import secrets
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import ray

from orchestrator import disk
from orchestrator.cache.store import Artifact, Store
from workers.job import Facts

CHUNK_BYTES = 4 * 2**20
Report = tuple[float, str]
Listing = dict[str, int | None]
"""The size of each file in a folder; None for a folder in it."""


class Depot:
    """Each method can be repeated, as Ray does when it has had to start the actor again."""

    def __init__(self, store: Store) -> None:
        self._store, self._reports = store, dict[str, Report]()

    def post(self, key: str, report: Report) -> None:
        self._reports[key] = report

    def take(self) -> dict[str, Report]:
        reports, self._reports = self._reports, {}
        return dict(reports)

    def listing(self, key: str) -> Listing:
        return _listing(self._store.files(key))

    def read(self, key: str, name: str, offset: int) -> bytes:
        return _read(self._store.files(key) / name, offset)

    def write(self, parcel: str, name: str, offset: int, chunk: bytes | None) -> None:
        disk.require_room(self._store.root)
        _write(self._store.draft(parcel) / name, offset, chunk)

    def publish(self, parcel: str, original: Artifact) -> Artifact:
        def move(folder: Path) -> Facts:
            if self._store.draft(parcel).exists():
                self._store.draft(parcel).replace(folder)
            return original.facts

        return self._store.find(original.key) or self._store.build(original.key, move, copy_of=original)

    def discard(self, parcel: str) -> None:
        shutil.rmtree(self._store.draft(parcel).parent, ignore_errors=True)


def fetch(depot: Any, original: Artifact, store: Store) -> Artifact:
    """The copy in this node's store, which is made unless it is there."""

    def copy(folder: Path) -> Facts:
        for name, size in ray.get(depot.listing.remote(original.key)).items():
            for offset in range(0, size or 1, CHUNK_BYTES):
                chunk = None if size is None else ray.get(depot.read.remote(original.key, name, offset))
                _write(folder / name, offset, chunk)
        return original.facts

    return store.build(original.key, copy, copy_of=original)


def deliver(depot: Any, made: Artifact) -> Artifact:
    """The copy in the engine's store."""
    parcel = f"{made.key}.{secrets.token_hex(4)}"
    try:
        for name, size in _listing(made.folder).items():
            for offset in range(0, size or 1, CHUNK_BYTES):
                chunk = None if size is None else _read(made.folder / name, offset)
                ray.get(depot.write.remote(parcel, name, offset, chunk))
        published: Artifact = ray.get(depot.publish.remote(parcel, made))
    finally:
        depot.discard.remote(parcel)
    return replace(published, cached=made.cached)


def _listing(folder: Path) -> Listing:
    return {str(it.relative_to(folder)): None if it.is_dir() else it.stat().st_size for it in folder.rglob("*")}


def _read(path: Path, offset: int) -> bytes:
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(CHUNK_BYTES)


def _write(path: Path, offset: int, chunk: bytes | None) -> None:
    (path if chunk is None else path.parent).mkdir(parents=True, exist_ok=True)
    if chunk is not None:
        with path.open("ab") as file:
            file.truncate(offset)
            file.write(chunk)
