"""What a competent modeller scripts today, on both cores: duarouter, sumo, sumolib's parse_fast and networkx."""

import random
import subprocess
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import networkx as nx
import pandas as pd
import sumolib

from workers.sumo import programs

CORES = 2
INTERVAL_S = 3600
MESO = ("--mesosim", "--meso-junction-control", "--time-to-impatience=20", "--no-step-log", "--no-warnings")
MEASURED = ("traveltime", "density", "occupancy", "timeLoss", "speed", "departed", "arrived", "entered", "left")


@dataclass(frozen=True)
class Study:
    folder: Path
    network: Path
    trips: Path
    replications: int = 1
    sensors: int = 369
    end_s: int = -1
    """By default, when the last vehicle has arrived."""


def sumo(name: str, *arguments: object, folder: Path) -> str:
    words = [programs.program(name), *map(str, arguments)]
    return subprocess.run(
        words, cwd=folder, env=programs.environment(), check=True, capture_output=True, text=True
    ).stdout


def run(studies: list[Study]) -> None:
    """Each step waits for a free core, and for nothing else that it does not need."""
    with ProcessPoolExecutor(CORES) as cores, ThreadPoolExecutor(100) as waiting:

        def day(study: Study, seed: int) -> None:
            folder = cores.submit(simulate, study, seed).result()
            for read in [cores.submit(it, folder) for it in (read_edges, read_turns)]:
                read.result()

        def whole(study: Study) -> None:
            cores.submit(route, study, max(1, CORES // len(studies))).result()
            list(waiting.map(day, [study] * study.replications, range(1, study.replications + 1)))
            cores.submit(match, study).result()

        list(waiting.map(whole, studies))


def route(study: Study, threads: int) -> None:
    study.folder.mkdir(parents=True)
    options = ("--routing-algorithm=CCH", f"--routing-threads={threads}", "--alternatives-output=NUL", "--no-step-log")
    sumo("duarouter", "-n", study.network, "-r", study.trips, "-o", "routes.xml", *options, folder=study.folder)


def simulate(study: Study, seed: int) -> Path:
    folder = study.folder / str(seed)
    folder.mkdir()
    asked = f'period="{INTERVAL_S}" excludeEmpty="true" writeAttributes="{" ".join(MEASURED)}"'
    (folder / "add.xml").write_text(f'<additional><edgeData id="e" file="edges.xml" {asked}/></additional>')
    outputs = ("-a", "add.xml", "--vehroute-output=routes.xml", "--vehroute-output.exit-times")
    inputs = ("-n", study.network, "-r", "../routes.xml", f"--seed={seed}", f"--end={study.end_s}")
    sumo("sumo", *inputs, *MESO, *outputs, folder=folder)
    return folder


def read_edges(folder: Path) -> None:
    rows = sumolib.xml.parse_fast_nested(str(folder / "edges.xml"), "interval", ["begin"], "edge", ["id", *MEASURED])
    table = pd.DataFrame([(*edge, interval.begin) for interval, edge in rows], columns=["id", *MEASURED, "begin"])
    table.astype(dict.fromkeys(table.columns[1:], float)).to_parquet(folder / "edge_metrics.parquet")


def read_turns(folder: Path) -> None:
    turns = Counter()
    for it in sumolib.xml.parse_fast(str(folder / "routes.xml"), "route", ["edges", "exitTimes"]):
        turns.update(
            zip(pairwise(it.edges.split()), [float(s) // INTERVAL_S for s in it.exitTimes.split()], strict=False)
        )
    rows = [(*pair, interval * INTERVAL_S, count) for (pair, interval), count in turns.items()]
    pd.DataFrame(rows, columns=["from", "to", "begin", "count"]).to_parquet(folder / "turn_counts.parquet")


def match(study: Study) -> None:
    """The published method, with the least turn count along the way as the flow between two edges."""
    metrics, turns = (pd.read_parquet(study.folder / f"1/{it}.parquet") for it in ("edge_metrics", "turn_counts"))
    graph = nx.DiGraph()
    graph.add_weighted_edges_from((*pair, it) for pair, it in turns.groupby(["from", "to"])["count"].sum().items())
    occupancy = metrics.pivot_table("occupancy", "id", "begin", fill_value=0)
    occupancy = defaultdict(float, zip(occupancy.index, occupancy.to_numpy(), strict=True))
    sensors, pairs = random.Random(0).sample(sorted(graph), study.sensors), []
    for sensor in sensors:
        for edge, path in nx.single_source_shortest_path(graph, sensor, 5).items():
            if edge != sensor:
                flow = min(graph.edges[turn]["weight"] for turn in pairwise(path))
                pairs.append((sensor, edge, flow, abs(occupancy[sensor] - occupancy[edge]).mean()))
    pairs = pd.DataFrame(pairs, columns=["sensor", "edge", "flow", "gap"])
    ranked = pairs.assign(score=pairs.eval("0.2 * flow / flow.max() - 0.8 * gap / gap.max()")).sort_values("score")
    taken, virtual = set(sensors), {}
    for sensor, edge in ranked[["sensor", "edge"]].to_numpy()[::-1]:
        if sensor not in virtual and edge not in taken:
            taken.add(virtual.setdefault(sensor, edge))
    for seed in range(1, study.replications + 1):
        day = pd.read_parquet(study.folder / f"{seed}/edge_metrics.parquet", filters=[("id", "in", list(taken))])
        day.to_parquet(study.folder / f"{seed}/augmented_counts.parquet")
