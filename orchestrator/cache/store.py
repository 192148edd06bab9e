"""Artifacts on disk, by key. Each is built in a private folder and published whole, by one rename."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash
from filelock import FileLock

from models.errors import CrashError, InputError
from orchestrator.cache import keys
from workers.job import Facts

if TYPE_CHECKING:
    from orchestrator.planning.steps import Source

FORMAT_VERSION = 2
MANIFEST = "artifact.json"


@dataclass(frozen=True)
class Artifact:
    folder: Path
    facts: Facts
    seconds: float
    """What it took to build, now or earlier."""
    checksum: str
    cached: bool = True

    @property
    def key(self) -> str:
        return self.folder.parent.name


def file_sizes(folder: Path) -> dict[str, int]:
    return {
        path.relative_to(folder).as_posix(): path.stat().st_size for path in sorted(folder.rglob("*")) if path.is_file()
    }


def checksum_of(folder: Path, facts: Facts) -> str:
    sizes = file_sizes(folder)
    total: Any = xxhash.xxh3_128(json.dumps([facts, sizes]).encode())
    for name in sizes:
        with (folder / name).open("rb") as file:
            hashlib.file_digest(file, lambda: total)
    return str(total.hexdigest())


@dataclass(frozen=True)
class Store:
    root: Path

    def files(self, key: str) -> Path:
        return self.root / key / "files"

    def find(self, key: str) -> Artifact | None:
        """None also for an artifact in which anything has changed. The manifest's time says when it was last found."""
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            manifest = json.loads((self.root / key / MANIFEST).read_bytes())
            found = Artifact(self.files(key), manifest["facts"], float(manifest["seconds"]), manifest["checksum"])
            is_current = manifest["format_version"] == FORMAT_VERSION
            if is_current and found.checksum == checksum_of(found.folder, found.facts):
                (self.root / key / MANIFEST).touch()
                return found
        return None

    def draft(self, key: str) -> Path:
        """Where an artifact's files are built. What a failed attempt left stays there until the next."""
        return self.root / "drafts" / key / "files"

    def checkpoints(self, key: str) -> Path:
        """Kept from one attempt to the next, until the artifact is published."""
        return self.root / "drafts" / f"{key}.checkpoints"

    def build(self, key: str, fill: Callable[[Path], Facts], *, copy_of: Artifact | None = None) -> Artifact:
        """Have `fill` make the artifact, unless another process has made it, or is making it.

        If `fill` copies it from another store, only the very same bytes will do.
        """
        files = self.draft(key)
        files.parent.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(files.parent.with_suffix(".lock")):
            if (found := self.find(key)) and found.checksum == (copy_of or found).checksum:
                return found
            for leftover in (files.parent, self.root / key):
                shutil.rmtree(leftover, ignore_errors=True)
            files.mkdir(parents=True)
            started = time.monotonic()
            facts = json.loads(json.dumps(fill(files)))
            seconds = copy_of.seconds if copy_of else round(time.monotonic() - started, 3)
            checksum = checksum_of(files, facts)
            if copy_of and checksum != copy_of.checksum:
                raise CrashError("An artifact was damaged on its way between the nodes.")
            manifest = {"format_version": FORMAT_VERSION, "seconds": seconds, "facts": facts, "checksum": checksum}
            (files.parent / MANIFEST).write_text(json.dumps(manifest))
            files.parent.rename(self.root / key)
            shutil.rmtree(self.checkpoints(key), ignore_errors=True)
            return Artifact(self.files(key), facts, seconds, checksum, cached=False)

    def take_in(self, source: "Source") -> Artifact:
        """Stages read this copy, so a file that is edited during a run cannot end up under the wrong key."""

        def copy(folder: Path) -> Facts:
            for name, path in source.paths.items():
                if keys.file_digest(Path(shutil.copyfile(path, folder / name))) != source.digests[name]:
                    raise InputError(f"{path} changed while it was being read. Submit again.")
            return {}

        return self.build(source.key, copy)
