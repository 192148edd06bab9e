"""An embedded Ray that stays on loopback, contacts nothing and leaves no process behind.

This is the only place that starts Ray. What it guards against was read from the source of the pinned Ray.
"""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil
from filelock import FileLock

from orchestrator.machine import Machine

OBJECT_STORE_BYTES = 100 * 2**20
ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this is what binds every Ray process to loopback, on Linux too.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Loopback is open to every user of the machine, and Ray runs any code that it is sent.
    "RAY_AUTH_MODE": "token",
}


@dataclass(frozen=True)
class Cluster:
    dashboard_url: str
    token_file: Path


@contextmanager
def embedded_ray(machine: Machine) -> Iterator[Cluster]:
    """Ray reads its environment when it is imported, so nothing may import it before this."""
    assert "ray" not in sys.modules
    home = machine.home / "ray"
    token_file = _prepare(home)
    others = set(psutil.Process().children(recursive=True))
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, ENVIRONMENT, HOME=str(home), RAY_AUTH_TOKEN_PATH=str(token_file)))
        os.environ.pop("RAY_AUTH_TOKEN", None)
        # The paths of Ray's sockets must be short, which the user's TMPDIR may not be.
        scratch = stack.enter_context(TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True))
        import ray

        stack.callback(_stop, others)
        on_terminate = signal.getsignal(signal.SIGTERM)
        # Ray puts the current folder on its workers' import path, where a user's models.py would win.
        with chdir(home):
            context = ray.init(
                address="local",
                num_cpus=machine.cpus,
                num_gpus=0,
                object_store_memory=OBJECT_STORE_BYTES,
                include_dashboard=True,
                dashboard_host="127.0.0.1",
                logging_level=logging.ERROR,
                log_to_driver=False,
                _temp_dir=scratch,
            )
        # Ray has put its own handler in the place of the command's.
        signal.signal(signal.SIGTERM, on_terminate)
        yield Cluster(f"http://{context.dashboard_url}", token_file)


def _prepare(home: Path) -> Path:
    """Make Ray's private HOME, and return the file with its token."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    token_file = home / "token"
    with FileLock(home / "lock"):
        # Without this file, the dashboard asks cloud metadata addresses who the provider is.
        (home / "ray_bootstrap_config.yaml").write_text("{}\n")
        token_file.touch(mode=0o600)
        if not token_file.stat().st_size:
            token_file.write_text(token_hex(32))
    return token_file


def _stop(others: set[psutil.Process]) -> None:
    """Ray's own shutdown misses the children of its workers and of its dashboard."""
    import ray

    handlers = {it: signal.signal(it, signal.SIG_IGN) for it in (signal.SIGINT, signal.SIGTERM)}
    started = set(psutil.Process().children(recursive=True)) - others
    ray.shutdown()
    started |= set(psutil.Process().children(recursive=True)) - others
    for process in started:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs([it for it in started if _is_alive(it)], timeout=2)
    for number, handler in handlers.items():
        signal.signal(number, handler)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
