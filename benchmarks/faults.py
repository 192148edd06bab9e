"""The daemon under faults and load: `python benchmarks/faults.py [PART]...`, as root for its namespaces.

The parts are kills, full_disk, stopped_sumo and load. Each stops at the first thing that is wrong. The tests run all
but load, with fewer kills.
"""

import json
import random
import signal
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from measure import command, print_table, scratch_home
from rig import Daemon, Host, small_city, two_nodes, until

from orchestrator.cache import keys
from orchestrator.queue.history import IS_ACTIVE, History

SUMO = "workers.sumo.driver"
VICTIMS = ("SUMO", "a Ray worker", "the node", "Ray's head", "the daemon")


def kills(folder: Path, count: int = 50, head_cpus: int = 1, longest_pause_s: float = 5) -> None:
    """On two nodes, with two runs under way throughout. Then an undisturbed command repeats them all."""
    rng, runs = random.Random(0), dict[Path, str]()
    with two_nodes(folder, head_cpus=head_cpus) as (daemon, node):
        history = History(daemon.home)
        victims = {
            "SUMO": lambda: daemon.family(SUMO) + node.family(SUMO),
            "a Ray worker": lambda: [it for it in daemon.family("ray::") + node.family("ray::") if _works(it)],
            "the node": lambda: node.family("raylet/raylet"),
            "Ray's head": lambda: daemon.family(rng.choice(["gcs/gcs_server", "raylet/raylet"])),
            "the daemon": lambda: rng.choice([[psutil.Process(daemon.process.pid)], daemon.family("daemon.runner")]),
        }

        def in_reach(victim: str) -> list[psutil.Process]:
            while len(history.where(IS_ACTIVE)) < 2 and "Serving" in daemon.log.read_text():
                number = len(runs)
                scenario = small_city(folder / "head/city", f"s{number}", end_s=40_000, seed=number, replications=2)
                done = daemon.command("submit", scenario, "--detach", check=False)
                runs.update({scenario: done.stdout.strip()} if done.returncode == 0 else {})
            return victims[victim]()

        order = [it for _ in range(count // len(VICTIMS)) for it in rng.sample(VICTIMS, len(VICTIMS))]
        for victim in order:
            until(lambda victim=victim: in_reach(victim))
            time.sleep(rng.uniform(0, longest_pause_s))
            while not _kill(target := rng.choice(until(lambda victim=victim: in_reach(victim)))):
                pass
            if target.pid == daemon.process.pid:
                daemon.process.wait()
                daemon.start()
        until(lambda: daemon.family() and node.family() and not history.where(IS_ACTIVE), 600, 0.5)
    assert not daemon.survivors() + node.survivors()
    # Ray says so when it has looked for a way out of these namespaces.
    assert "external connectivity" not in daemon.log.read_text() + node.log.read_text()
    assert sorted(it.name for it in (daemon.home / "runs").iterdir()) == sorted(runs.values())
    assert any((node.home / "store").glob("*/artifact.json"))

    twin = small_city(folder / "head/city", "twin")
    command(["submit", twin, *runs, "--out", folder / "undisturbed"], folder / "calm")
    for scenario, run in runs.items():
        assert history.get(run).state == "healthy", daemon.command("logs", run).stdout
        for table in (folder / "undisturbed" / scenario.stem).glob("*.parquet"):
            made = pd.read_parquet(history.get(run).folder / table.name)
            pd.testing.assert_frame_equal(made, pd.read_parquet(table), check_exact=True)
    logs = "".join(it.read_text() for it in (daemon.home / "logs").iterdir())
    print(f"Killed {dict(Counter(order))}. All {len(runs)} runs have the tables of undisturbed ones, after")
    print(f"{logs.count('↻')} retries and {logs.count('was stopped')} resumptions. No process is left.")


def _works(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return "/base/" in process.cmdline()[0] or "Depot" in process.cmdline()[0]
    return False


def _kill(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        process.kill()
        return True
    return False


def full_disk(folder: Path) -> None:
    """One run writes every vehicle's position until a disk of 60 MB is full, while another runs."""
    modest = small_city(folder / "city", "modest", replications=12)
    small_city(folder / "city", "long", end_s=3_000_000)
    options = {"net-file": "small.net.xml", "route-files": "long.xml", "fcd-output": "positions.xml"}
    written = "".join(f'<{name} value="{value}"/>' for name, value in options.items())
    (folder / "city/greedy.sumocfg").write_text(f"<configuration>{written}</configuration>")
    (folder / "city/greedy.yaml").write_text("{name: greedy, sumocfg: greedy.sumocfg}")
    with ExitStack() as stack:
        daemon = stack.enter_context(Daemon(folder / "home", host=Host(stack, folder / "home", megabytes=60), cpus=2))
        greedy, beside = daemon.detach(folder / "city/greedy.yaml", modest).split()
        daemon.command("fetch", beside)
        ended = daemon.command("fetch", greedy, check=False)
        assert ended.returncode == 1 and "is full. Make room" in ended.stdout, ended
        daemon.command("submit", modest, "--set", "seed=2")
    print("On a full disk the greedy run failed and said why. The runs beside and after it were healthy.")


def stopped_sumo(folder: Path, daemon: Daemon | None = None) -> None:
    """The first attempt hangs, and the other two crash."""
    scenario = small_city(folder, "endless", end_s=30_000_000, **{"simulation.stall_timeout": 4})
    with ExitStack() as stack:
        daemon = daemon or stack.enter_context(Daemon(folder / "home"))
        run, hit = daemon.detach(scenario), set[psutil.Process]()
        for number in (signal.SIGSTOP, signal.SIGSEGV, signal.SIGSEGV):
            (sumo,) = until(lambda: set(daemon.family(SUMO)) - hit)
            sumo.send_signal(number)
            hit.add(sumo)
        ended = daemon.command("fetch", run, check=False)
        assert ended.returncode == 1 and "tried 3 times. SUMO crashed (SIGSEGV)" in ended.stdout, ended
        assert "without progress" in daemon.command("logs", run).stdout and not daemon.family(SUMO)
    print("A hung SUMO was stopped, and a crashing one was given up after three attempts in all.")


def load(folder: Path, queued: int = 1000, run: int = 500) -> None:
    scenario = small_city(folder / "city")
    files = {str(it): keys.file_digest(it) for it in scenario.parent.iterdir()}
    with Daemon(folder / "home") as daemon:
        for path, digest in files.items():
            daemon.ask("PUT", f"/api/files/{digest}", data=Path(path).read_bytes()).raise_for_status()
        orders = ({"scenario": str(scenario), "files": files, "overrides": [f"seed={it}"]} for it in range(10**6))
        ids = []
        while daemon.ask("GET", "/api/runs?limit=1").json()["counts"].get("queued", 0) < queued + 60:
            ids += [daemon.ask("POST", "/api/runs", json=next(orders)).json()["id"] for _ in range(20)]
        psutil.cpu_percent()
        asks = {
            "`GET /api/runs/RUN`": (500, lambda: daemon.ask("GET", f"/api/runs/{random.choice(ids)}").json()),
            "`GET /api/runs`": (500, lambda: daemon.ask("GET", "/api/runs").json()),
            "`orchestrator status`, with Python's start": (20, lambda: daemon.command("status")),
        }
        rows = [[name, *(f"{it:.0f} ms" for it in _percentiles(*ask))] for name, ask in asks.items()]
        waiting = json.loads(daemon.command("status", "--json").stdout)["counts"]["queued"]
        print_table([f"Over {waiting:,} queued, cores {psutil.cpu_percent():.0f}% busy", "Median", "99%"], rows)

        def memory_after(count: int) -> list[object]:
            until(lambda: daemon.ask("GET", "/api/runs?limit=1").json()["counts"].get("healthy", 0) >= count, 900, 1)
            groups = [psutil.Process(daemon.process.pid)], daemon.family("daemon.runner"), daemon.family()
            return [count, *(f"{_megabytes(it):.0f} MB" for it in groups)]

        done = daemon.ask("GET", "/api/runs?limit=1").json()["counts"].get("healthy", 0)
        rows = (memory_after(done + it) for it in range(0, run + 1, run // 4))
        print_table(["Runs done", "Server", "Engine", "Engine, Ray and stages"], rows)


def _percentiles(count: int, ask) -> np.ndarray:
    times_ms = []
    for _ in range(count):
        started = time.perf_counter()
        ask()
        times_ms.append(1000 * (time.perf_counter() - started))
    return np.percentile(times_ms, [50, 99])


def _megabytes(group: list[psutil.Process]) -> float:
    total = 0
    for process in group:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kills, full_disk, stopped_sumo, load)}
    for name in sys.argv[1:] or parts:
        print(f"\n## {name}", flush=True)
        with scratch_home() as home:
            parts[name](home / name)
