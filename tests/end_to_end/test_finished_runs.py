"""A sweep's folder, and `match` and `compare` on it."""

import json
import shutil

import pandas as pd
import pytest
from lxml import etree

from tests.support import HOSTILE, ROOT, Results, orchestrator, run_without_ray, sumo, write

QUIET, BUSY = "files-quiet.xml_alpha-0.2", "files-busy.xml_alpha-0.2"
FORMAT_1 = ROOT / "tests/data/run_format_1"


@pytest.fixture
def command(tmp_path):
    def run(*arguments, code=0, **environment):
        done = orchestrator(*arguments, home=tmp_path / "home", cwd=tmp_path, **environment)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run


def test_every_variant_has_its_rows_its_intervals_and_a_simulation_that_repeats(swept):
    variants = [it["name"] for it in swept.summary["variants"]]
    for table in ("edge_metrics", "sensors", "count_fit", "virtual_sensors", "augmented_counts"):
        assert swept[table]["variant"].unique().tolist() == variants
    assert swept.summary["errors"] is None and swept.summary["network"]["edges"] == 80
    days = [it["arrived"] for it in swept.summary["simulations"] if it["variant"] == BUSY]
    arrived = swept.summary["variants"][2]["over_replications"]["arrived"]
    assert arrived["low"] < arrived["mean"] == pytest.approx(sum(days) / 3) and arrived["mean"] < arrived["high"]
    shared = swept.folder / "sumo" / variants[3] / "1"
    assert shared.resolve() == swept.folder / "sumo" / BUSY / "1"


def test_match_without_changes_gives_the_same_run_and_starts_neither_ray_nor_sumo(swept, command, tmp_path):
    done = command("match", swept.folder, "--out", "again", PYTHONPROFILEIMPORTTIME="1")
    assert not {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()} & {"ray", "libsumo", "torch"}
    again = Results(tmp_path / "again")
    for path in swept.folder.glob("*.parquet"):
        pd.testing.assert_frame_equal(again[path.stem], swept[path.stem], check_exact=True)
    assert again.summary["variants"] == swept.summary["variants"]
    assert again.summary["files"].keys() == swept.summary["files"].keys()


def test_match_sweeps_the_matcher_and_gives_what_submit_would(swept, command, tmp_path):
    changes = ["matching.alpha=0.5", "matching.per_sensor=2", "sweep.matching.hops=[[1, 2], [3, 4]]"]
    command("match", swept.folder, *(f"--set={it}" for it in changes), "--out", "again")
    submitted = run_without_ray(swept.folder.parent / "s.yaml", swept.folder.parent / "submitted", *changes)
    again = Results(tmp_path / "again")
    assert [it["name"] for it in again.summary["variants"]][:2] == [
        "files-quiet.xml_hops-1-2",
        "files-quiet.xml_hops-3-4",
    ]
    for table in ("virtual_sensors", "augmented_counts"):
        pd.testing.assert_frame_equal(again[table], submitted[table], check_exact=True)
    assert set(again["virtual_sensors"]["rank"]) == {1, 2}


def test_a_run_of_format_1_opens_whole(command, tmp_path):
    old = Results(FORMAT_1)
    command("match", FORMAT_1, "--out", "new")
    new = Results(tmp_path / "new")
    for table in ("edge_metrics", "turn_counts", "sensors", "count_fit", "augmented_counts"):
        pd.testing.assert_frame_equal(new[table], old[table])
    greedy = new["virtual_sensors"].query("method == 'greedy'")
    pd.testing.assert_frame_equal(greedy[old["virtual_sensors"].columns], old["virtual_sensors"], check_dtype=False)
    found = json.loads(command("compare", FORMAT_1, "new", "--json").stdout)
    assert not any(it["difference"] for it in found["figures"].values()) and found["edges"]["beyond_noise"] == 0


def test_match_says_what_is_wrong_and_harms_nothing(swept, command, tmp_path):
    def refusal(run, *arguments):
        return command("match", run, "--out", "new", *arguments, code=2).stderr

    assert "only the keys under matching" in refusal(swept.folder, "--set", "seed=2")
    assert 'Did you mean "alpha"?' in refusal(swept.folder, "--set", "matching.alhpa=2")
    assert f'Did you mean "{BUSY}"?' in refusal(f"{swept.folder}:{BUSY}5")
    assert "it has no summary.json" in refusal(tmp_path)
    damaged = shutil.copytree(swept.folder, tmp_path / "damaged", symlinks=True)
    assert "already holds" in command("match", damaged, "--out", damaged, code=2).stderr
    write(damaged / "turn_counts.parquet", "half")
    assert "turn_counts.parquet is missing or has been changed" in refusal(damaged)
    write(damaged / "summary.json", '{"format_version": 99}')
    assert "a later release" in refusal(damaged)
    assert not (tmp_path / "new").exists()


def test_compare_finds_the_edges_that_changed_and_takes_seeds_for_noise(swept, command):
    runs = f"{swept.folder}:{QUIET}", f"{swept.folder}:{BUSY}"
    found = json.loads(command("compare", *runs, "--json").stdout)
    assert list(found["settings"]) == ["demand.files"] and found["figures"]["arrived"]["beyond_noise"]
    changed = {it["edge_id"]: it["difference"] for it in found["edges"]["largest"]}
    assert changed["A0B0"] == pytest.approx(0.06 * 3000, rel=0.2) and "A2B2" not in changed
    assert "beyond noise" in command("compare", *runs).stdout

    other = run_without_ray(
        swept.folder.parent / "s.yaml",
        swept.folder.parent / "other",
        "seed=9",
        "sweep=null",
        f"demand.files={swept.folder.parent}/quiet.xml",
    )
    found = json.loads(command("compare", runs[0], other.folder, "--json").stdout)
    assert found["edges"]["beyond_noise"] == 0 and not found["figures"]["arrived"]["beyond_noise"]


@pytest.mark.parametrize("mode", ["meso", "micro"])
def test_exported_detectors_count_in_plain_sumo_what_the_augmented_data_holds(tmp_path, mode):
    sumo("netgenerate", "--grid", "--grid.number=3", "--default.lanenumber=2", "-o", "net.xml", folder=tmp_path)
    write(
        tmp_path / "r.xml",
        '<routes><flow id="f" end="600" period="5" departLane="random" from="A0B0" to="C1C2"/></routes>',
    )
    write(tmp_path / "sensors.csv", f"sensor_id,edge_id\n{HOSTILE},A0B0")
    text = (
        f"{{name: s, network.file: net.xml, demand.files: r.xml, sensors.file: sensors.csv, simulation.mode: {mode}}}"
    )
    results = run_without_ray(write(tmp_path / "s.yaml", text), tmp_path / "run")
    exports = results.folder / "exports/base"
    sumo("sumo", "-c", "sumo/base/0/run.sumocfg", "-a", "exports/base/virtual_sensors.add.xml", folder=results.folder)
    counted = sum(
        int(it.get("nVehContrib", it.get("entered")))
        for it in etree.parse(exports / "virtual_sensors.out.xml").iter("interval")
    )
    assert counted == pytest.approx(results["augmented_counts"]["count"].sum(), abs=3) and counted > 100
    assert etree.parse(exports / "virtual_sensors.add.xml").find(".//param").get("value") == HOSTILE
    assert "LOCAL_CS" in json.loads((exports / "edges.geojson").read_text())["crs"]["properties"]["name"]
