"""One daemon with real Ray, SUMO and Prometheus, used through the command, HTTP and a browser."""

import hashlib
import ipaddress
import json
import re
import shutil
import socket
import stat
import subprocess

import faults
import pandas as pd
import psutil
import pytest
import requests
from rig import Daemon, small_city, until

from tests.support import HOSTILE, ROOT, Results, local_server, orchestrator, write

NEVER = "{cron: 0 0 29 2 *, timezone: UTC, scenarios: [counted.yaml]"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("a team é")


@pytest.fixture(scope="module")
def daemon(folder):
    write(folder / "schedules.yaml", f"schedules.nightly: {NEVER}}}".replace("schedules.", "schedules:\n  "))
    with Daemon(folder / "home", cpus=2, schedules=folder / "schedules.yaml", max_upload_mb=1, max_queue=30) as daemon:
        yield daemon
    assert daemon.process.returncode == 0 and not daemon.survivors()


@pytest.fixture
def colleague(daemon, tmp_path):
    """Runs a command with a home of its own, as on another machine."""
    access = {"ORCHESTRATOR_URL": daemon.url, "ORCHESTRATOR_TOKEN": daemon.token}
    return lambda *words, **more: orchestrator(*words, home=tmp_path / "home", cwd=tmp_path, **access | more)


def test_it_is_ready_on_loopback_alone_and_refuses_a_second_daemon(daemon):
    assert daemon.ask("GET", "/healthz", headers={}).json() == {"status": "ready"}
    family = [psutil.Process(daemon.process.pid), *daemon.family()]
    ends = {end.ip for process in family for it in process.net_connections() for end in (it.laddr, it.raddr) if end}
    assert all(ipaddress.ip_address(it.removeprefix("::ffff:")).is_loopback for it in ends)
    second = daemon.command("serve", check=False)
    assert second.returncode == 2 and "A daemon already serves" in second.stderr


def test_everything_but_health_and_metrics_needs_the_token(daemon, colleague):
    assert stat.S_IMODE((daemon.home / "token").stat().st_mode) == 0o600
    described = daemon.ask("GET", "/openapi.json").json()["paths"]
    routes = [(method, re.sub("{.*}", "x", path)) for path, methods in described.items() for method in methods]
    routes += [("get", path) for path in ("/", "/openapi.json", "/runs/x/report.html", "/runs/x/log")]
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        let_in = {path for method, path in routes if daemon.ask(method, path, headers=headers).status_code != 401}
        assert let_in == {"/healthz", "/metrics"} and len(routes) > 12
    assert colleague("status", ORCHESTRATOR_TOKEN="wrong").returncode == 2
    assert "needs ORCHESTRATOR_TOKEN" in colleague("status", ORCHESTRATOR_TOKEN="").stderr


def test_a_detached_run_has_the_files_as_they_were_and_its_upload_has_the_same_tables(daemon, colleague, tmp_path):
    base = small_city(tmp_path / "inputs", "base", seed=11)
    scenario = write(
        tmp_path / "study/s.yaml", "{extends: ~/inputs/base.yaml, name: mine, sweep.matching.alpha: [0, 1]}"
    )
    done = orchestrator(
        "submit", scenario, "--detach", "--out=kept", home=daemon.home, cwd=tmp_path, HOME=str(tmp_path)
    )
    flows = base.with_suffix(".xml").read_text()
    write(base.with_suffix(".xml"), "edited meanwhile")
    assert daemon.command("logs", done.stdout.strip(), "--follow").stdout.endswith(": healthy\n")
    assert daemon.status("mine")["folder"] == str(tmp_path / "kept")

    write(base.with_suffix(".xml"), flows)
    uploaded = colleague("submit", "study/s.yaml", "--out=fetched", HOME=str(tmp_path))
    assert uploaded.returncode == 0 and "mine/alpha-0/simulate/0: cached" in uploaded.stderr
    kept, fetched = Results(tmp_path / "kept"), Results(tmp_path / "fetched")
    pd.testing.assert_frame_equal(fetched["edge_metrics"], kept["edge_metrics"])
    assert set(fetched.summary["inputs"]) == {str(base.with_suffix(".xml")), str(base.with_name("small.net.xml"))}
    assert (fetched.folder / "sumo/alpha-1/0/run.sumocfg").is_file()
    assert colleague("fetch", "mine", "--out=fetched").returncode == 0
    assert json.loads(colleague("status", "--json").stdout)["counts"] == {"healthy": 2}


