"""Us beside a scripted SUMO toolchain, on two cores: `python benchmarks/speed.py DATA [PART]...`.

The parts are one, replications, namur, windows, routing, tiny, scaling and commands.
Each starts with an empty cache.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest.mock import patch

import baseline
import numpy as np
import pandas as pd
import psutil
from baseline import MESO, Study, sumo
from measure import SCENARIOS, Measured, command, print_table, run_parts, scenario, submit, timed
from rig import COMMAND, Daemon, small_city, until
from stages import costs

from orchestrator.cache import keys
from workers.sumo import programs

NETWORK, TRIPS = "brussels/brussels_2013.net.xml.gz", "brussels/trips_100k.xml.gz"
HEAD = ["Workload", "Ours", "Baseline", "Ratio", "SUMO alone"]
TINY = 200
race = partial(submit, gauge=False)


def on_brussels(data: Path, home: Path, name: str, routing: str = "free_flow", **more: object) -> Path:
    demand = {"files": [data / TRIPS], "routing": routing}
    return scenario(home, name, network={"file": data / NETWORK}, demand=demand, sensors={"sample": 369}, **more)


def side_by_side(title: str, ours: Measured, studies: list[Study]) -> None:
    """The floor is the middle study's simulation without outputs, for each turn that the cores have to take."""
    theirs_s, middle = timed(lambda: baseline.run(studies)), studies[len(studies) // 2]
    inputs = ("-n", middle.network, "-r", "routes.xml", f"--end={middle.end_s}")
    alone_s = timed(lambda: sumo("sumo", *inputs, *MESO, folder=middle.folder))
    floor_s = alone_s * max(1, sum(it.replications for it in studies) / baseline.CORES)
    times = (f"{ours.seconds:.0f} s", f"{theirs_s:.0f} s", f"{theirs_s / ours.seconds:.2f}×", f"{floor_s:.0f} s")
    print_table(HEAD, [[title, *times]])
    print(pd.DataFrame(ours.summary["stages"]).groupby("stage", sort=False)["seconds"].sum().round(1).to_dict())


def one(data: Path, home: Path) -> None:
    file = on_brussels(data, home, "one")
    ours = race(file, home)
    (key,) = (it["key"] for it in ours.summary["stages"] if it["stage"] == "simulate")
    after_s = time.time() - (home / "store" / key / "files/orchestrator.final.json").stat().st_mtime
    print(f"After SUMO: {after_s:.1f} s. Other matching: {race(file, home, 'matching.alpha=0.5').seconds:.1f} s.")
    side_by_side("One scenario", ours, [Study(home / "baseline", data / NETWORK, data / TRIPS)])


def replications(data: Path, home: Path) -> None:
    ours = race(on_brussels(data, home, "four", replications=4), home)
    side_by_side("Four replications", ours, [Study(home / "baseline", data / NETWORK, data / TRIPS, 4)])


def namur(data: Path, home: Path) -> None:
    """On free-flow routes 150,000 trips can jam. Then the jam sets the time, and each side has a jam of its own."""
    _namur_variants("Six Namur variants that flow", [50_000, 100_000], home / "six")
    _namur_variants("All nine", [50_000, 100_000, 150_000], home / "nine")


def _namur_variants(title: str, vehicles: list[int], home: Path) -> None:
    """One replication each. Only our side has to make the network, the people and the trips."""
    home.mkdir()
    sweep = {"demand.vehicles": vehicles}
    file = scenario(home, "variants", extends=SCENARIOS / "namur_sweep.yaml", replications=1, sweep=sweep)
    ours = race(file, home, "demand.routing=free_flow")
    folder, studies = Path(ours.summary["folder"]), []
    for name, trips in pd.read_parquet(folder / "trips.parquet").groupby("variant"):
        lines = (
            f'<trip id="{it.trip_id}" depart="{it.depart:.0f}" from="{it.from_edge}" to="{it.to_edge}" '
            'departLane="best" departSpeed="max"/>'
            for it in trips.itertuples()
        )
        (home / f"{name}.xml").write_text("\n".join(["<routes>", *lines, "</routes>"]))
        network = folder / f"sumo/{name}/0/network.net.xml.gz"
        studies.append(Study(home / name, network, home / f"{name}.xml", sensors=200, end_s=86_400))
    print(ours.summary["status"])
    side_by_side(title, ours, sorted(studies, key=lambda it: -it.trips.stat().st_size))


def windows(data: Path, home: Path) -> None:
    """A quiet day, a busy one, and one that jams, each in one piece and in windows."""

    def row(title: str, file: Path) -> list[object]:
        runs = []
        for cores in ("1", "2"):
            with patch.dict(os.environ, ORCHESTRATOR_CPUS=cores):
                runs.append(race(file, home / f"{file.stem}{cores}").summary)
        folders = [Path(it["folder"]) for it in runs]
        tables = [{it.name: keys.file_digest(it) for it in folder.rglob("*.parquet")} for folder in folders]
        same = tables[0] == tables[1] and runs[0]["simulations"] == runs[1]["simulations"]
        used = re.findall(r"in (\d+ of \d+) windows", (folders[1] / "sumo/base/0/orchestrator.log").read_text())
        times = (f"{it['seconds']:.1f} s" for run in runs for it in run["stages"] if it["stage"] == "simulate")
        day = runs[0]["simulations"][0]
        return [title, f"{day['mean_time_loss_s']:.0f} s", f"{day['teleports']:,}", *times, *used, same]

    def in_namur(vehicles: int) -> Path:
        network = {"file": data / "namur/namur_major.osm"}
        return scenario(home, f"namur{vehicles}", network=network, demand={"vehicles": vehicles})

    cases = {
        "Brussels": on_brussels(data, home, "quiet"),
        **{f"Namur, {it:,}": in_namur(it) for it in (75_000, 100_000)},
    }
    head = ["Day", "Time loss", "Teleports", "One core", "Two", "Windows used", "The same tables and figures"]
    print_table(head, (row(*it) for it in cases.items()))


def routing(data: Path, home: Path) -> None:
    """duaIterate.py has its routes after five routings and four simulations. The fifth only scores them."""
    ours = race(on_brussels(data, home, "aware", "congestion_aware"), home)
    passed = ["sumo--time-to-impatience", "20", "duarouter--routing-threads", "2", "sumo--seed", "1"]
    passed += ["sumo--duration-log.statistics", "true"]
    options = ["-n", data / NETWORK, "-t", data / TRIPS, "-l", "5", "--mesosim", "--meso-junctioncontrol"]
    options += ["--routing-algorithm=CCH", "--disable-tripinfos", "--disable-summary", "--no-gzip", *passed]
    script, started = programs.SUMO_HOME / "tools/assign/duaIterate.py", time.time()
    subprocess.run(
        [sys.executable, script, *options], cwd=home, env=programs.environment(), check=True, stdout=sys.stderr
    )
    theirs_s, routed_s = time.time() - started, max(it.stat().st_mtime for it in home.glob("004/*.rou.*")) - started
    losses = re.findall(r"TimeLoss: ([\d.]+)", "".join(it.read_text() for it in sorted(home.glob("00?/*.sumo.log"))))
    ready_s = ours.seconds - sum(
        it["seconds"] for it in ours.summary["stages"] if it["stage"] in ("simulate", "collect")
    )
    print_table(
        ["", "To the routes", "With their simulation", "Time loss, s"],
        [
            ["Ours", f"{ready_s:.0f} s", f"{ours.seconds:.0f} s", ours.summary["simulations"][0]["mean_time_loss_s"]],
            ["`duaIterate.py`", f"{routed_s:.0f} s", f"{theirs_s:.0f} s", ", ".join(losses)],
        ],
    )


def tiny(data: Path, home: Path) -> None:
    file = small_city(home / "city")
    plain = ("-n", "small.net.xml", "-r", "small.xml", *MESO)
    with ThreadPoolExecutor(baseline.CORES) as cores:
        plain_s = timed(lambda: list(cores.map(lambda _: sumo("sumo", *plain, folder=file.parent), range(TINY))))
    with Daemon(home / "home") as daemon:
        files = {str(it): keys.file_digest(it) for it in file.parent.iterdir()}
        daemon.command("submit", file, "--set=replications=4")
        for path, digest in files.items():
            daemon.ask("PUT", f"/api/files/{digest}", data=Path(path).read_bytes())

        def separately() -> None:
            for seed in range(100, 100 + TINY):
                daemon.ask(
                    "POST", "/api/runs", json={"scenario": str(file), "files": files, "overrides": [f"seed={seed}"]}
                )
            until(lambda: daemon.ask("GET", "/api/runs?limit=1").json()["counts"]["healthy"] == TINY + 2, 600, 0.3)

        def row(title: str, work: Callable[[], object]) -> list[str]:
            psutil.cpu_percent()
            seconds = timed(work)
            return [title, f"{seconds:.0f} s", f"{(seconds - plain_s) / TINY:.2f} s", f"{psutil.cpu_percent():.0f}%"]

        together = row("One run", lambda: daemon.command("submit", file, f"--set=replications={TINY}", "--set=seed=2"))
        rows = [together, row("A run each", separately), ["Plain `sumo`", f"{plain_s:.0f} s", "", ""]]
    print_table([f"{TINY} simulations", "Wall time", "More for each", "Cores busy"], rows)


def scaling(data: Path, home: Path) -> None:
    """Random trips between nearby columns of a grid, at 4,000 an hour."""

    def row(title: str, side: int, hours: int, interval_s: int = 3600) -> list[object]:
        folder, rng = home / title.replace(" ", "_").replace(",", ""), np.random.default_rng(0)
        folder.mkdir()
        layout = ("--grid", f"--grid.number={side}", "--grid.length=150", "-o", "n.xml")
        sumo("netgenerate", *layout, folder=folder)
        edges = np.array(re.findall(r'<edge id="([^:"]+)"', (folder / "n.xml").read_text()))
        origins = rng.integers(len(edges), size=4000 * hours)
        ends = np.clip(
            origins + 4 * (side * rng.integers(-5, 6, len(origins)) + rng.integers(-5, 6, len(origins))), 0, None
        )
        trips = enumerate(zip(edges[origins], edges[np.where(ends < len(edges), ends, origins)], strict=True))
        lines = (f'<trip id="{n}" depart="{0.9 * n:.0f}" from="{a}" to="{b}"/>' for n, (a, b) in trips)
        (folder / "t.xml").write_text("\n".join(["<routes>", *lines, "</routes>"]))
        written = {"network.file": "n.xml", "demand.files": "t.xml", "simulation.interval": interval_s}
        stages = costs(scenario(folder, "s", **written), folder)
        own, sumo_s = stages.drop("simulate"), stages.loc["simulate", "seconds"]
        spent = f"{own['seconds'].sum():.1f} s", f"{own['peak_gb'].max():.1f} GB", f"{sumo_s:.1f} s"
        return [title, f"{len(edges):,}", f"{len(origins):,}", *spent]

    cases = [
        ("Base", 40, 8),
        ("Ten times the trips", 40, 80),
        ("Five-minute intervals", 40, 8, 300),
        ("Ten times the edges", 126, 8),
    ]
    print_table(["Case", "Edges", "Trips", "Our stages", "Their peak memory", "SUMO"], (row(*it) for it in cases))


def commands(data: Path, home: Path) -> None:
    command(["status"], home)

    def median_s(*words: object) -> str:
        environment = programs.environment() | {"ORCHESTRATOR_HOME": str(home)}
        runs = (
            timed(lambda: subprocess.run([COMMAND, *words], env=environment, capture_output=True, check=True))
            for _ in range(5)
        )
        return f"{np.median(list(runs)):.2f} s"

    cases = [
        ["--help"],
        ["status"],
        *(["validate", SCENARIOS / f"{it}.yaml"] for it in ("namur_100k", "brussels_simfree")),
    ]
    print_table(["Command", "Time"], ([" ".join(Path(word).name for word in it), median_s(*it)] for it in cases))


if __name__ == "__main__":
    run_parts({part.__name__: part for part in (one, replications, namur, windows, routing, tiny, scaling, commands)})
