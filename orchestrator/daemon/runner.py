"""The process that works off the queue: `python -m orchestrator.daemon.runner`.

Ray ends the process that uses it when its head or the local node dies, so that must not be the daemon itself.
"""

import json
import os
import signal
import sqlite3
import sys
import threading
import time
from contextlib import suppress

import psutil

from models.errors import InputError, RunError
from orchestrator import disk, processes
from orchestrator.cache.store import file_sizes
from orchestrator.commands.exits import Exit
from orchestrator.daemon.keeper import READY_FILE
from orchestrator.engine.cluster import Cluster
from orchestrator.engine.loop import Engine
from orchestrator.machine import Machine, read_machine
from orchestrator.queue import presence
from orchestrator.queue.history import History

VITAL = ("gcs_server", "raylet")
STOP_WITHIN_S = 15
MOST_RAY_LOG_BYTES = 500_000_000
WEIGH_EVERY_S = 600


def work(machine: Machine) -> None:
    """Returns when Ray's logs have grown too large, at a moment when nothing runs."""
    history = History(machine.home)
    with presence.being(machine.home, "engine"), Engine(machine, history) as engine:
        history.requeue()
        cluster, weighed = engine.start_ray(), time.monotonic()
        vital = [it for it in psutil.Process().children() if processes.is_alive(it) and it.name() in VITAL]
        threading.Thread(target=_watch, args=(vital,), daemon=True).start()
        ready = {"pid": os.getpid(), "dashboard_url": cluster.dashboard_url, "description": cluster.describe()}
        (machine.home / READY_FILE).write_text(json.dumps(ready))
        while True:
            # On a full disk, runs wait for room and do not all fail.
            with suppress(sqlite3.OperationalError):
                while (run := history.next_in_queue()) and engine.has_room_for(run) and not disk.is_full(machine.home):
                    order = history.order_of(run)
                    engine.begin(run, order, history.snapshots.tree(run.id, order))
            engine.turn()
            if engine.is_idle and time.monotonic() - weighed > WEIGH_EVERY_S:
                weighed = time.monotonic()
                if _log_bytes(cluster) > MOST_RAY_LOG_BYTES:
                    return


def _log_bytes(cluster: Cluster) -> int:
    with suppress(FileNotFoundError):
        return sum(file_sizes(cluster.scratch).values()) if cluster.scratch else 0
    return 0


def _watch(vital: list[psutil.Process]) -> None:
    """Ray itself would take many seconds to give up, and fail tasks meanwhile."""
    while all(map(processes.is_alive, vital)):
        time.sleep(0.2)
    if not _stopping.is_set():
        _abort()


def _follow_daemon() -> None:
    """The daemon holds the other end of standard input, so this notices even if it is killed."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(STOP_WITHIN_S)
    _abort()


def _abort(code: Exit = Exit.FAILED) -> None:
    processes.kill_session(os.getpid())
    os._exit(code)


def _stop(*_: object) -> None:
    _stopping.set()
    raise KeyboardInterrupt


_stopping = threading.Event()

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, _stop)
    threading.Thread(target=_follow_daemon, daemon=True).start()
    try:
        work(read_machine())
    except KeyboardInterrupt:
        pass
    except (InputError, RunError) as error:
        print(error, file=sys.stderr, flush=True)
        _abort(Exit.BAD_INPUT if isinstance(error, InputError) else Exit.FAILED)
    _abort()
