"""Placing a finished run's virtual sensors again, in this process and from the run's folder alone."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from models.errors import InputError
from models.road_graph import RoadGraph
from models.sensors.settings import MatchingSettings
from models.settings import Settings
from orchestrator.cache import keys
from orchestrator.loading import sweep, yaml_file
from orchestrator.loading.entries import SWEEP, entries_of, from_overrides, merge, nest, under, where
from orchestrator.loading.scenario import seed_for
from orchestrator.planning import stages
from orchestrator.results.contents import Contents, Part, sumo_folder
from orchestrator.results.finished_run import FinishedRun
from orchestrator.results.publishing import check_target
from orchestrator.results.reopening import Reopened, reopen
from orchestrator.results.run_folder import write_run
from orchestrator.results.summary import FORMAT_VERSION, Summary, of_variants, versions
from workers.job import Job
from workers.stages.match import match


class _Matching(Settings):
    matching: MatchingSettings = MatchingSettings()


@dataclass(frozen=True)
class _Wanted:
    origin: Summary
    values: sweep.Values
    settings: MatchingSettings


def rematch(run: FinishedRun, overrides: Sequence[str], out: Path, say: Callable[[str], None]) -> Summary:
    """Writes a whole run to `out`, with a variant for each of the run's and each of the sweep's."""
    wanted = _wanted(run, overrides)
    code = keys.code_digest(stages.MATCH.module)
    fingerprint = keys.digest(run.summary["fingerprint"], code, [(it.origin["name"], it.settings) for it in wanted])
    check_target(out, fingerprint)
    summary: Summary = run.summary | {"failures": [], "simulations": [], "stages": []}
    contents, variants, reopened, graphs = Contents(), [], dict[str, Reopened](), dict[str, RoadGraph]()
    with TemporaryDirectory() as scratch:
        for name, it in zip(sweep.names_of([it.values for it in wanted]), wanted, strict=True):
            old, scenario = it.origin["name"], it.origin["scenario"]
            if old not in reopened:
                reopened[old] = reopen(run, it.origin, Path(mkdtemp(dir=scratch)), graphs, say)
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
        earlier = entries_of(yaml_file.Document("the run", {"matching": origin["scenario"]["matching"]}), Path)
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
