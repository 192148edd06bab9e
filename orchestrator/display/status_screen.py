"""Runs as `status` and the daemon's page put them."""

import time
from datetime import datetime, timedelta

from orchestrator.display.text_table import as_text
from orchestrator.queue.runs import Overview, Run


def moment(time_s: float) -> str:
    return f"{datetime.fromtimestamp(time_s):%Y-%m-%d %H:%M}"


def duration(run: Run) -> str:
    return str(timedelta(seconds=round((run.finished_at or time.time()) - run.started_at))) if run.started_at else ""


def steps(run: Run) -> str:
    return f"{run.steps_done:,}/{run.steps:,}" if run.steps else ""


def counts(overview: Overview) -> str:
    return ", ".join(f"{count:,} {state}" for state, count in overview.counts.items()) or "No runs yet"


def of_overview(overview: Overview, *, has_daemon: bool) -> str:
    rows = [
        [it.id, it.state, steps(it), str(it.priority), moment(it.submitted_at), duration(it)] for it in overview.runs
    ]
    table = as_text([["run", "state", "steps", "priority", "submitted", "time"], *rows])
    return "\n".join([*table, f"{counts(overview)}. {'The daemon is' if has_daemon else 'No daemon is'} running."])


def of_run(run: Run) -> str:
    about = f"Submitted {moment(run.submitted_at)} with priority {run.priority}"
    lines = [f"{run.id}: {run.state}", about + (f", in batch {run.batch}" if run.batch else "")]
    if run.steps:
        lines.append(f"Steps: {steps(run)} in {duration(run)}")
    lines += [f"  {it.label}: {it.share:.0%}{', ' * bool(it.detail)}{it.detail}" for it in run.activity]
    lines.append(f"Results: {run.folder}" if run.has_results else run.message)
    return "\n".join(filter(None, lines))
