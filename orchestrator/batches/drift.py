"""A batch's summary: how its runs ended, and which of their figures moved since each scenario last had results."""

import math
from collections.abc import Iterator
from typing import Any

from models import statuses
from orchestrator.batches.ledger import Batch, BatchSummary
from orchestrator.queue.history import History
from orchestrator.queue.runs import Run

FORMAT_VERSION = 1
DRIFTS_SHOWN = 20
TELEPORT_SHARE = 0.001
"""Fewer teleports than this share of the vehicles come and go by chance."""
Interval = dict[str, Any]


def summarise(batch: Batch, history: History) -> BatchSummary:
    runs, drift = [], []
    for run in history.where("batch = ? ORDER BY number", batch.id):
        earlier = history.where(
            "name = ? AND figures != '{}' AND batch IN (SELECT id FROM batches WHERE schedule = ? AND id != ?) "
            "ORDER BY number DESC LIMIT 1",
            *(run.name, batch.name, batch.id),
        )
        changes = [change for it in earlier for change in _changes(it, run, history, batch.schedule.drift)]
        drift += [change for change in changes if change["drift"]]
        runs.append(
            {"id": run.id, "name": run.name, "state": run.state, "message": run.message}
            | {"folder": str(run.folder) if run.has_results else None}
            | {"compared_with": earlier[0].id if earlier else None, "changes": changes}
        )
    status = statuses.worst(str(run["state"]) for run in runs)
    summary = {"format_version": FORMAT_VERSION, "id": batch.id, "schedule": batch.name, "date": str(batch.day)}
    summary |= {"status": status, "runs": runs, "drift": drift}
    return summary | {"text": "\n".join(_describe(summary))}


def has_drifted(before: Interval, now: Interval, tolerance: float, least: float = 0) -> bool:
    """By more than the tolerance, and by more than the two means are uncertain."""
    noise = math.hypot(*(0 if it["high"] is None else it["high"] - it["mean"] for it in (before, now)))
    return bool(abs(now["mean"] - before["mean"]) > max(tolerance * abs(before["mean"]), noise, least))


def _changes(earlier: Run, run: Run, history: History, tolerance: float) -> Iterator[dict[str, Any]]:
    old = history.figures_of(earlier)
    for variant, figures in history.figures_of(run).items():
        for name, now in figures.items():
            if before := old.get(variant, {}).get(name):
                least = TELEPORT_SHARE * figures["vehicles"]["mean"] if name == "teleports" else 0
                place = {"scenario": run.name, "variant": variant, "figure": name}
                drifted = has_drifted(before, now, tolerance, least)
                yield place | {"before": before["mean"], "now": now["mean"], "drift": drifted}


def _describe(summary: BatchSummary) -> Iterator[str]:
    yield f"{summary['schedule']}, {summary['date']}: {summary['status']}"
    for run in summary["runs"]:
        yield f"  {run['name']}: {run['state']}, {run['folder'] or run['message'].partition(chr(10))[0]}"
    compared = sum(len(run["changes"]) for run in summary["runs"])
    if not compared:
        yield "There are no earlier results to compare with."
    else:
        yield f"Drift in {len(summary['drift']) or 'none'} of the {compared:,} figures compared with the last batch."
    for it in summary["drift"][:DRIFTS_SHOWN]:
        yield f"  {it['scenario']}/{it['variant']}: {it['figure']} from {it['before']:,.1f} to {it['now']:,.1f}"
