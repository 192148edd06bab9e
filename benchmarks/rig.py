"""Daemons, nodes and isolated hosts of our own, for the benchmarks and the tests."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psutil
import requests

from orchestrator import processes
from workers.sumo import programs

COMMAND = str(Path(sys.executable).with_name("orchestrator"))
HEAD, NODE = "10.77.0.1", "10.77.0.2"


def until(found: Callable[[], Any], timeout_s: float = 120, every_s: float = 0.05) -> Any:
    deadline = time.monotonic() + timeout_s
    while not (result := found()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s} s in vain")
        time.sleep(every_s)
    return result


def small_city(folder: Path, name: str = "small", *, end_s: int = 600, **keys: object) -> Path:
    """A scenario of two flows on a grid."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "small.net.xml").exists():
        layout = ("--grid", "--grid.number=4", "--grid.length=150", "--output-file=small.net.xml")
        programs.run(programs.program("netgenerate"), *layout, folder=folder)
    ends = ('from="A0B0" to="C3D3"', 'from="D0D1" to="B2A2"')
    flows = (f'<flow id="f{number}" end="{end_s}" probability="0.1" {it}/>' for number, it in enumerate(ends))
    (folder / f"{name}.xml").write_text(f"<routes>{''.join(flows)}</routes>")
    written = {"name": name, "network.file": "small.net.xml", "demand.files": f"{name}.xml"}
    (folder / f"{name}.yaml").write_text(json.dumps(written | {"simulation.interval": end_s // 4} | keys))
    return folder / f"{name}.yaml"


def can_isolate() -> bool:
    return subprocess.run("unshare --net --mount ip link set lo up", shell=True, capture_output=True).returncode == 0


class Host:
    """A network with only loopback in it, and a view of the disk in which each of `own` is an empty disk in memory."""

    def __init__(self, stack: ExitStack, *own: Path, megabytes: int = 2000) -> None:
        self._holder = subprocess.Popen(["unshare", "--net", "--mount", "cat"], stdin=subprocess.PIPE)
        stack.enter_context(self._holder)
        stack.callback(self._holder.kill)
        until(lambda: psutil.Process(self._holder.pid).name() == "cat")
        self.enter = ["nsenter", f"--target={self._holder.pid}", "--net", "--mount"]
        self.run("ip", "link", "set", "lo", "up")
        for folder in own:
            folder.mkdir(parents=True, exist_ok=True)
            self.run("mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder)

    def run(self, *command: object) -> str:
        return subprocess.run([*self.enter, *map(str, command)], check=True, capture_output=True, text=True).stdout

    def wire_to(self, node: Self) -> None:
        self.run("ip", "link", "add", "wire", "type", "veth", "peer", "name", "wire", "netns", node._holder.pid)
        for host, address in ((self, HEAD), (node, NODE)):
            host.run("ip", "address", "add", f"{address}/24", "dev", "wire")
            host.run("ip", "link", "set", "wire", "up")


class Service:
    """A command of ours that keeps running. It can be killed and started again."""

    def __init__(self, home: Path, *arguments: object, host: Host | None = None, **settings: object) -> None:
        self.home, self.log, self._arguments = home, home.with_suffix(".log"), arguments
        self._enter: Sequence[str] = host.enter if host else ()
        own = {f"ORCHESTRATOR_{name.upper()}": str(it) for name, it in ({"home": home, "port": 0} | settings).items()}
        self._environment, self._seen = os.environ | own, set[psutil.Process]()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.family()
        self.process.terminate()
        self.process.wait(60)

    def start(self) -> None:
        with self.log.open("ab") as log:
            words = [*self._enter, COMMAND, *map(str, self._arguments)]
            self.process = subprocess.Popen(words, env=self._environment, stdout=log, stderr=log)

    def command(self, *arguments: object, check: bool = True) -> subprocess.CompletedProcess[str]:
        """Another command on the same host and home."""
        words = [*self._enter, COMMAND, *map(str, arguments)]
        done = subprocess.run(words, env=self._environment, capture_output=True, text=True, timeout=600)
        assert not check or done.returncode == 0, done.stdout + done.stderr + self.log.read_text()
        return done

    def family(self, containing: str = "") -> list[psutil.Process]:
        """Its living descendants with this in their command line."""
        found = []
        with suppress(psutil.NoSuchProcess):
            for process in psutil.Process(self.process.pid).children(recursive=True):
                self._seen.add(process)
                with suppress(psutil.Error):
                    found += [process] * (containing in " ".join(process.cmdline()[:4]) and processes.is_alive(process))
        return found

    def survivors(self) -> list[psutil.Process]:
        """Of all that `family` has ever seen."""
        return list(filter(processes.is_alive, self._seen))


class Daemon(Service):
    def __init__(self, home: Path, *, host: Host | None = None, **settings: object) -> None:
        super().__init__(home, "serve", host=host, **settings)
        self._session = requests.Session()
        self._session.trust_env = False

    def __enter__(self) -> Self:
        self.start()
        until(lambda: "Ready." in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        return self

    @property
    def url(self) -> str:
        return (self.home / "daemon.url").read_text()

    @property
    def token(self) -> str:
        return (self.home / "token").read_text()

    def ask(self, method: str, path: str, **options: Any) -> requests.Response:
        options = {"headers": {"Authorization": f"Bearer {self.token}"}, "timeout": 60} | options
        return self._session.request(method, self.url + path, **options)

    def detach(self, scenario: Path, *options: object) -> str:
        return self.command("submit", scenario, "--detach", *options).stdout.strip()

    def status(self, run: str) -> dict[str, Any]:
        return json.loads(self.command("status", run, "--json").stdout)


@contextmanager
def two_nodes(folder: Path, *, head_cpus: int) -> Iterator[tuple[Daemon, Service]]:
    """The daemon has `folder/head`, and a worker `folder/node`. Neither can see the other's."""
    with ExitStack() as stack:
        head, node = Host(stack, folder / "node"), Host(stack, folder / "head")
        head.wire_to(node)
        shared = {"ray_token_file": folder / "ray-token"}
        daemon = Daemon(folder / "head/home", host=head, cpus=head_cpus, ray_listen=f"{HEAD}:6379", **shared)
        worker = Service(folder / "node/home", "worker", f"{HEAD}:6379", host=node, cpus=1, **shared)
        yield stack.enter_context(daemon), stack.enter_context(worker)
