"""One simulation, in a folder that holds all its inputs."""

import json
import shutil
import time
from datetime import timedelta

from models.changes import Change
from models.errors import CrashError
from models.road_graph import RoadGraph
from workers.job import Facts, Job
from workers.sumo import configuration, programs, road_changes, xml_files
from workers.sumo.configuration import NETWORK, OUTPUTS, Options
from workers.sumo.settings import Backend
from workers.sumo.supervisor import Message, run_simulation

FINAL_STATE = "orchestrator.final.json"
BULKY = (configuration.EDGE_DATA, configuration.VEHICLE_ROUTES, FINAL_STATE)
"""What the result tables replace in a run's folder."""


def simulate(
    job: Job,
    *,
    options: Options,
    interval_s: int,
    backend: Backend,
    changes: dict[str, Change],
    binary: str | None,
    timeout_s: int,
    stall_timeout_s: int,
) -> Facts:
    """`options` are laid over those of the demand. `binary` is another SUMO for traci to start."""
    demand = job.facts["routes"]
    options = demand["options"] | options
    shutil.copytree(
        job.inputs["routes"], job.output, ignore=shutil.ignore_patterns("trips.parquet"), dirs_exist_ok=True
    )
    shutil.copyfile(job.inputs["network"] / NETWORK, job.output / NETWORK)
    (job.output / OUTPUTS).mkdir()
    if changes:
        options = road_changes.write_changes(job.output, changes, RoadGraph.load(job.inputs["network"]), options)
    configuration.write_configuration(job.output, options, interval_s, job.notices)

    begin_s, end_s = configuration.time_span(options)
    span_s = max(1.0, (end_s or demand["last_departure_s"]) - begin_s)
    started = time.monotonic()

    def report(state: Message) -> None:
        # Vehicles measure the work better than the clock does, which races through the night.
        arrived = state["inserted"] - state["running"]
        share = min(0.99, arrived / demand["vehicles"] if demand["vehicles"] else (state["time"] - begin_s) / span_s)
        detail = f"at {_clock(state['time'])}, {state['running']:,} vehicles driving, {arrived:,} arrived"
        if share > 0.02:
            detail += f", {timedelta(seconds=round((time.monotonic() - started) * (1 - share) / share))} left"
        job.report(share, detail)

    final = run_simulation(
        job.output,
        backend=backend,
        binary=binary or programs.program("sumo"),
        timeout_s=timeout_s,
        stall_timeout_s=stall_timeout_s,
        on_progress=report,
    )
    # SUMO carries on, and ends well, when it cannot write.
    for name in (configuration.EDGE_DATA, configuration.VEHICLE_ROUTES, configuration.STATISTICS):
        if not xml_files.is_closed(job.output / name):
            raise CrashError(f"SUMO could not write all of {name}. The disk may have been full.")
    (job.output / FINAL_STATE).write_text(json.dumps(final))
    closures = [{"edges": it.edges, "begin": it.begin, "end": it.end} for it in changes.values() if it.closed]
    return demand | {"options": options, "closures": closures}


def _clock(time_s: float) -> str:
    return f"{int(time_s) // 3600:02}:{int(time_s) // 60 % 60:02}"
