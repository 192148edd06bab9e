"""Artifacts on disk, by key. Each is built in a private folder and published whole, by one rename."""

import json
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from models.errors import InputError
from orchestrator import keys
from orchestrator.steps import Source
from workers.job import Facts

FORMAT_VERSION = 1
MANIFEST = "artifact.json"


@dataclass(frozen=True)
class Artifact:
    folder: Path
    facts: Facts
    seconds: float
    """What it took to build, now or earlier."""
    cached: bool = True


def file_sizes(folder: Path) -> dict[str, int]:
    return {
        path.relative_to(folder).as_posix(): path.stat().st_size for path in sorted(folder.rglob("*")) if path.is_file()
    }


@dataclass(frozen=True)
class Store:
    root: Path

    def find(self, key: str) -> Artifact | None:
        """None also for an artifact that has lost a file or a part of one."""
        files = self.root / key / "files"
        try:
            manifest = json.loads((self.root / key / MANIFEST).read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        whole = manifest["format_version"] == FORMAT_VERSION and manifest["files"] == file_sizes(files)
        return Artifact(files, manifest["facts"], manifest["seconds"]) if whole else None

    def draft(self, key: str) -> Path:
        """Where an artifact's files are built. What a failed attempt left stays there until the next."""
        return self.root / "drafts" / key / "files"

    def checkpoints(self, key: str) -> Path:
        """Kept from one attempt to the next, until the artifact is published."""
        return self.root / "drafts" / f"{key}.checkpoints"

    def build(self, key: str, fill: Callable[[Path], Facts]) -> Artifact:
        """Have `fill` make the artifact, unless another process has made it, or is making it."""
        files = self.draft(key)
        files.parent.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(files.parent.with_suffix(".lock")):
            if found := self.find(key):
                return found
            for leftover in (files.parent, self.root / key):
                shutil.rmtree(leftover, ignore_errors=True)
            files.mkdir(parents=True)
            started = time.monotonic()
            facts = fill(files)
            seconds = round(time.monotonic() - started, 3)
            manifest = {
                "format_version": FORMAT_VERSION,
                "seconds": seconds,
                "facts": facts,
                "files": file_sizes(files),
            }
            (files.parent / MANIFEST).write_text(json.dumps(manifest))
            files.parent.rename(self.root / key)
            shutil.rmtree(self.checkpoints(key), ignore_errors=True)
            published = self.find(key)
            assert published is not None
            return replace(published, cached=False)

    def take_in(self, source: Source) -> Artifact:
        """Stages read this copy, so a file that is edited during a run cannot end up under the wrong key."""

        def copy(folder: Path) -> Facts:
            for name, path in source.paths.items():
                if keys.file_digest(Path(shutil.copyfile(path, folder / name))) != source.digests[name]:
                    raise InputError(f"{path} changed while it was being read. Submit again.")
            return {}

        return self.build(source.key, copy)
