"""Starting or joining Ray so that it stays on loopback unless told otherwise, contacts nothing and leaves nothing.

This is the only place that starts Ray. What it guards against was read from the source of the pinned Ray.
"""

import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import psutil
from filelock import FileLock

from models.errors import InputError, RunError
from orchestrator import processes, tokens
from orchestrator.machine import PREFIX, Machine
from orchestrator.queue.presence import is_held
from workers.parentage import end_with_parent

OBJECT_STORE_BYTES = 100 * 2**20
CONNECT_TIMEOUT_S = 10
# The paths of Ray's sockets must be short, which the user's TMPDIR may not be.
SCRATCH, SCRATCH_PREFIX = Path("/tmp"), "orchestrator-"
ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ROTATION_MAX_BYTES": str(10 * 2**20),
    "RAY_ROTATION_BACKUP_COUNT": "1",
    "RAY_task_events_max_num_task_in_gcs": "2000",
    "RAY_gcs_rpc_server_reconnect_timeout_s": "20",
}
# Despite its name, this is what binds every Ray process to loopback, on Linux too.
BEYOND_LOOPBACK = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"


@dataclass(frozen=True)
class Cluster:
    dashboard_url: str | None
    token_file: Path | None
    scratch: Path | None = None
    """Of a cluster that we started."""

    def describe(self) -> str:
        token = f" (its token is in {self.token_file})" if self.token_file else ""
        return f"Ray dashboard: {self.dashboard_url}{token}" if self.dashboard_url else "Ray has no dashboard."


@contextmanager
def ray_session(machine: Machine, meanwhile: Callable[[], None]) -> Iterator[Cluster]:
    """Ray reads its environment when it is imported, so nothing may import it before this.

    `meanwhile` may start a thread, for the seconds in which this only waits for Ray's processes.
    """
    assert "ray" not in sys.modules
    home, others = _private_home(machine), set(psutil.Process().children(recursive=True))
    with ExitStack() as stack:
        if machine.ray_address:
            scratch, token_file, options = None, machine.ray_token_file, {"address": machine.ray_address}
            is_local = machine.ray_address != "auto" and _reach(machine.ray_address).startswith(("127.", "::1"))
            environment = _environment(machine, token_file, on_loopback=is_local)
        else:
            scratch, token_file = stack.enter_context(_scratch()), machine.ray_token_file or home / "token"
            tokens.read_or_make(token_file)
            environment = _environment(machine, token_file, on_loopback=not machine.ray_listen)
            options = _head(machine, scratch, environment)
        stack.enter_context(patch.dict(os.environ, environment, clear=True))
        import ray

        stack.callback(_stop, others)
        meanwhile()
        on_terminate = signal.getsignal(signal.SIGTERM)
        # Ray puts the current folder on its workers' import path, where a user's models.py would win.
        with chdir(home):
            context = ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)  # type: ignore[arg-type]
        # Ray has put its own handler in the place of the command's.
        signal.signal(signal.SIGTERM, on_terminate)
        yield Cluster(context.dashboard_url and f"http://{context.dashboard_url}", token_file, scratch)


def run_node(machine: Machine, head: str) -> None:
    """Lend this machine to the cluster at `head`, until that is gone."""
    token_file = machine.ray_token_file
    if token_file is None:
        raise InputError(f"{PREFIX}RAY_TOKEN_FILE should name a copy of the daemon's ray/token.")
    own_address = _reach(head)
    logging.info("Joining Ray at %s", head)
    options = [f"--address={head}", f"--object-store-memory={OBJECT_STORE_BYTES}", "--num-gpus=0", "--block"]
    options += [] if machine.cpus is None else [f"--num-cpus={machine.cpus}"]
    # Several nodes on one machine would otherwise ask for the same ports.
    options += ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
    with _scratch() as scratch:
        node = subprocess.Popen(
            [sys.executable, "-P", "-m", "orchestrator.engine.node", own_address, f"--temp-dir={scratch}", *options],
            cwd=_private_home(machine),
            env=_environment(machine, token_file, on_loopback=False),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=lambda: end_with_parent(signal.SIGTERM),
        )
        try:
            node.wait()
        finally:
            processes.kill_session(node.pid)
            node.wait()


def _head(machine: Machine, scratch: Path, environment: dict[str, str]) -> dict[str, Any]:
    options = {"address": "local", "num_cpus": machine.cpus, "num_gpus": 0, "object_store_memory": OBJECT_STORE_BYTES}
    options |= {"include_dashboard": True, "dashboard_host": "127.0.0.1", "_temp_dir": str(scratch)}
    if machine.ray_listen:
        host, _, environment["RAY_GCS_SERVER_PORT"] = machine.ray_listen.rpartition(":")
        address = socket.gethostbyname(host)
        if address == "0.0.0.0" or address.startswith("127."):
            raise InputError(f"{PREFIX}RAY_LISTEN should have the address by which other machines reach this one.")
        options |= {"_node_ip_address": address, "dashboard_host": address}
    return options


def _reach(address: str) -> str:
    """Our own address as seen from there. If nothing answers this fails, where Ray would try for many minutes."""
    host, _, port = address.rpartition(":")
    if not port.isdigit() or "/" in host:
        raise InputError(f'"{address}" should be HOST:PORT of Ray\'s head.')
    try:
        with socket.create_connection((host, int(port)), CONNECT_TIMEOUT_S) as connection:
            return str(connection.getsockname()[0])
    except OSError as error:
        raise RunError(f"Ray's head does not answer at {address}: {error}.") from None


def _private_home(machine: Machine) -> Path:
    home = machine.home / "ray"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Without this file, the dashboard asks cloud metadata addresses who the provider is.
    bootstrap = home / "ray_bootstrap_config.yaml"
    with FileLock(home / "lock"):
        if not bootstrap.exists() or bootstrap.read_text() != "{}\n":
            bootstrap.write_text("{}\n")
    return home


def _environment(machine: Machine, token_file: Path | None, *, on_loopback: bool) -> dict[str, str]:
    """Without a token file, an existing cluster is joined with the user's own settings for Ray's authentication."""
    environment = os.environ | ENVIRONMENT | {BEYOND_LOOPBACK: str(int(not on_loopback))}
    if token_file:
        # Even loopback is open to every user of the machine, and Ray runs any code that it is sent.
        environment |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN_PATH": str(token_file)}
        environment |= {"HOME": str(machine.home / "ray"), f"{PREFIX}HOME": str(machine.home)}
        environment.pop("RAY_AUTH_TOKEN", None)
    return environment


@contextmanager
def _scratch() -> Iterator[Path]:
    """Ray's sockets and logs. Those of a process that was killed are removed by the next."""
    for alive in SCRATCH.glob(f"{SCRATCH_PREFIX}*/alive"):
        if alive.parent.lstat().st_uid == os.getuid() and not is_held(alive):
            shutil.rmtree(alive.parent, ignore_errors=True)
    with (
        TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=SCRATCH, ignore_cleanup_errors=True) as folder,
        FileLock(Path(folder, "lock")),
    ):
        Path(folder, "alive").symlink_to("lock")
        yield Path(folder)


def _stop(others: set[psutil.Process]) -> None:
    """Ray's own shutdown misses the children of its workers and of its dashboard."""
    import ray

    handlers = {it: signal.signal(it, signal.SIG_IGN) for it in (signal.SIGINT, signal.SIGTERM)}
    started = set(psutil.Process().children(recursive=True)) - others
    ray.shutdown()
    processes.kill(started | set(psutil.Process().children(recursive=True)) - others)
    for number, handler in handlers.items():
        signal.signal(number, handler)
