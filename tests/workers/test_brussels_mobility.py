"""The collector, against a local server whose replies have the shape of Brussels Mobility's."""

import json
from datetime import UTC, datetime

import pandas as pd
import pytest
from filelock import FileLock

from tests.support import local_server, orchestrator, write
from workers.counts.brussels_mobility import local_time
from workers.counts.counts_file import read_counts
from workers.counts.settings import CountMapping

DEAD = {"count": None, "speed": None, "occupancy": None, "start_time": "-", "end_time": "-"}
DEVICES = {
    "features": [
        {"geometry": {"coordinates": [4.35, 50.83]}, "properties": {"traverse_name": name, "orientation": 200}}
        for name in ("A", "dead", "stale")
    ]
}


def minute(number):
    return {"count": number, "start_time": f"2019/10/23 12:{number}", "end_time": f"2019/10/23 12:{number + 1}"}


def live(number):
    results = {
        "A": {"t1": minute(number), "t2": minute(number - 1)},
        "dead": {"t1": DEAD, "t2": DEAD},
        "stale": minute(10),
    }
    return json.dumps({"data": {name: {"results": {"1m": it}} for name, it in results.items()}})


def collect(tmp_path, replies, devices=None):
    waiting = list(replies)

    def reply(request):
        return (200, devices or json.dumps(DEVICES), {}) if "devices" in request.path else (*waiting.pop(0), {})

    with local_server(reply) as url:
        options = ["--out", tmp_path / "counts.csv", "--url", url, "--every", 0.01, "--polls", len(replies)]
        return orchestrator("counts", "collect", "brussels-mobility", *options, home=tmp_path)


def test_outages_and_restarts_leave_each_count_once(tmp_path):
    assert (
        collect(tmp_path, [(200, live(21)), (500, ""), (200, "<html>"), (200, live(21)), (200, live(22))]).returncode
        == 0
    )
    with (tmp_path / "counts.csv").open("a") as file:
        file.write("A,2019-10-23T12:23:00+02:00,2019-10-2")
    assert collect(tmp_path, [(200, live(22)), (200, live(24))]).returncode == 0
    records = read_counts(tmp_path / "counts.csv", CountMapping())
    assert records.groupby("sensor_id")["count"].agg(list).to_dict() == {"A": [20, 21, 22, 23, 24], "stale": [10]}
    assert records["start"][0] == pd.Timestamp("2019-10-23 12:20") and set(records["duration_s"]) == {60}
    sensors = pd.read_csv(tmp_path / "counts_sensors.csv")
    assert sensors.to_numpy().tolist() == [[name, 4.35, 50.83, 20] for name in ("A", "dead", "stale")]


def test_a_server_that_never_answers_is_a_failure(tmp_path):
    done = collect(tmp_path, [(500, "")])
    assert done.returncode == 1 and "never gave a usable reply" in done.stderr


def test_it_leaves_alone_a_file_that_is_not_its_own_or_is_in_use(tmp_path):
    write(tmp_path / "counts.csv", "my,data\n1,2")
    assert "was not written by this command" in collect(tmp_path, [(200, live(21))]).stderr
    with FileLock(tmp_path / ".counts.csv.lock"):
        assert "Another collector" in collect(tmp_path, [(200, live(21))]).stderr
    assert (tmp_path / "counts.csv").read_text() == "my,data\n1,2"


@pytest.mark.parametrize(("utc_hour", "offset"), [(0, "+02:00"), (1, "+01:00")])
def test_the_hour_that_comes_twice_is_told_apart_by_the_time_of_asking(utc_hour, offset):
    now = datetime(2019, 10, 27, utc_hour, 32, tzinfo=UTC)
    assert local_time("2019/10/27 02:30", now).isoformat() == f"2019-10-27T02:30:00{offset}"


def test_real_replies(shared_data, tmp_path):
    devices, counts = (
        (shared_data / f"brussels_mobility/api_{it}_2019-10-23.json").read_text() for it in ("devices", "live")
    )
    assert collect(tmp_path, [(200, counts)], devices).returncode == 0
    assert (len(pd.read_csv(tmp_path / "counts.csv")), len(pd.read_csv(tmp_path / "counts_sensors.csv"))) == (54, 66)
