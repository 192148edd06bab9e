"""Calibration beside SUMO's routeSampler.py: `python benchmarks/calibration.py DATA [PART]...`.

The parts are matching, twin, bologna and capacity; by default all. Every fit is scored here, from a simulation's
edge data, with the same SUMO options for all methods. The twin's validation sensors are given to no method.
"""

import gzip
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from lxml import etree
from measure import Measured, run_parts, scenario, submit

from workers.sumo import programs

SAMPLER_CANDIDATES = 20_000
BASELINE_TIMEOUT_S = 180
"""A city that has locked up takes SUMO hours."""
HEAD = "| Method | Fitted RMSE | Fitted GEH < 5 | Validation RMSE | Vehicles in trouble | Fit | Whole run | Memory |"


def measured(prefix: Path) -> pd.DataFrame:
    sensors = pd.read_csv(f"{prefix}_sensors.csv", dtype=str)
    return pd.read_csv(f"{prefix}_counts.csv", dtype={"sensor_id": str}).merge(sensors[["sensor_id", "edge_id"]])


def errors(run: Measured, counts: pd.DataFrame) -> tuple[float, float]:
    """RMSE, and the share of hourly counts with GEH under 5."""
    metrics = pd.read_parquet(Path(run.summary["folder"]) / "edge_metrics.parquet").query("replication == 0")
    cells = pd.MultiIndex.from_frame(counts[["edge_id", "begin"]].astype({"begin": float}))
    simulated = metrics.set_index(["edge_id", "begin"])["count"].reindex(cells, fill_value=0).to_numpy()
    squared = (simulated - counts["count"].to_numpy()) ** 2
    return np.sqrt(squared.mean()), np.mean(2 * squared < 25 * np.maximum(simulated + counts["count"], 1))


def report(label: str, run: Measured, fit_s: float, fitted: pd.DataFrame, validation: pd.DataFrame | None) -> None:
    account = run.summary["simulations"][0]
    trouble = sum(account[it] for it in ("teleported", "unroutable", "never_inserted", "stuck")) / account["planned"]
    rmse, good = errors(run, fitted)
    unseen = "" if validation is None else f"{errors(run, validation)[0]:.1f}"
    cells = [label, f"{rmse:.1f}", f"{good:.1%}", unseen, f"{trouble:.2%} ({run.summary['status']})", f"{fit_s:.0f} s"]
    print("|", " | ".join([*cells, f"{run.seconds:.0f} s", f"{run.peak_gb:.1f} GB"]), "|", flush=True)


def route_sampler(home: Path, network: Path, trips: list[dict[str, str]], counts: pd.DataFrame) -> tuple[Path, float]:
    """Routes from duarouter's candidates, and the seconds that routeSampler took."""
    root, data = etree.Element("routes"), etree.Element("data")
    for index, trip in enumerate(trips):
        etree.SubElement(root, "trip", trip, id=str(index), depart="0")
    for (begin, end), rows in counts.groupby(["begin", "end"]):
        interval = etree.SubElement(data, "interval", id="counts", begin=str(begin), end=str(end))
        for edge_id, count in zip(rows["edge_id"], rows["count"], strict=True):
            etree.SubElement(interval, "edge", id=edge_id, entered=str(count))
    for name, element in (("trips.xml", root), ("counts.xml", data)):
        etree.ElementTree(element).write(home / name, pretty_print=True)
    routing = [
        "-n",
        str(network),
        "-r",
        "trips.xml",
        "-o",
        "candidates.xml",
        "--routing-algorithm=CCH",
        "--ignore-errors",
    ]
    programs.run(programs.program("duarouter"), *routing, folder=home)
    command = [sys.executable, programs.SUMO_HOME / "tools/routeSampler.py", "-r", "candidates.xml", "-d", "counts.xml"]
    command += ["-o", "sampled.rou.xml", "--attributes", 'departLane="best" departSpeed="max"']
    started = time.perf_counter()
    subprocess.run(command, cwd=home, env=programs.environment(), check=True, capture_output=True)
    return home / "sampled.rou.xml", time.perf_counter() - started


