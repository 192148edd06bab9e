"""One variant of a finished run, laid out again as the stages that made it had left it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pyarrow.compute as pc

from models import tables
from models.errors import InputError
from models.road_graph import RoadGraph
from orchestrator.cache import keys
from orchestrator.results.contents import TABLES, journeys_file, sumo_folder
from orchestrator.results.finished_run import FinishedRun
from orchestrator.results.summary import Summary
from workers import restore
from workers.job import Facts, Job
from workers.stages.map import draw_map
from workers.sumo.file_names import NETWORK
from workers.sumo.network_file import read_network


@dataclass
class Reopened:
    map: Path
    inputs: dict[str, Path] = field(default_factory=dict)
    facts: dict[str, Facts] = field(default_factory=dict)
    tables: list[tuple[str, Path, int | None]] = field(default_factory=list)


def reopen(
    run: FinishedRun, variant: Summary, folder: Path, graphs: dict[str, RoadGraph], say: Callable[[str], None]
) -> Reopened:
    """`graphs` has the networks that were read for other variants, by their file's digest."""
    network = run.file(sumo_folder(variant["name"], 0) / NETWORK)
    if (digest := keys.file_digest(network)) not in graphs:
        graphs[digest] = read_network(network)[0]
    graph, reopened = graphs[digest], Reopened(Path(mkdtemp(dir=folder)))
    graph.save(folder)
    reopened.inputs = {"network": folder, "sensors": folder}
    reopened.facts = {"network": variant["network"] | {"notices": variant["notices"]}, "sensors": variant["sensors"]}
    for name in dict.fromkeys(name for names in TABLES.values() for name in names if run.has(f"{name}.parquet")):
        table = run.table(name, variant).drop_columns("variant").replace_schema_metadata()
        by_day = "replication" in table.column_names
        for number in pc.unique(table["replication"]).to_pylist() if by_day else [None]:
            place = folder / str(number) if by_day else folder
            place.mkdir(exist_ok=True)
            rows = table.filter(pc.field("replication") == number).drop_columns("replication") if by_day else table
            tables.write(place, name, rows)
            reopened.tables.append((name, place, number))
    _restore_days(run, variant, folder, reopened)
    if "counts" in variant["sensors"]:
        sensors, count_fit = tables.read(folder, "sensors"), tables.read(folder / "0", "count_fit")
        restore.observations_of(sensors, count_fit, np.array(reopened.facts["0"]["bounds_s"]), graph).save(folder)
    _restore_journeys(run, variant, graph, folder / "0", say)
    facts = {"network": reopened.facts["network"], "traffic": reopened.facts["0"]}
    draw_map(Job({"network": folder, "traffic": folder / "0"}, reopened.map, facts))
    return reopened


def _restore_days(run: FinishedRun, variant: Summary, folder: Path, reopened: Reopened) -> None:
    """The augmented counts have every interval, even those without traffic."""
    times = run.table("augmented_counts", variant, ["replication", "begin", "end"])
    for number in (it["replication"] for it in run.simulations(variant) if it["status"] != "failed"):
        own = times.filter(pc.field("replication") == number)
        if not len(own) or not (folder / str(number) / "turn_counts.parquet").exists():
            raise InputError(f"{run.folder}: replication {number} of {variant['name']} has no turns to match on.")
        reopened.inputs[str(number)] = folder / str(number)
        reopened.facts[str(number)] = {"bounds_s": np.union1d(own["begin"], own["end"]).tolist()}


def _restore_journeys(
    run: FinishedRun, variant: Summary, graph: RoadGraph, target: Path, say: Callable[[str], None]
) -> None:
    if run.summary["format_version"] == 1:
        say("This run is of format 1, which kept no journeys, so SUMO repeats replication 0. The new folder has them.")
        restore.replay_journeys(run.folder / sumo_folder(variant["name"], 0), graph, target)
    else:
        shutil.copyfile(run.file(journeys_file(variant["name"])), target / "journeys.parquet")
