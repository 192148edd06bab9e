"""Leaving no process behind."""

import os
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

DYING_S = 2.0


def kill(processes: Collection[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    deadline = time.monotonic() + DYING_S
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)


def kill_session(leader: int) -> None:
    """All that a process has started, even if it is gone itself, except the caller."""
    while members := [it for it in psutil.process_iter() if it.pid != os.getpid() and _is_in(it, leader)]:
        kill(members)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _is_in(process: psutil.Process, session: int) -> bool:
    with suppress(ProcessLookupError):
        return os.getsid(process.pid) == session and is_alive(process)
    return False
