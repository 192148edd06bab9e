"""Every feature but simulating, on a small and a large input: `python benchmarks/features.py DATA [PART]...`."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measure import SCENARIOS, command, print_table, run_parts, scenario, submit, timed
from speed import NETWORK, on_brussels
from stages import costs

import orchestrator

Rows = Iterator[tuple[str, str, float, float | None]]
"""Feature, input, seconds and peak memory."""


def _command(feature: str, size: str, home: Path, *arguments: object):
    done = command(arguments, home, compiled=True)
    return feature, size, done.seconds, done.peak_gb


def _stages(size: str, file: Path, home: Path, *names: str) -> Rows:
    for name, cost in costs(file, home, until=names[-1:]).loc[list(names)].iterrows():
        yield f"Stage `{name}`", size, cost["seconds"], cost["peak_gb"]


def population(data: Path, home: Path) -> Rows:
    whole, model, out = data / "people/korea_hts_sample.parquet", home / "model", home / "people.parquet"
    pd.read_parquet(whole).head(1000).to_csv(home / "few.csv", index=False)
    for size, survey in (("1,000 respondents", home / "few.csv"), ("53,315 respondents", whole)):
        yield _command("`population fit`", size, home, "population", "fit", survey, "--out", model)
    for size in (10_000, 1_000_000):
        people = f"{size:,} people"
        yield _command("`population sample`", people, home, "population", "sample", model, "--size", size, "--out", out)
        yield _command("`population evaluate`", people, home, "population", "evaluate", out, "--reference", whole)


def demand(data: Path, home: Path) -> Rows:
    for size in (10_000, 500_000):
        file = scenario(home, "demand", network={"file": data / NETWORK}, demand={"vehicles": size})
        yield from _stages(f"{size:,} trips in Brussels", file, home, "population", "trips", "routes")


def maps(data: Path, home: Path) -> Rows:
    for size, name in (
        ("Namur's main roads", "namur/namur_major.osm"),
        ("Brussels", "brussels/brussels_roads_2013.osm.gz"),
    ):
        yield from _stages(f"OSM: {size}", scenario(home, "map", network={"file": data / name}), home, "network")


def counts(data: Path, home: Path) -> Rows:
    """The twin's day of hourly counts at 369 sensors, repeated with noise."""
    day, rng = pd.read_csv(data / "brussels_twin/fit_counts.csv"), np.random.default_rng(0)
    for days in (1, 30, 365):
        rows = pd.concat(day.assign(begin=day["begin"] + 86_400 * it) for it in range(days))
        stamps = pd.Timestamp("2024-01-01") + pd.to_timedelta(rows["begin"], unit="s")
        rows.assign(begin=stamps, count=rng.poisson(rows["count"])).drop(columns="end").to_csv(
            home / "c.csv", index=False
        )
        files = {"sensors.file": data / "brussels_twin/fit_sensors.csv", "counts": {"file": "c.csv", "day": "weekday"}}
        file = scenario(home, "counts", network={"file": data / NETWORK}, **files)
        yield from _stages(f"{len(rows):,} counts", file, home, "sensors")


def calibration(data: Path, home: Path) -> Rows:
    for size, network, prefix in (
        ("Bologna, 38 sensors", "bologna/joined_lanes.net.xml", "bologna/day"),
        ("Brussels, 369 sensors", NETWORK, "brussels_twin/fit"),
    ):
        files = {f"{it}.file": data / f"{prefix}_{it}.csv" for it in ("sensors", "counts")}
        file = scenario(home, "fitted", network={"file": data / network}, **files)
        yield from _stages(size, file, home, "candidates", "fit", "draw")


def results(data: Path, home: Path) -> Rows:
    for size, file in (("`quickstart`", SCENARIOS / "quickstart.yaml"), ("Brussels", on_brussels(data, home, "large"))):
        folder = submit(file, home, gauge=False).summary["folder"]
        yield _command("`submit` from the cache, with the report", size, home, "submit", file)
        yield _command("`match`", size, home, "match", folder, "--set=matching.alpha=0.5", "--out", f"{folder}.again")
        yield _command("`compare`", size, home, "compare", folder, f"{folder}.again")
        started, run = time.perf_counter(), orchestrator.open_run(folder)
        run.table("edge_metrics")
        yield "`open_run` and `table`", size, time.perf_counter() - started, None
        yield "`series`, with the network", size, timed(run.series), None


def _printing(part: Callable[[Path, Path], Rows]) -> Callable[[Path, Path], None]:
    def printed(data: Path, home: Path) -> None:
        rows = ([*names, f"{s:.1f} s", f"{gb:.1f} GB" if gb else ""] for *names, s, gb in part(data, home))
        print_table(["Feature", "Input", "Time", "Peak memory"], rows)

    return printed


if __name__ == "__main__":
    run_parts({it.__name__: _printing(it) for it in (population, demand, maps, counts, calibration, results)})