def compare(home: Path, network: Path, prefix: Path, validation: pd.DataFrame | None, trips: Path | None) -> None:
    """routeSampler's candidates are `trips` or else those of our own prior, before any calibration."""
    print(HEAD, "|---" * 8 + "|", sep="\n")
    counts = measured(prefix)
    files = {role: {"file": f"{prefix}_{role}.csv"} for role in ("sensors", "counts")}
    files["counts"]["generated"] = validation is not None
    for strategy in ("simbased", "simfree"):
        # simbased goes first, on an empty cache. simfree's whole run is then only its last stages.
        run = submit(
            scenario(home, strategy, network={"file": network}, calibration={"strategy": strategy}, **files), home
        )
        fitting = ("fit",) if strategy == "simfree" else ("fit", "draw", "simulate", "collect", "score")
        stages = [it for it in run.summary["stages"] if it["stage"] in fitting and it["replication"] is None]
        report(f"`{strategy}`", run, sum(it["seconds"] for it in stages), counts, validation)
        print(
            json.dumps(run.summary["calibration"]),
            {it["stage"]: it["seconds"] for it in run.summary["stages"]},
            file=sys.stderr,
        )
    if trips:
        with gzip.open(trips) as file:
            ends = [{"from": it.get("from"), "to": it.get("to")} for it in etree.parse(file).iter("trip")]
    else:
        key = next(it["key"] for it in run.summary["stages"] if it["stage"] == "trips")
        prior = pd.read_parquet(home / "store" / key / "files/trips.parquet")
        ends = [{"from": start, "to": end} for start, end in zip(prior["from_edge"], prior["to_edge"], strict=True)]
    routes, fit_s = route_sampler(home, network, ends[:: len(ends) // SAMPLER_CANDIDATES], counts)
    simulation = {"end": 86_400, "timeout": BASELINE_TIMEOUT_S}
    baseline = scenario(home, "sampler", network={"file": network}, demand={"files": routes}, simulation=simulation)
    run = submit(baseline, home, may_fail=True)
    if run.summary["failures"]:
        log = (Path(run.summary["folder"]) / "sumo/base/0/orchestrator.log").read_text()
        teleports = re.findall(r"Teleporting vehicle.*time=(\d+)", log)
        when = f"{len(teleports):,} teleports by {int(teleports[-1]) / 3600:.1f} h"
        print(f"| `routeSampler.py` | stopped after {BASELINE_TIMEOUT_S} s | | | {when} | {fit_s:.0f} s | | |")
    else:
        report("`routeSampler.py`", run, fit_s, counts, validation)


def twin(data: Path, home: Path) -> None:
    validation, brussels = measured(data / "brussels_twin/validation"), data / "brussels"
    compare(
        home,
        brussels / "brussels_2013.net.xml.gz",
        data / "brussels_twin/fit",
        validation,
        brussels / "trips_100k.xml.gz",
    )


def bologna(data: Path, home: Path) -> None:
    compare(home, data / "bologna/joined_lanes.net.xml", data / "bologna/day", None, None)


def matching(data: Path, home: Path) -> None:
    truth = pd.concat(pd.read_csv(data / f"brussels_twin/{it}_sensors.csv", dtype=str) for it in ("fit", "validation"))
    truth.drop(columns="edge_id").to_csv(home / "sensors.csv", index=False)
    (home / "trip.xml").write_text(
        f'<routes><vehicle id="0" depart="0"><route edges="{truth["edge_id"].iloc[0]}"/></vehicle></routes>'
    )
    network = {"file": data / "brussels/brussels_2013.net.xml.gz"}
    run = submit(
        scenario(home, "matching", network=network, demand={"files": "trip.xml"}, sensors={"file": "sensors.csv"}), home
    )
    found = pd.read_parquet(Path(run.summary["folder"]) / "sensors.parquet").merge(truth, on="sensor_id")
    right = found["edge_id_x"] == found["edge_id_y"]
    doubted = found["doubt"][~right].notna().sum()
    print(f"{right.sum()} of {len(truth)} sensors on the right edge; {doubted} of the others marked as in doubt")


def capacity(data: Path, home: Path) -> None:
    print("| Network | Trips | Status | Teleported | Mean trip | Mean time loss |", "|---" * 6 + "|", sep="\n")
    for network, demands in (
        ("namur/namur_major.osm", (50_000, 75_000, 100_000, 150_000)),
        ("brussels/brussels_2013.net.xml.gz", (120_000, 200_000, 280_000)),
        ("brussels/brussels_roads_2013.osm.gz", (120_000,)),
    ):
        for vehicles in demands:
            run = submit(scenario(home, "load", network={"file": data / network}, demand={"vehicles": vehicles}), home)
            it = run.summary["simulations"][0]
            cells = [f"`{Path(network).name}`", f"{vehicles:,}", it["status"], f"{it['teleported']:,}"]
            print(
                "|",
                " | ".join([*cells, f"{it['mean_trip_m'] / 1000:.1f} km", f"{it['mean_time_loss_s']:.0f} s"]),
                "|",
                flush=True,
            )
            if it["status"] != "healthy":
                break


if __name__ == "__main__":
    run_parts({part.__name__: part for part in (matching, twin, bologna, capacity)})
