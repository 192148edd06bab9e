"""Putting a run's folder in its place, whole or not at all, and never over other files."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from models.errors import InputError
from orchestrator.cache.store import file_sizes

SUMMARY = "summary.json"
REPORT = "report.html"


def check_target(folder: Path, fingerprint: str) -> None:
    """A folder may be replaced only if it is empty, or holds this very run and nothing else."""
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"--out: {existing} is not a folder.")
    if not os.access(existing.parent if existing == folder else existing, os.W_OK):
        raise InputError(f"--out: this user may not create {folder}.")
    if existing == folder and any(folder.iterdir()) and untouched_run(folder) != fingerprint:
        raise InputError(f"--out: {folder} already holds other files or other results. Choose a new folder.")


def untouched_run(folder: Path) -> str | None:
    """The fingerprint of the run in a folder, if nothing has been added to it or changed."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        return str(summary["fingerprint"]) if _other_files(folder).items() <= summary["files"].items() else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    """Last of all, since it lists the folder's other files."""
    summary["files"] = _other_files(folder)
    (folder / SUMMARY).write_text(json.dumps(summary, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def _other_files(folder: Path) -> dict[str, int]:
    return {name: size for name, size in file_sizes(folder).items() if name != SUMMARY}


def fingerprint_in(folder: Path) -> str:
    return str(json.loads((folder / SUMMARY).read_bytes())["fingerprint"])


def scratch_of(folder: Path, writer: str) -> Path:
    """What a writer that is killed leaves behind."""
    return folder.with_name(f".{writer}.draft")


@contextmanager
def publishing(folder: Path, fingerprint: str, writer: str | None = None) -> Iterator[Path]:
    """Gives an empty folder, which takes the place of `folder` once it is safely on disk."""
    scratch = scratch_of(folder, writer or secrets.token_hex(8))
    draft = scratch / "run"
    try:
        draft.mkdir(parents=True)
        yield draft
        for path in draft.rglob("*"):
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    os.fsync(file.fileno())
        try:
            check_target(folder, fingerprint)
        except InputError as error:
            raise InputError(f"{error} Nothing has to be simulated again for that.") from None
        if folder.exists():
            folder.rename(scratch / "replaced")
        draft.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