def test_an_upload_cannot_name_the_daemons_files_or_be_too_large(daemon, colleague, tmp_path):
    network = small_city(tmp_path).with_name("small.net.xml")
    for name in (network, f"{'../' * 30}{network}"):
        text = json.dumps({"name": "s", "network.file": str(name)}).encode()
        digest = hashlib.sha256(text).hexdigest()
        assert daemon.ask("PUT", f"/api/files/{digest}", data=text).status_code == 204
        reply = daemon.ask("POST", "/api/runs", json={"scenario": "s.yaml", "files": {"../../s.yaml": digest}})
        assert reply.status_code == 422 and f"{network} does not exist" in reply.json()["detail"]
    assert daemon.ask("PUT", f"/api/files/{'0' * 64}", data=b"other").status_code == 422
    assert (
        daemon.ask("POST", "/api/runs", json={"scenario": "s", "files": {"s": digest}, "out": "x"}).status_code == 422
    )
    write(tmp_path / "small.xml", f"<routes>{' ' * 1_100_000}</routes>")
    refused = colleague("submit", "small.yaml")
    assert refused.returncode == 2 and "small.xml is over the daemon's limit" in refused.stderr
    full = daemon.command("submit", *[small_city(tmp_path)] * 31, "--detach", check=False)
    assert full.returncode == 1 and "the limit is 30" in full.stderr


def test_an_urgent_run_overtakes_a_sweep_which_can_then_be_cancelled(daemon, colleague, tmp_path):
    sweep = daemon.detach(small_city(tmp_path, "sweep", end_s=20_000, replications=500))
    daemon.command("submit", small_city(tmp_path, "urgent", seed=12), "--priority=1")
    assert daemon.status(sweep)["state"] == "running"
    assert colleague("cancel", sweep).stdout == f"{sweep}: cancelled\n"
    until(lambda: not daemon.family(faults.SUMO), 10)
    assert colleague("fetch", sweep).returncode == 1


def test_a_hung_sumo_is_stopped_and_crashes_are_retried_a_few_times(daemon, tmp_path):
    faults.stopped_sumo(tmp_path, daemon)


def test_wrong_input_is_not_retried(daemon, tmp_path):
    scenario = small_city(tmp_path, "wrong")
    write(tmp_path / "wrong.xml", '<routes><trip id="t" depart="0" from="A0B0" to="nowhere"/></routes>')
    done = daemon.command("submit", scenario, check=False)
    assert done.returncode == 2 and "nowhere" in done.stderr and "↻" not in done.stderr
    assert daemon.status("wrong")["state"] == "refused"


def test_a_damaged_artifact_is_built_again(daemon, tmp_path):
    scenario = small_city(tmp_path, "damaged", seed=13)
    first = json.loads(daemon.command("submit", scenario, "--json").stdout)
    (key,) = (it["key"] for it in first["stages"] if it["stage"] == "collect")
    table = daemon.home / "store" / key / "files/edge_metrics.parquet"
    table.write_bytes(table.read_bytes()[:200] + b"\0" * 8 + table.read_bytes()[208:])
    second = json.loads(daemon.command("submit", scenario, "--json").stdout)
    assert [it["stage"] for it in second["stages"] if not it["cached"]] == ["collect"]


def test_the_page_opens_with_the_token_shows_names_as_text_and_is_of_no_use_to_other_sites(daemon, browser, tmp_path):
    daemon.command("submit", small_city(tmp_path, seed=13), "--set", f"name='{HOSTILE}'")
    page = browser.new_page()
    page.goto(daemon.url)
    page.fill("[name=token]", daemon.token)
    page.click("button")
    assert page.inner_text("tbody th").startswith(HOSTILE) and not page.query_selector("#injected")
    assert page.get_attribute("text=Ray dashboard", "href").startswith("http://127.0.0.1:")
    page.click("text=Report")
    page.wait_for_selector("[data-state=drawn]")

    (cookie,) = page.context.cookies()
    with_cookie = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    assert daemon.ask("GET", "/api/runs", headers=with_cookie).ok and daemon.token not in cookie["value"]
    assert daemon.ask("POST", "/api/runs/x/cancel", headers=with_cookie).status_code == 401
    framing = (200, f'<iframe src="{daemon.url}/"></iframe>', {})
    with local_server(lambda _: framing) as elsewhere, page.expect_response(f"{daemon.url}/") as reply:
        page.goto(elsewhere)
    assert reply.value.status == 401
    page.close()


