"""Running one simulation in a fresh process, within limits on wall time and on stalled progress."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO

import psutil

from models.errors import CrashError, RunError
from workers.sumo import driver, programs
from workers.sumo.file_names import CONFIGURATION, LOG
from workers.sumo.settings import Backend
from workers.sumo.stepping import Message

LAST_WORDS_S = 5
# SUMO spends most of its time waiting for memory. Huge pages, and reusing what it has just freed, save it a seventh.
TUNING = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=8388608:glibc.malloc.tcache_count=2000"}


def run_simulation(
    folder: Path,
    *,
    backend: Backend,
    binary: str,
    timeout_s: float,
    stall_timeout_s: float,
    on_progress: Callable[[Message], None],
    meetings_s: Sequence[float] = (),
) -> Message:
    """Run the folder's configuration and return the state in which it ended. For `meetings_s`, see `windows`."""
    reader, writer = os.pipe()
    process = psutil.Popen(
        [
            sys.executable,
            "-P",
            "-m",
            driver.__name__,
            str(writer),
            backend,
            binary,
            CONFIGURATION,
            *map(str, meetings_s),
        ],
        cwd=folder,
        env=TUNING | programs.environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=[writer],
    )
    os.close(writer)
    messages: SimpleQueue[str] = SimpleQueue()
    threads = ThreadPoolExecutor(2)
    threads.submit(_listen, reader, messages)
    logged = threads.submit(_log, process.stdout, folder / LOG)
    threads.shutdown(wait=False)
    deadline = time.monotonic() + timeout_s
    state: Message = {}
    try:
        while line := messages.get(timeout=max(0, min(stall_timeout_s, deadline - time.monotonic()))):
            # An empty message only shows that SUMO is alive.
            if (message := json.loads(line)) and "final" not in (state := message):
                on_progress(state)
        code = process.wait(stall_timeout_s) or 0
        problem = f"crashed ({signal.Signals(-code).name})" if code < 0 else "failed"
        kind = programs.crash_of(-code) if code < 0 else RunError
    except (Empty, psutil.TimeoutExpired):
        code, kind = 1, CrashError if time.monotonic() < deadline else RunError
        problem = (
            f"was stopped after {stall_timeout_s:g} s without progress (simulation.stall_timeout)"
            if kind is CrashError
            else f"was stopped after {timeout_s:g} s (simulation.timeout)"
        )
    finally:
        _kill(process)
    with suppress(TimeoutError):
        logged.result(LAST_WORDS_S if code else None)
    if code == 0 and "final" in state:
        return dict(state["final"])
    when = f" at about simulated time {state['time']:g} s" if "time" in state else ""
    log = (folder / LOG).read_text(encoding="utf-8", errors="replace")
    # With traci, a SUMO that dies shows only as a closed connection.
    if backend == "traci" and log.count("Error:") == 1 and "closed by SUMO" in log:
        kind = CrashError
    raise kind(f"SUMO {problem}{when}. It said:\n{programs.quote_errors(log)}")


def _log(said: IO[bytes], path: Path) -> None:
    """SUMO would not notice that its log, which names the teleported vehicles, could not be written."""
    with said, path.open("wb") as log:
        shutil.copyfileobj(said, log)


def _listen(reader: int, messages: SimpleQueue[str]) -> None:
    with os.fdopen(reader) as channel:
        for line in channel:
            if line.endswith("\n"):
                messages.put(line)
    messages.put("")


def _kill(process: psutil.Popen) -> None:
    """With traci, SUMO is the driver's child."""
    with suppress(psutil.NoSuchProcess):
        for member in (*process.children(recursive=True), process):
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()
