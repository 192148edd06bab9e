"""Exit codes, failures and interruptions, through the installed command, Ray and SUMO."""

import ipaddress
import json
import os
import re
import signal
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import psutil
import pytest

from tests.support import COMMAND, Results, assert_turns_add_up, orchestrator, write
from workers.sumo import programs


def scenario(city, name, routes, extra=""):
    write(city / f"{name}.xml", f"<routes>{routes}</routes>")
    return write(
        city / f"{name}.yaml", f"name: {name}\nnetwork: {{file: grid.net.xml}}\ndemand: {{files: {name}.xml}}\n{extra}"
    )


def flow(to="D2right2", end=600):
    return f'<flow id="f" end="{end}" period="10" from="left0A0" to="{to}"/>'


@pytest.mark.parametrize("command", ["validate", "submit"])
def test_a_wrong_scenario_exits_with_2_before_anything_starts(city, tmp_path, command):
    done = orchestrator(command, scenario(city, "s", flow(), "sed: 1\nreplications: 0"), home=tmp_path / "home")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 2)
    assert not (tmp_path / "home").exists()


def test_an_unhealthy_run_exits_with_3_and_keeps_its_results(city, tmp_path):
    lost = '<trip id="lost" depart="0" from="left0A0" to="D3top3"/>'
    command = ["submit", scenario(city, "s", lost + flow()), "--out", tmp_path / "out"]
    done = orchestrator(*command, home=tmp_path / "home")
    assert done.returncode == 3
    assert "1 unroutable: 1.64% of 61 vehicles" in done.stdout and "edge D3top3: 1 unroutable" in done.stdout
    assert_turns_add_up(Results(tmp_path / "out"))
    assert orchestrator(*command, "--set", "health.unroutable=0.02", home=tmp_path / "home").returncode == 0


def test_when_one_simulation_fails_the_others_finish(city, tmp_path, survey):
    fails_in_replication_1 = write(
        tmp_path / "sumo",
        f"""#!/bin/sh
        if [ "$(grep -c 'seed value="1"' run.sumocfg)" = 0 ]; then exec {programs.program("sumo")} "$@" -r gone.xml; fi
        exec {programs.program("sumo")} "$@"
        """,
    )
    fails_in_replication_1.chmod(0o755)
    half = scenario(city, "half", flow(), "replications: 2\nsimulation: {backend: traci}")
    survey.head(300).to_csv(city / "people.csv", sep=";")
    micro = (
        "{name: micro, network: {file: grid.net.xml}, demand: {vehicles: 300}, simulation: {mode: micro, begin: 7:00,"
    )
    micro += " end: 9:00}, population: {survey: people.csv, training_steps: 100}}"
    done = orchestrator(
        *("submit", half, write(city / "micro.yaml", micro), "--out", tmp_path / "out"),
        home=tmp_path / "home",
        ORCHESTRATOR_SUMO_BINARY=str(fails_in_replication_1),
    )
    assert done.returncode == 1
    assert re.search(r"simulate of replication 1 failed.*\n.*Error: .*gone\.xml", done.stdout)
    results = Results(tmp_path / "out/half")
    assert [it["status"] for it in results.summary["simulations"]] == ["healthy", "failed"]
    assert set(results["edge_metrics"]["replication"]) == set(results["augmented_counts"]["replication"]) == {0}
    assert (results.folder / "sumo/base/1/run.sumocfg").exists()

    results = Results(tmp_path / "out/micro")
    assert (results.summary["status"], results.simulation["planned"]) == ("healthy", 300)
    assert not re.search("schematic|demonstration", " ".join(results.summary["notices"]))
    assert_turns_add_up(results)


def test_ray_stays_on_loopback_and_ctrl_c_leaves_nothing_but_the_finished_stages(city, tmp_path):
    endless = scenario(city, "long", flow(end=30_000_000), "simulation: {interval: 100000}")
    with subprocess.Popen(
        [COMMAND, "submit", endless, "--out", tmp_path / "out"],
        env=os.environ | {"ORCHESTRATOR_HOME": str(tmp_path / "home")},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        try:
            said = ""
            while "vehicles driving" not in said and (line := command.stderr.readline()):
                said += line
            started = psutil.Process(command.pid).children(recursive=True)
            sockets = [it for process in started for it in process.net_connections()]
            addresses = {end.ip.removeprefix("::ffff:") for it in sockets for end in (it.laddr, it.raddr) if end}
            tasks = dashboard_tasks(*re.search(r"dashboard: (\S+) \(its token is in (.*)\)", said).groups())
        finally:
            os.killpg(command.pid, signal.SIGINT)
        assert "Interrupted" in command.stderr.read()
    assert command.returncode == 130
    assert addresses and all(ipaddress.ip_address(address).is_loopback for address in addresses)
    assert tasks["long/base/simulate/0"] == {"CPU": 1, "memory": 2**30}
    assert [it for it in started if it.is_running() and it.status() != psutil.STATUS_ZOMBIE] == []
    assert not (tmp_path / "out").exists()

    done = orchestrator("submit", endless, "--set", "simulation.timeout=1", home=tmp_path / "home")
    assert "network: cached" in done.stderr and "routes: cached" in done.stderr
    assert done.returncode == 1 and "(simulation.timeout)" in done.stdout


def dashboard_tasks(url, token_file):
    """The resources of each task, by name. The dashboard must refuse those without the token."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="401"):
        opener.open(f"{url}/api/v0/tasks")
    opener.addheaders = [("Authorization", f"Bearer {Path(token_file).read_text()}")]
    for _ in range(40):
        listed = json.load(opener.open(f"{url}/api/v0/tasks?detail=1"))["data"]["result"]["result"]
        if any("simulate" in (task["name"] or "") for task in listed):
            break
        time.sleep(0.25)
    return {task["name"]: task["required_resources"] for task in listed}
