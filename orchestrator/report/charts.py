"""The figures behind the report's charts that no stage has prepared."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from models import tables
from orchestrator.results.summary import Summary

MOST_POINTS = 4000
LAST_GEH = 12


def chart_data(variant: Summary, count_fit: Path | None) -> Summary:
    return {
        "methods": variant["errors"],
        "trade_off": variant["trade_off"],
        "trials": (variant["calibration"] or {}).get("trials"),
        "kept": (variant["calibration"] or {}).get("kept"),
        "marginals": list((variant["population"] or {}).get("marginals", {}).items()),
        "counts": count_fit and _counts(count_fit, calibrated=variant["calibration"] is not None),
    }


def stage_times(summary: Summary) -> list[Summary]:
    """By stage, with a step that variants share counted once."""
    steps = defaultdict(list)
    for step in {it["key"]: it for it in summary["stages"]}.values():
        steps[step["stage"]].append(step)
    return [
        {
            "stage": stage,
            "steps": len(own),
            "cached": sum(it["cached"] for it in own),
            "seconds": sum(it["seconds"] for it in own),
        }
        for stage, own in steps.items()
    ]


def _counts(folder: Path, *, calibrated: bool) -> list[Summary]:
    """A sample of the counts for the scatter, and the distribution of all their GEH."""
    table, groups = tables.read(folder, "count_fit"), []
    for held_out, name in ((False, "fitted" if calibrated else "sensors"), (True, "held out")):
        if len(rows := table.filter(np.equal(table["held_out"].to_numpy(), held_out))):
            shown = rows.take(np.random.default_rng(0).permutation(len(rows))[:MOST_POINTS])
            geh = np.bincount(np.minimum(rows["geh"].to_numpy(), LAST_GEH).astype(int), minlength=LAST_GEH + 1)
            points = shown.select(["site_id", "measured", "simulated"]).to_pydict()
            groups.append({"name": name, "geh": (100 * geh / len(rows)).round(2).tolist(), **points})
    return groups
