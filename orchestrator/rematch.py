"""Placing a finished run's virtual sensors again, in this process and from the run's folder alone."""

import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
import pyarrow.compute as pc

from models import tables
from models.errors import InputError
from models.road_graph import RoadGraph
from models.sensors.settings import MatchingSettings
from models.settings import Settings
from orchestrator import keys, stages, sweep, yaml_file
from orchestrator.contents import TABLES, Contents, Part, journeys_file, sumo_folder
from orchestrator.entries import SWEEP, entries_of, from_overrides, merge, nest, under, where
from orchestrator.finished_run import FinishedRun
from orchestrator.run_folder import check_target, write_run
from orchestrator.scenario import seed_for
from orchestrator.summary import FORMAT_VERSION, Summary, of_variants, versions
from workers import restore
from workers.job import Facts, Job
from workers.stages.map import draw_map
from workers.stages.match import match
from workers.sumo.configuration import NETWORK
from workers.sumo.network_file import read_network


class _Matching(Settings):
    matching: MatchingSettings = MatchingSettings()


@dataclass(frozen=True)
class _Wanted:
    origin: Summary
    values: sweep.Values
    settings: MatchingSettings


@dataclass
class _Reopened:
    """One variant, laid out as the stages that made it had left it."""

    map: Path
    inputs: dict[str, Path] = field(default_factory=dict)
    facts: dict[str, Facts] = field(default_factory=dict)
    tables: list[tuple[str, Path, int | None]] = field(default_factory=list)


def rematch(run: FinishedRun, overrides: Sequence[str], out: Path, say: Callable[[str], None]) -> Summary:
    """Writes a whole run to `out`, with a variant for each of the run's and each of the sweep's."""
    wanted = _wanted(run, overrides)
    code = keys.code_digest(stages.MATCH.module)
    fingerprint = keys.digest(run.summary["fingerprint"], code, [(it.origin["name"], it.settings) for it in wanted])
    check_target(out, fingerprint)
    summary: Summary = run.summary | {"failures": [], "simulations": [], "stages": []}
    contents, variants, reopened = Contents(), [], dict[str, _Reopened]()
    with TemporaryDirectory() as scratch:
        for name, it in zip(sweep.names_of([it.values for it in wanted]), wanted, strict=True):
            old, scenario = it.origin["name"], it.origin["scenario"]
            if old not in reopened:
                reopened[old] = _reopen(run, it.origin, Path(mkdtemp(dir=scratch)), say)
            source, started = reopened[old], time.monotonic()
            job = Job(source.inputs, Path(mkdtemp(dir=scratch)), source.facts)
            meso, seed = scenario["simulation"]["mode"] == "meso", seed_for(scenario["seed"], "match")
            facts = match(job, settings=it.settings, meso=meso, seed=seed)
            seconds = round(time.monotonic() - started, 3)
            say(f"✓ {summary['name']}/{name}/match: {seconds:.1f} s")

            for table, folder, replication in source.tables:
                contents.tables[table].append(Part(folder, name, replication))
            for number in (simulation["replication"] for simulation in run.simulations(it.origin)):
                if (folder := run.folder / sumo_folder(old, number)).exists():
                    contents.copies[sumo_folder(name, number)] = folder
            contents.add_pictures(name, source.map)
            contents.add_match(name, job.output, (int(role) for role in job.inputs if role.isdigit()), job.inputs["0"])

            scenario = scenario | {"matching": it.settings.model_dump(mode="json")}
            found = {"errors": facts["methods"], "trade_off": facts["trade_off"]}
            variants.append(it.origin | {"name": name, "values": it.values, "scenario": scenario} | found)
            for key in ("failures", "simulations", "stages"):
                kept = [row for row in run.summary[key] if row["variant"] == old and row.get("stage") != "match"]
                summary[key] += [row | {"variant": name} | ({"cached": True} if "key" in row else {}) for row in kept]
            stage = {"stage": "match", "variant": name, "replication": None, "trial": None}
            summary["stages"].append(
                stage | {"key": keys.digest(fingerprint, name), "cached": False, "seconds": seconds}
            )
        summary |= of_variants(variants) | {"format_version": FORMAT_VERSION, "fingerprint": fingerprint}
        summary["matched_again"] = {"run": str(run.folder.resolve()), "versions": versions()}
        write_run(out, contents, summary)
    return summary


def _wanted(run: FinishedRun, overrides: Sequence[str]) -> list[_Wanted]:
    problems: list[str] = []
    layers = list(from_overrides(overrides, problems))
    changed = [key[1:] if under(key, SWEEP) else key for layer in layers for key in layer]
    problems += [
        f"--set: {'.'.join(key)}: match changes only the keys under matching. Submit the scenario to change others."
        for key in changed
        if key and key[0] != "matching"
    ]
    problems += [
        f"{run.folder}: {it['name']} has no virtual sensors to place again, since a stage before them failed."
        for it in run.variants
        if not it["errors"]
    ]
    wanted: dict[str, _Wanted] = {}
    for origin in [] if problems else run.variants:
        earlier = entries_of(yaml_file.Document("the run", {"matching": origin["scenario"]["matching"]}), run.folder)
        kept = {
            name: value
            for name, value in origin["values"].items()
            if not any(under(key := tuple(name.split(".")), it) or under(it, key) for it in changed if it)
        }
        for swept, entries in sweep.expand(merge([earlier, *layers])):
            if checked := yaml_file.validate(_Matching, nest(entries), where(entries, "--set"), problems):
                values = kept | sweep.typed(swept, checked)
                # Variants that differed only in what is now set have become one.
                wanted.setdefault(repr((values, checked)), _Wanted(origin, values, checked.matching))
    if len(wanted) > sweep.MAX_VARIANTS:
        problems.append(f"--set: sweep: gives {len(wanted):,} variants; the limit is {sweep.MAX_VARIANTS:,}.")
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return list(wanted.values())


def _reopen(run: FinishedRun, variant: Summary, folder: Path, say: Callable[[str], None]) -> _Reopened:
    first_day = sumo_folder(variant["name"], 0)
    graph, reopened = read_network(run.file(first_day / NETWORK))[0], _Reopened(Path(mkdtemp(dir=folder)))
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


def _restore_days(run: FinishedRun, variant: Summary, folder: Path, reopened: _Reopened) -> None:
    """The augmented counts have every interval, even those without traffic."""
    times = run.table("augmented_counts", variant, ["replication", "begin", "end"])
    for number in (it["replication"] for it in run.simulations(variant) if it["status"] != "failed"):
        own = times.filter(pc.field("replication") == number)
        if not len(own) or not (folder / str(number) / "turn_counts.parquet").exists():
            raise InputError(f"{run.folder}: replication {number} of {variant['name']} has no traffic to match on.")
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
