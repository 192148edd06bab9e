"""One simulation, in a folder that holds all its inputs."""

import json
import shutil
import time
from collections.abc import Callable
from datetime import timedelta

from models.changes import Change
from models.errors import CrashError
from models.road_graph import RoadGraph
from workers.job import Facts, Job
from workers.sumo import configuration, meetings, programs, road_changes, xml_files
from workers.sumo.configuration import Options
from workers.sumo.file_names import EDGE_DATA, FINAL_STATE, NETWORK, OUTPUTS, STATISTICS, TRIP_INFO, VEHICLE_ROUTES
from workers.sumo.settings import Backend
from workers.sumo.stepping import Message
from workers.sumo.supervisor import run_simulation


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
    begin_s, end_s = configuration.time_span(options)
    meetings_s, trips_output = [], {"statistic-output": STATISTICS}
    if meetings.is_divisible(options, backend, demand["milestones_s"]):
        edges = job.facts["network"]["edges"]
        meetings_s = meetings.choose(demand["milestones_s"], begin_s, interval_s, job.cores, edges)
        # SUMO's own means over the trips are rounded, so those of several windows would not add up to the whole's.
        trips_output = {"tripinfo-output": TRIP_INFO}
    configuration.write_configuration(job.output, options | trips_output, interval_s, job.notices)

    final = run_simulation(
        job.output,
        backend=backend,
        binary=binary or programs.program("sumo"),
        timeout_s=timeout_s,
        stall_timeout_s=stall_timeout_s,
        on_progress=_reporter(job, demand["vehicles"], begin_s, end_s or demand["last_departure_s"]),
        meetings_s=meetings_s,
    )
    # SUMO carries on, and ends well, when it cannot write.
    for name in (EDGE_DATA, VEHICLE_ROUTES, *trips_output.values()):
        if not xml_files.is_closed(job.output / name):
            raise CrashError(f"SUMO could not write all of {name}. The disk may have been full.")
    (job.output / FINAL_STATE).write_text(json.dumps(final))
    closures = [{"edges": it.edges, "begin": it.begin, "end": it.end} for it in changes.values() if it.closed]
    return demand | {"options": options, "closures": closures}


def _reporter(job: Job, vehicles: int | None, begin_s: float, end_s: float) -> Callable[[Message], None]:
    started, windows = time.monotonic(), dict[str, Message]()

    def report(state: Message) -> None:
        windows[state.get("window", "")] = state
        inserted, running = (sum(it[name] for it in windows.values()) for name in ("inserted", "running"))
        # Vehicles measure the work better than the clock does, which races through the night.
        arrived = inserted - running
        share = min(0.99, arrived / vehicles if vehicles else (state["time"] - begin_s) / max(1, end_s - begin_s))
        when = f"in {len(windows)} windows" if len(windows) > 1 else f"at {_clock(state['time'])}"
        detail = f"{when}, {running:,} vehicles driving, {arrived:,} arrived"
        if share > 0.02:
            detail += f", {timedelta(seconds=round((time.monotonic() - started) * (1 - share) / share))} left"
        job.report(share, detail)

    return report


def _clock(time_s: float) -> str:
    return f"{int(time_s) // 3600:02}:{int(time_s) // 60 % 60:02}"
