import signal

import psutil
import pytest

from models.errors import RunError
from tests.support import write
from workers.sumo import programs
from workers.sumo.configuration import write_configuration
from workers.sumo.file_names import NETWORK
from workers.sumo.supervisor import run_simulation


@pytest.fixture
def endless(city):
    (city / "grid.net.xml").rename(city / NETWORK)
    write(city / "r.xml", '<routes><flow id="f" end="9e7" period="20" from="left0A0" to="D2right2"/></routes>')
    write_configuration(city, {"route-files": "r.xml"}, 3600, [])
    return city


def run(folder, on_progress=lambda state: None, backend="libsumo", timeout_s=60, stall_timeout_s=60):
    limits = {"timeout_s": timeout_s, "stall_timeout_s": stall_timeout_s}
    return run_simulation(folder, backend=backend, binary=programs.program("sumo"), on_progress=on_progress, **limits)


def simulating(folder):
    return [it for it in psutil.process_iter(["cwd", "status"]) if it.info["cwd"] == str(folder)]


def signal_sumo(folder, number):
    def send(state):
        for process in simulating(folder):
            process.send_signal(number)

    return send


@pytest.mark.parametrize("backend", ["libsumo", "traci"])
def test_a_hung_sumo_is_stopped_and_leaves_no_process(endless, backend):
    with pytest.raises(RunError, match=r"after 4 s without progress \(simulation.stall_timeout\)"):
        run(endless, signal_sumo(endless, signal.SIGSTOP), backend, stall_timeout_s=4)
    assert psutil.wait_procs(simulating(endless), timeout=5)[1] == []


def test_a_simulation_that_runs_too_long_is_stopped(endless):
    with pytest.raises(RunError, match=r"after 2 s \(simulation.timeout\)"):
        run(endless, timeout_s=2)


def test_a_crash_is_reported_with_its_signal(endless):
    with pytest.raises(RunError, match=r"crashed \(SIGSEGV\) at about simulated time"):
        run(endless, signal_sumo(endless, signal.SIGSEGV))


@pytest.mark.parametrize("backend", ["libsumo", "traci"])
def test_sumos_own_error_is_quoted(endless, backend):
    write(endless / "r.xml", '<routes><trip id="t" type="tank" depart="0" from="left0A0" to="A0B0"/></routes>')
    with pytest.raises(RunError, match="The vehicle type 'tank' for vehicle 't' is not known"):
        run(endless, backend=backend)


def test_a_missing_system_library_gets_what_to_install(tmp_path):
    loader = "sumo: error while loading shared libraries: libGL.so.1: cannot open shared object file"
    write(tmp_path / "sumo", f"#!/bin/sh\necho '{loader}' >&2\nexit 127\n").chmod(0o755)
    with pytest.raises(RunError, match=r"libGL\.so\.1.*apt-get install libgl1"):
        programs.run(str(tmp_path / "sumo"))
