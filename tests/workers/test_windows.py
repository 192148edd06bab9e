"""A simulation in windows gives what plain sumo gives in one piece."""

import json
import random
import re
import shutil
import signal

import psutil
import pytest

from orchestrator.cache.outcomes import run_stage
from orchestrator.cache.store import Store
from tests.support import plan_of, run_steps, sumo, write
from workers.sumo import meetings, programs, splicing
from workers.sumo.configuration import write_configuration
from workers.sumo.file_names import CONFIGURATION, LOG, NETWORK, TRIP_INFO
from workers.sumo.outputs import TRIP_MEANS, read_trip_means, read_warnings
from workers.sumo.supervisor import run_simulation

WAYS = [
    "left0A0 A0B0 B0C0 C0D0 D0right0",
    "bottom1B0 B0B1 B1B2 B2B3 B3top1",
    "left1A1 A1B1 B1B2 B2C2 C2D2 D2right2",
    "right1D1 D1C1 C1B1 B1B0 B0bottom1",
]
HOURS_S = [7200, 14_400, 21_600]


def vehicles(departures_s, inside=""):
    rng = random.Random(0)
    lines = (
        f'<vehicle id="v{number}" depart="{it}"><route edges="{rng.choice(WAYS)}"/>{inside}</vehicle>'
        for number, it in enumerate(sorted(departures_s))
    )
    return "\n".join(["<routes>", *lines, "</routes>"])


def day(city, departures_s, **options):
    (city / "grid.net.xml").rename(city / NETWORK)
    write(city / "r.xml", vehicles(departures_s))
    meso = {"route-files": "r.xml", "mesosim": "true", "meso-junction-control": "true", "tripinfo-output": TRIP_INFO}
    write_configuration(city, meso | options, 3600, [])
    return city


def in_windows(folder, on_progress=lambda state: None):
    """SUMO's log, after checking its outputs and totals against plain sumo's."""
    plain = shutil.copytree(folder, folder.with_name("plain"))
    said = sumo("sumo", "-c", CONFIGURATION, "--error-log", LOG, folder=plain)
    limits = {"timeout_s": 100, "stall_timeout_s": 60, "binary": programs.program("sumo")}
    final = run_simulation(folder, backend="libsumo", on_progress=on_progress, meetings_s=HOURS_S, **limits)
    for name in splicing.ORDERED_BY:
        ours, theirs = ((it / name).read_text().partition("-->")[2] for it in (folder, plain))
        assert len(ours) > 10_000 and ours.splitlines() == theirs.splitlines()
    assert read_warnings(folder / LOG) == read_warnings(plain / LOG)
    for name in ("inserted", "running", "waiting", "teleports"):
        found = re.search(rf"{name}: (\d+)", said, re.IGNORECASE)
        assert final["totals"][name] == (int(found[1]) if found else 0)
    for name, mean in read_trip_means(folder).items():
        assert mean == pytest.approx(float(re.findall(rf"{TRIP_MEANS[name]}: ([\d.]+)", said, re.I)[-1]), abs=0.011)
    assert not [it for it in folder.iterdir() if it.is_dir()]
    return (folder / LOG).read_text()


@pytest.mark.parametrize("options", [{}, {"begin": "3600", "end": "25000", "seed": "7"}])
def test_every_window_of_a_quiet_day_takes_over(city, options):
    assert "in 4 of 4 windows" in in_windows(day(city, range(0, 28_000, 9), **options))


def test_a_window_that_would_start_in_a_jam_is_left_to_the_one_before(city):
    rush_s = [11_000 + it // 3 for it in range(3000)]
    folder = day(city, [*range(0, 28_000, 20), *rush_s], **{"time-to-teleport": "40"})
    log = in_windows(folder)
    assert "in 3 of 4 windows" in log and "Teleporting" in log


def test_the_day_is_run_in_one_piece_if_a_window_is_killed(city):
    def kill_a_window(state):
        for process in psutil.process_iter(["cwd"]) if state.get("window") == "0" else ():
            if str(process.info["cwd"]).startswith(f"{city}/"):
                process.send_signal(signal.SIGKILL)

    assert "windows" not in in_windows(day(city, range(0, 120_000, 9)), kill_a_window)


def test_there_are_no_more_windows_than_memory_has_room_for():
    day_s = meetings.milestones(range(0, 86_400))
    assert len(meetings.choose(day_s, 0, 3600, cores=4, edges=1000)) == 3
    assert meetings.choose(day_s, 0, 3600, cores=4, edges=psutil.virtual_memory().total) == []


def test_the_results_are_the_same_on_any_number_of_cores(city):
    write(city / "r.xml", vehicles(range(0, 90_000, 8)))
    plan = plan_of(write(city / "s.yaml", "{name: s, network.file: grid.net.xml, demand.files: r.xml}"))

    def collected(cores):
        store = Store(city / f"store {cores}")
        made = {source.key: store.take_in(source) for source in plan.sources}
        for step in plan.steps[:4]:
            parents = {role: made[it.key] for role, it in step.parents.items()}
            made[step.key] = run_stage(store, step.key, step.stage, step.arguments, parents, lambda *_: None, cores)
        return made[step.key], (made[plan.steps[2].key].folder / LOG).read_text()

    (alone, _), (divided, log) = collected(1), collected(4)
    assert "in 2 of 2 windows" in log and alone.checksum == divided.checksum


@pytest.mark.parametrize(
    ("written", "inside"),
    [({"simulation.mode": "micro"}, ""), ({}, '<param key="has.rerouting.device" value="true"/>')],
)
def test_what_sumo_may_remember_for_long_is_not_divided(city, written, inside):
    write(city / "r.xml", vehicles(range(0, 90_000, 8), inside))
    keys = {"name": "s", "network.file": "grid.net.xml", "demand.files": "r.xml"} | written
    scenario = write(city / "s.yaml", json.dumps(keys))
    demand, options = run_steps(scenario, until="routes").facts, plan_of(scenario).steps[2].settings["options"]
    assert not meetings.is_divisible(demand["options"] | options, "libsumo", demand["milestones_s"])
