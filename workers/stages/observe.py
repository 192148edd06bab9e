"""The user's sensors and counts, on the network and in the simulation's intervals."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from models import tables
from models.arrays import Floats
from models.calibration import cleaning
from models.calibration.observations import Observations
from models.errors import InputError
from models.road_graph import RoadGraph
from models.sensors.locating import Locator
from models.sensors.settings import SensorMapping
from workers.counts.counts_file import read_counts
from workers.counts.sensors_file import read_sensors
from workers.counts.settings import CountMapping
from workers.job import Facts, Job
from workers.projection import to_metres
from workers.sumo.settings import MAX_INTERVALS

URBAN_LANE_PER_HOUR, FAST_LANE_PER_HOUR, FAST_FROM_MS = 2000, 2600, 20
GENERATED = "The counts are generated, not measured."
SIMULATED = "All counts are simulated, not measured."


def observe(
    job: Job,
    *,
    sensor_mapping: SensorMapping,
    count_mapping: CountMapping,
    generated: bool,
    window_s: tuple[int, int | None],
    interval_s: int,
    holdout: float,
    seed: int,
) -> Facts:
    """Takes `sensors`, `counts` or both. Without `sensors`, the counts name edges."""
    graph = RoadGraph.load(job.inputs["network"])
    files = {role: job.file(role) for role in ("sensors", "counts") if role in job.inputs}
    records = read_counts(files["counts"], count_mapping) if "counts" in files else None
    if "sensors" in files:
        sensors = read_sensors(files["sensors"], sensor_mapping.columns)
    else:
        assert records is not None
        ids = records["sensor_id"][records["sensor_id"] != ""].unique()
        sensors = pd.DataFrame({"sensor_id": ids, "edge_id": ids}).assign(
            lon=np.nan, lat=np.nan, bearing=np.nan, both_directions=False
        )
    located = _locate(sensors, graph, job.facts["network"], sensor_mapping, has_counts=records is not None)
    if located["site_id"].isna().all():
        advice = "" if "sensors" in files else " Without sensors.file, the counts must name edges."
        raise InputError(f'No sensor is on the network. For "{located["sensor_id"][0]}": {located["doubt"][0]}{advice}')
    columns = {name: located[name] for name in tables.SCHEMAS["sensors"].names if name != "edge_id"}
    tables.write(
        job.output, "sensors", tables.make("sensors", columns | {"edge_id": graph.ids_of(located["edge"].to_numpy())})
    )
    each = located.drop_duplicates("sensor_id")
    facts: Facts = {
        "sensors": len(each),
        "doubtful": int((each["site_id"].notna() & each["doubt"].notna()).sum()),
        "left_out": dict(each.loc[each["site_id"].isna(), ["sensor_id", "doubt"]].to_numpy().tolist()),
        "notices": [SIMULATED] if records is None else [GENERATED] if generated else [],
    }
    if records is not None:
        used = located[located["site_id"].notna()]
        counts, bounds_s, facts["counts"] = _count(
            records, used, graph, count_mapping, window_s, interval_s, files["counts"]
        )
        observations = _by_site(used, counts, bounds_s, sensor_mapping.shared_edge == "sum", holdout, seed)
        observations.save(job.output)
    return facts


def _locate(
    sensors: pd.DataFrame, graph: RoadGraph, network: Facts, mapping: SensorMapping, *, has_counts: bool
) -> pd.DataFrame:
    """A row for each edge of each sensor. `site_id` is null for a sensor that cannot be used."""
    xy = np.full((len(sensors), 2), np.nan)
    if network["projection"]:
        xy = to_metres(sensors[["lon", "lat"]].to_numpy(float), network)
    elif (sensors["edge_id"] == "").all():
        raise InputError("sensors.file gives coordinates, but the network is not geo-referenced. Give each an edge_id.")
    matches = Locator(graph, mapping.max_distance).locate(sensors, xy)
    located = pd.DataFrame(
        {"sensor_id": name, "edges": tuple(sorted(it.edge for it in found)), **asdict(match)}
        for name, found in zip(sensors["sensor_id"], matches, strict=True)
        for match in found
    )
    sharing = located.groupby("edges")["sensor_id"]
    located["site_id"] = sharing.transform(lambda ids: "+".join(ids.unique())).where(located["edge"] >= 0)
    if mapping.shared_edge is None and has_counts:
        undeclared = located["site_id"].notna() & (sharing.transform("nunique") > 1)
        located.loc[undeclared, "doubt"] = "it shares its edge: set sensors.shared_edge to sum (lanes) or mean"
        located.loc[undeclared, "site_id"] = None
    return located


def _count(
    records: pd.DataFrame,
    used: pd.DataFrame,
    graph: RoadGraph,
    mapping: CountMapping,
    window_s: tuple[int, int | None],
    interval_s: int,
    path: Path,
) -> tuple[pd.DataFrame, Floats, Facts]:
    """Each sensor's counts by interval, the intervals' bounds, and what became of the records."""
    edges = graph.edges
    most = np.maximum(edges.car_lanes, 1) * np.where(
        edges.speed_ms < FAST_FROM_MS, URBAN_LANE_PER_HOUR, FAST_LANE_PER_HOUR
    )
    most_per_hour = pd.Series(most[used["edge"].to_numpy()], used["sensor_id"]).groupby(level=0, sort=False).sum()
    fault = cleaning.find_faults(records, most_per_hour, mapping.timezone)
    records = cleaning.choose_days(records, mapping.day, path.name)
    records["begin_s"] += mapping.offset
    end_s = records["begin_s"] + records["duration_s"]
    # A simulation without an end has only whole intervals.
    whole_intervals = np.clip(np.ceil((end_s.max() - window_s[0]) / interval_s), 1, MAX_INTERVALS)
    last_s = window_s[1] or window_s[0] + whole_intervals * interval_s
    bounds_s = np.append(np.arange(window_s[0], last_s, interval_s), last_s).astype(float)
    in_time = (end_s > bounds_s[0]) & (records["begin_s"] < bounds_s[-1])
    fault = fault.mask(~in_time & records["start"].notna(), "outside the simulated time")
    counts = pd.DataFrame(cleaning.resample(records[fault == ""], most_per_hour.index, bounds_s), most_per_hour.index)
    dropped = {str(reason): int(number) for reason, number in fault[fault != ""].value_counts().items()}
    if counts.isna().all(axis=None):
        reasons = ", ".join(f"{number:,} {reason}" for reason, number in dropped.items()) or "none"
        raise InputError(
            f"{path.name} covers no interval from {bounds_s[0]:g} to {bounds_s[-1]:g} s. Of its {len(records):,} "
            f"records these were dropped: {reasons}. Check counts.offset, counts.day and simulation.interval."
        )
    faulty = records["sensor_id"][~fault.isin(["", "outside the simulated time", "duplicate"])]
    return (
        counts,
        bounds_s,
        {
            "records": len(records),
            "dropped": dropped,
            "sensors_with_dropped": faulty.value_counts().head(100).to_dict(),
            "sensors_without_counts": counts.index[counts.isna().all(axis=1)].tolist(),
        },
    )


def _by_site(
    used: pd.DataFrame, counts: pd.DataFrame, bounds_s: Floats, add_up: bool, holdout: float, seed: int
) -> Observations:
    site_of = used.drop_duplicates("sensor_id").set_index("sensor_id")["site_id"]
    sites = counts.groupby(site_of, sort=False)
    # If one lane's count is missing, so is the road's.
    by_site = sites.sum(skipna=False) if add_up else sites.mean()
    pairs = used.drop_duplicates(["site_id", "edge"])
    counted = np.flatnonzero(by_site.notna().any(axis=1))
    held_out = np.random.default_rng(seed).permutation(counted)[: min(round(holdout * len(counted)), len(counted) - 1)]
    return Observations(
        by_site.index.to_numpy(str),
        np.isin(np.arange(len(by_site)), held_out),
        by_site.index.get_indexer(pd.Index(pairs["site_id"])),
        pairs["edge"].to_numpy(),
        by_site.to_numpy(float),
        bounds_s,
    )
