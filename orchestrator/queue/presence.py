"""Whether a process is still there, by a lock that it holds. Unlike a process id, that holds across containers."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

DAEMON = "daemon"


def lock_of(home: Path, owner: str) -> Path:
    return home / "locks" / owner


@contextmanager
def being(home: Path, owner: str, *, timeout_s: float = -1) -> Iterator[None]:
    """Raises filelock's Timeout if another process is this owner."""
    path = lock_of(home, owner)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path, timeout_s):
        yield


def is_held(lock: Path) -> bool:
    """The test is a shared lock, so that two who ask at once do not take each other for the holder."""
    try:
        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        return False
    return False


def is_present(home: Path, owner: str) -> bool:
    return is_held(lock_of(home, owner))
