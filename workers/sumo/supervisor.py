"""Running one simulation in a fresh process, within limits on wall time and on stalled progress."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import psutil

from models.errors import RunError
from workers.sumo import driver, programs
from workers.sumo.configuration import CONFIGURATION
from workers.sumo.settings import Backend

LOG = "orchestrator.log"
Message = dict[str, Any]


def run_simulation(
    folder: Path,
    *,
    backend: Backend,
    binary: str,
    timeout_s: float,
    stall_timeout_s: float,
    on_progress: Callable[[Message], None],
) -> Message:
    """Run the folder's configuration and return the state in which it ended."""
    reader, writer = os.pipe()
    with (folder / LOG).open("wb") as log:
        process = psutil.Popen(
            [sys.executable, "-P", "-m", driver.__name__, str(writer), backend, binary, CONFIGURATION],
            cwd=folder,
            env=programs.environment(),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[writer],
        )
    os.close(writer)
    messages: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_listen, args=(reader, messages), daemon=True).start()
    deadline = time.monotonic() + timeout_s
    state: Message = {}
    try:
        while line := messages.get(timeout=max(0, min(stall_timeout_s, deadline - time.monotonic()))):
            state = json.loads(line)
            if "final" not in state:
                on_progress(state)
        code = process.wait(stall_timeout_s) or 0
        if code == 0 and "final" in state:
            return dict(state["final"])
        problem = f"crashed ({signal.Signals(-code).name})" if code < 0 else "failed"
    except (Empty, psutil.TimeoutExpired):
        late = time.monotonic() >= deadline
        problem = (
            f"was stopped after {timeout_s:g} s (simulation.timeout)"
            if late
            else f"was stopped after {stall_timeout_s:g} s without progress (simulation.stall_timeout)"
        )
    finally:
        _kill(process)
    when = f" at about simulated time {state['time']:g} s" if "time" in state else ""
    said = programs.quote_errors((folder / LOG).read_text(encoding="utf-8", errors="replace"))
    raise RunError(f"SUMO {problem}{when}. It said:\n{said}")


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
