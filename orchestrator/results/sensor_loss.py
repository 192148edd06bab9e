"""What one run's augmented data lacks beside another's, when sensors have been removed or moved."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from orchestrator.display import figures
from orchestrator.results.finished_run import Side
from orchestrator.results.summary import Summary


def sensor_loss(first: Side, second: Side) -> Summary | None:
    """The truth is the first run's simulated counts at its own sensors. None if the sensors are the same."""
    if not (first[1]["errors"] and second[1]["errors"]):
        return None
    scenarios = first[1]["scenario"], second[1]["scenario"]
    edits = [[it["matching"].get(key, []) for key in ("remove", "move")] for it in scenarios]
    # Sampled sensors follow each run's own traffic, so their ids say nothing across runs unless they were edited.
    if edits[0] == edits[1] and not all("file" in it["sensors"] for it in scenarios):
        return None
    before, after = places = [_places(it) for it in (first, second)]
    if before == after or not before.keys() & after.keys():
        return None
    removed = [it for it in before if it not in after]
    moved = [it for it in before if after.get(it, before[it]) != before[it]]
    metrics = first[0].table("edge_metrics", first[1], ["replication", "edge_id", "begin", "count"]).to_pandas()
    own = pd.DataFrame(
        [(name, edge) for name, edges in before.items() for edge in edges], columns=["sensor_id", "edge_id"]
    )
    truth = own.merge(metrics).groupby(["sensor_id", "replication", "begin"])["count"].sum()
    by_sensor = truth.groupby("sensor_id").sum()
    errors = [_error(side, truth, moved, it) for side, it in zip((first, second), places, strict=True)]
    return {
        "sensors": [len(it) for it in places],
        "removed": removed,
        "removed_share": float(by_sensor.reindex(removed, fill_value=0).sum() / max(1, by_sensor.sum())),
        "moved": moved,
        "moved_rmse": errors if moved and _clock(first) == _clock(second) else None,
        "newly_covered_m": [next(iter(it["errors"].values())).get("newly_covered_m") for _, it in (first, second)],
    }


def describe(loss: Summary) -> Iterator[str]:
    yield "The augmented data has {:,} sensors in A and {:,} in B.".format(*loss["sensors"])
    if removed := loss["removed"]:
        share = loss["removed_share"]
        yield f"  Lost: {figures.names(removed)}, with {share:.0%} of the vehicles that A's sensors see."
    if moved := loss["moved"]:
        rmse = " → ".join(map(figures.number, loss["moved_rmse"] or ()))
        errors = f" RMSE against the traffic at their old places: {rmse}." if rmse else ""
        yield f"  Moved: {figures.names(moved)}.{errors}"
    if None not in loss["newly_covered_m"]:
        before_km, after_km = (it / 1000 for it in loss["newly_covered_m"])
        yield f"  Road that only virtual sensors cover: {before_km:,.1f} → {after_km:,.1f} km."


def _clock(side: Side) -> tuple[int, int]:
    return side[1]["scenario"]["simulation"]["begin"], side[1]["scenario"]["simulation"]["interval"]


def _places(side: Side) -> dict[str, set[str]]:
    table = side[0].table("virtual_sensors", side[1], ["sensor_id", "edge_id"]).to_pandas()
    return {str(name): set(edges) for name, edges in table.groupby("sensor_id", sort=False)["edge_id"]}


def _error(side: Side, truth: "pd.Series[int]", names: list[str], places: dict[str, set[str]]) -> float | None:
    """A sensor's series are averaged, and count once for each of its edges."""
    table = side[0].table("augmented_counts", side[1]).to_pandas()
    offered = table[table["sensor_id"].isin(names)].groupby(["sensor_id", "replication", "begin"])["count"].mean()
    offered *= [len(places[name]) for name in offered.index.get_level_values("sensor_id")]
    offered = offered[offered.index.get_level_values("replication").isin(truth.index.unique("replication"))]
    return (
        float(np.sqrt(((offered - truth.reindex(offered.index, fill_value=0)) ** 2).mean())) if len(offered) else None
    )