@pytest.fixture(scope="module")
def counted(folder):
    write(folder / "sensors.csv", "sensor_id,edge_id\na,A0B0\nb,D0D1")
    write(folder / "counts-2026-03-01.csv", "sensor_id,begin,end,count\na,0,150,15\nb,0,150,15")
    write(folder / "counts-2026-03-02.csv", "sensor_id,begin,end,count\na,0,150,90\nb,0,150,90")
    files = {"sensors.file": "sensors.csv", "counts.file": "counts-${date-1}.csv"}
    return small_city(folder, "counted", replications=2, **files)


def test_batches_use_their_date_flag_drift_call_their_webhook_and_give_true_exit_codes(daemon, folder, counted):
    heard = []
    with local_server(lambda request: heard.append(json.loads(request.body)) or (200, "", {})) as url:
        file = write(folder / "by_hand.yaml", f"schedules:\n  by_hand: {NEVER}, keep: 1, webhook: '{url}'}}")
        done = [daemon.command("batch", file, "--date", f"2026-03-0{day}", check=False) for day in (2, 3, 4)]
    assert [it.returncode for it in done] == [0, 0, 2]
    assert [it["text"] + "\n" for it in heard] == [it.stdout for it in done]
    assert heard[0]["drift"] == []
    assert "count_rmse" in [it["figure"] for it in heard[1]["drift"]] and "vehicles" not in str(heard[1]["drift"])
    assert "counts-2026-03-03.csv does not exist" in done[2].stdout
    assert [(daemon.home / "runs" / it["runs"][0]["id"]).exists() for it in heard] == [False, True, False]


@pytest.mark.skipif(not shutil.which("prometheus"), reason="Prometheus is not installed")
def test_prometheus_answers_every_query_of_the_dashboard_after_a_scheduled_batch(daemon, folder, counted, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    shipped = shutil.copytree(ROOT / "docker/prometheus", tmp_path / "prometheus") / "prometheus.yml"
    write(shipped, shipped.read_text().replace("15s", "1s").replace("daemon:8750", daemon.url.removeprefix("http://")))
    options = [f"--config.file={shipped}", f"--storage.tsdb.path={tmp_path}/data", f"--web.listen-address={address}"]
    client = requests.Session()
    client.trust_env = False

    def values(query):
        try:
            reply = client.get(f"http://{address}/api/v1/query", params={"query": query}).json()
        except requests.RequestException:
            return []
        return [float(it["value"][1]) for it in reply["data"]["result"]]

    with subprocess.Popen(["prometheus", *options], stderr=subprocess.DEVNULL) as prometheus:
        try:
            (vehicles,) = until(lambda: values("orchestrator_vehicles_total"))
            soon = pd.Timestamp.now("UTC") + pd.Timedelta(seconds=4)
            schedule = NEVER.replace("0 0 29 2 *", f"{soon:%S %M %H %d %m} *")
            write(
                folder / "schedules.yaml",
                f"schedules:\n  nightly: {schedule}, set: [seed=5, counts.file=counts-2026-03-01.csv]}}",
            )
            until(lambda: values("orchestrator_schedule_last_success_timestamp_seconds > 0"), every_s=0.3)
            panels = json.loads((ROOT / "docker/grafana/dashboards/orchestrator.json").read_text())["panels"]
            for query in (target["expr"] for panel in panels for target in panel["targets"]):
                assert values(query) and all(it >= 0 for it in values(query)), query
            summary = json.loads(daemon.command("fetch", "counted", "--json").stdout)
            inserted = sum(it["inserted"] for it in summary["simulations"])
            assert values("orchestrator_vehicles_total") == [vehicles + inserted]
        finally:
            prometheus.kill()
    exposed = daemon.ask("GET", "/metrics").text
    subprocess.run(["promtool", "check", "metrics"], input=exposed, text=True, check=True)
    assert "urgent" not in exposed
    subprocess.run(["promtool", "test", "rules", shipped.with_name("alerts.test.yml")], check=True)
