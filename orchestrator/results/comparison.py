"""Two runs' differences, against the noise between their replications."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from models import differences
from models.errors import InputError
from orchestrator.display import figures
from orchestrator.display.text_table import as_text
from orchestrator.loading.entries import Entry, entries_of
from orchestrator.loading.yaml_file import Document
from orchestrator.report.change_map import Pair
from orchestrator.results import sensor_loss
from orchestrator.results.finished_run import FinishedRun, Side
from orchestrator.results.summary import Summary

FIGURES = {
    "planned": "planned vehicles",
    "arrived": "arrived",
    "teleports": "teleports",
    "mean_trip_m": "mean trip (m)",
    "mean_duration_s": "mean duration (s)",
    "mean_time_loss_s": "mean time loss (s)",
    "count_rmse_fitted": "count RMSE, fitted",
    "count_rmse_held_out": "count RMSE, held out",
    "virtual_rmse": "virtual sensors' RMSE",
}
EDGES_SHOWN = 10


def compare(first: FinishedRun, second: FinishedRun) -> Iterator[Pair]:
    """A run of one variant is set against each of the other's. Otherwise variants of the same name are paired."""
    one_to_all = min(len(first.variants), len(second.variants)) == 1
    pairs = [(a, b) for a in first.variants for b in second.variants if one_to_all or a["name"] == b["name"]]
    if not pairs:
        example = f"{first.folder}:{first.variants[0]['name']}"
        raise InputError(f"The two runs have no variant in common. Pick one of each, as in {example}.")
    for a, b in pairs:
        sides = (first, a), (second, b)
        values = [_figures(side) for side in sides]
        settings = [entries_of(Document("", it["scenario"]), Path) for it in (a, b)]
        written = {".".join(key): [_text(it.get(key)) for it in settings] for key in settings[0] | settings[1]}
        edges = _edges(*map(_counts, sides))
        found = {
            "runs": [{"folder": str(run.folder), "variant": it["name"], "status": it["status"]} for run, it in sides],
            "notices": list(dict.fromkeys(a["notices"] + b["notices"])),
            "settings": {key: both for key, both in written.items() if both[0] != both[1] and key != "name"},
            "same_inputs": sorted(first.summary["inputs"].values()) == sorted(second.summary["inputs"].values()),
            "figures": {name: _difference(*both) for name in FIGURES if all(both := [it[name] for it in values])},
            "edges": _about(edges),
            "sensors": sensor_loss.sensor_loss(*sides),
        }
        yield Pair(found, _describe(found), sides, edges)


def _describe(found: Summary) -> str:
    verdicts = {True: "beyond noise", False: "within noise", None: "noise unknown"}
    columns: figures.Columns = {
        "": lambda it: it["label"],
        "A": lambda it: figures.number(it["first"]),
        "B": lambda it: figures.number(it["second"]),
        "B − A": lambda it: figures.number(it["difference"], "+,.1f"),
        "noise": lambda it: figures.NONE if it["noise"] is None else f"± {it['noise']:,.1f}",
        "verdict": lambda it: verdicts[it["beyond_noise"]],
    }
    edges = found["edges"]
    if edges["beyond_noise"] is None:
        verdict = "The noise in the edges' counts is unknown. That takes traffic, and a second replication."
    else:
        verdict = f"The counts of {edges['beyond_noise']:,} of {edges['used']:,} edges in use differ beyond noise."
    paragraphs = [
        [
            f"{side}: {it['folder']}{figures.of_variant(it).replace(' of ', ':')} ({it['status']})"
            for side, it in zip("AB", found["runs"], strict=True)
        ],
        [f"{key}: {a or 'not set'} → {b or 'not set'}" for key, (a, b) in found["settings"].items()]
        + ([] if found["same_inputs"] else ["The runs read different input files."]),
        as_text(figures.table(columns, (it | {"label": FIGURES[key]} for key, it in found["figures"].items()))),
        [verdict, *as_text(figures.table(columns, (it | {"label": it["edge_id"]} for it in edges["largest"])))],
        list(sensor_loss.describe(found["sensors"])) if found["sensors"] else [],
        [f"Note: {notice}" for notice in found["notices"]],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def _text(entry: Entry | None) -> str | None:
    if entry is None:
        return None
    return ", ".join(map(str, entry.value)) if isinstance(entry.value, list) else str(entry.value)


def _finished(side: Side) -> list[Summary]:
    run, variant = side
    if not (finished := [it for it in run.simulations(variant) if it["status"] != "failed"]):
        raise InputError(f"{run.folder}: no simulation of {variant['name']} finished, so there is nothing to compare.")
    return finished


def _figures(side: Side) -> dict[str, list[float]]:
    """Each figure in each replication that has it."""
    simulations = [
        it | {f"count_rmse_{kind}": errors["rmse"] for kind, errors in it.get("count_errors", {}).items() if errors}
        for it in _finished(side)
    ]
    result = side[1]["errors"].get(side[1]["scenario"]["matching"]["method"], {})
    virtual = result.get("rmse_by_replication") or [it["rmse"] for it in [result.get("held_out")] if it]
    return {name: [it[name] for it in simulations if name in it] for name in FIGURES} | {"virtual_rmse": virtual}


def _difference(first: list[float], second: list[float]) -> Summary:
    noise = differences.noise(first, second)
    row = _row(float(np.mean(first)), float(np.mean(second)), noise)
    return row | {"beyond_noise": None if noise is None else abs(row["difference"]) > noise}


def _row(first: float, second: float, noise: float | None) -> Summary:
    return {"first": first, "second": second, "difference": round(second - first, 9) + 0.0, "noise": noise}


def _counts(side: Side) -> pd.DataFrame:
    """(replications, edges) over the whole simulation."""
    replications = [it["replication"] for it in _finished(side)]
    metrics = side[0].table("edge_metrics", side[1], ["replication", "edge_id", "count"]).to_pandas()
    counts: pd.DataFrame = metrics.groupby(["replication", "edge_id"])["count"].sum().unstack(fill_value=0)
    return counts.reindex(replications, fill_value=0)


def _edges(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """By edge, both mean counts, their noise if it is known, and whether they differ beyond it."""
    ids = first.columns.union(second.columns)
    a, b = (it.reindex(columns=ids, fill_value=0).to_numpy(float) for it in (first, second))
    means, known = (a.mean(axis=0), b.mean(axis=0)), len(a) + len(b) > 2 and len(ids) > 0
    changed, noise = differences.changed_edges(a, b) if known else (means[0] != means[1], None)
    return pd.DataFrame({"first": means[0], "second": means[1], "noise": noise, "changed": changed}, ids)


def _about(edges: pd.DataFrame) -> Summary:
    changed, known = edges[edges["changed"]], bool(edges["noise"].notna().any())
    order = np.argsort(-(changed["second"] - changed["first"]).abs().to_numpy(), kind="stable")
    largest = [
        _row(first, second, noise) | {"edge_id": edge, "beyond_noise": known or None}
        for edge, first, second, noise, _ in changed.iloc[order[:EDGES_SHOWN]].itertuples()
    ]
    return {"used": len(edges), "beyond_noise": len(changed) if known else None, "largest": largest}
