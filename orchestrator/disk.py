"""Stopping before the disk is quite full, so that the queue and other runs can still be written."""

import errno
import shutil
import sqlite3
from pathlib import Path

from models.errors import CrashError

RESERVE_BYTES = 256_000_000
RESERVE_SHARE = 0.05
"""For a small disk."""


class FullDiskError(CrashError):
    def __str__(self) -> str:
        return f"The disk that holds {self.args[0]} is full. Make room, as with `orchestrator gc`, and submit again."


def is_full(folder: Path) -> bool:
    usage = shutil.disk_usage(folder)
    return usage.free < min(RESERVE_BYTES, RESERVE_SHARE * usage.total)


def require_room(folder: Path) -> None:
    if is_full(folder):
        raise FullDiskError(folder)


def blame(error: Exception, place: Path) -> Exception:
    """The error, or the full disk behind it. That shows in many ways, such as a file that seems to be damaged."""
    folder = next(path for path in (place, *place.parents) if path.exists())
    says_so = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    says_so |= getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
    return FullDiskError(folder) if says_so or is_full(folder) else error
