"""The shipped quickstart, through the installed command, Ray and SUMO."""

import json
import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import shapely

from tests.support import ROOT, Results, assert_every_vehicle_is_accounted_for, assert_turns_add_up, orchestrator, write

QUICKSTART = ROOT / "scenarios/quickstart.yaml"
TABLES = ["edge_metrics", "turn_counts", "population", "trips", "sensors", "virtual_sensors", "augmented_counts"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A user's folder, with modules that have the names of ours."""
    folder = tmp_path_factory.mktemp("my study é")
    for name in ("models", "workers"):
        write(folder / f"{name}.py", "raise SystemExit('the user's own module was imported')")
    return folder


def submit(folder, *arguments, home="home", **environment):
    done = orchestrator("submit", QUICKSTART, *arguments, home=folder / home, cwd=folder, **environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def first(folder):
    return submit(folder, "--out", "first")


@pytest.fixture(scope="module")
def results(folder, first):
    return Results(folder / "first")


def test_the_day_is_healthy_and_every_vehicle_is_accounted_for(results):
    assert results.summary["status"] == "healthy"
    assert results["trips"].groupby("replication").size().tolist() == [10_000, 10_000]
    departed = results["edge_metrics"].groupby("replication")["departed"].sum()
    for simulation in results.summary["simulations"]:
        assert_every_vehicle_is_accounted_for(simulation)
        assert simulation["planned"] == departed[simulation["replication"]] == 10_000
        assert simulation["mean_trip_m"] > 4000
    assert_turns_add_up(results)


def test_the_screen_shows_progress_and_then_the_summary(first, folder):
    assert "Ray dashboard: http://127.0.0.1:" in first.stderr
    for stage in ("network", "train", "population", "trips/1", "routes/1", "simulate/1", "collect/1", "match"):
        assert f"✓ quickstart/base/{stage}: " in first.stderr
    assert "vehicles driving" in first.stderr
    assert "quickstart: healthy (schematic network" in first.stdout
    assert first.stdout.endswith(f"Results: {folder / 'first'}\nReport: {folder / 'first/report.html'}\n")


def test_every_output_says_what_is_schematic_and_generated(results):
    said = [results[table].attrs["notices"] for table in TABLES] + [results.summary["notices"]]
    said.append([(results.folder / "sumo/base/0/run.sumocfg").read_text()])
    exports = (results.folder / "exports/base").iterdir()
    said += [[path.read_text()] for path in (results.folder / "report.html", *exports)]
    for notices in map(" ".join, said):
        assert "schematic Namur" in notices and "generated demonstration survey" in notices


def test_replications_are_other_days_of_the_same_people(results):
    trips, people = results["trips"], results["population"].set_index("person_id")
    assert (trips["person_id"].isna() == (trips["kind"] != "resident")).all()
    driven = trips.dropna(subset="person_id").join(people.drop(columns="variant"), on="person_id")
    assert (driven["age"] >= 18).all() and driven["licence"].all() and (driven["cars"] > 0).all()
    for purpose in ("home", "work", "school"):
        assert driven.query("purpose == @purpose").eval(f"to_edge == {purpose}_edge").all()
    days = [set(day["person_id"]) for _, day in driven.groupby("replication")]
    assert days[0] != days[1] and days[0] & days[1]


def test_augmented_counts_and_their_error_follow_from_the_other_tables(results):
    virtual = (
        results["virtual_sensors"].query("method == 'optimal'").dropna(subset="virtual_edge_id").set_index("sensor_id")
    )
    assert len(results["sensors"]) == 50 and len(virtual) >= 45
    assert virtual["virtual_edge_id"].is_unique and virtual["hops"].between(1, 5).all()
    assert not virtual["virtual_edge_id"].isin(results["sensors"]["edge_id"]).any()

    counts = results["edge_metrics"].set_index(["replication", "edge_id", "begin"])["count"]
    augmented = results["augmented_counts"]
    assert len(augmented) == 2 * 50 * 24
    unseen = augmented.query("replication == 1 and origin == 'virtual'")

    def counts_at(column):
        edges = virtual[column][unseen["sensor_id"]]
        return counts[1].reindex(list(zip(edges, unseen["begin"], strict=True)), fill_value=0).to_numpy()

    assert (unseen["count"] == counts_at("virtual_edge_id")).all()
    rmse = ((unseen["count"] - counts_at("edge_id")) ** 2).mean() ** 0.5
    assert results.summary["errors"]["optimal"]["held_out"]["rmse"] == pytest.approx(rmse)
    assert (virtual["held_out_rmse"] ** 2).mean() ** 0.5 == pytest.approx(rmse)


def test_optimal_beats_the_published_method_and_that_beats_the_baselines(results):
    rmse = {method: it["common"]["rmse"] for method, it in results.summary["errors"].items()}
    assert rmse["optimal"] < rmse["greedy"] < min(rmse["qr"], rmse["random_nearby"], rmse["random_anywhere"])


def test_geojson_lies_in_namur_and_carries_the_tables_counts(results):
    edges, sensors = (
        json.loads((results.folder / f"exports/base/{it}.geojson").read_text()) for it in ("edges", "sensors")
    )
    lines = {it["properties"]["edge_id"]: shapely.geometry.shape(it["geometry"]) for it in edges["features"]}
    assert shapely.box(4.7, 50.35, 5.05, 50.58).contains(shapely.MultiLineString(list(lines.values())))
    counts = {it["properties"]["edge_id"]: it["properties"]["count"] for it in edges["features"]}
    expected = results["edge_metrics"].query("replication == 0").groupby("edge_id")["count"].sum()
    assert {edge: count for edge, count in counts.items() if count} == expected[expected > 0].to_dict()
    assert len(sensors["features"]) == 50 + results.summary["errors"]["optimal"]["placed"]
    for point in sensors["features"]:
        edge = point["properties"]["virtual_edge_id"] or point["properties"]["edge_id"]
        assert lines[edge].distance(shapely.geometry.shape(point["geometry"])) < 1e-5


def test_a_repeat_answers_from_the_cache_without_loading_ray(folder, first):
    done = submit(folder, "--json", PYTHONPROFILEIMPORTTIME="1")
    assert all(stage["cached"] for stage in json.loads(done.stdout)["stages"])
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pyarrow" in imported and not imported & {"ray", "torch", "numba", "libsumo"}


def test_other_matching_reruns_the_matcher_alone(folder, first):
    done = submit(folder, "--json", "--set", "matching.hops=[3, 4]")
    summary = json.loads(done.stdout)
    assert "Starting Ray" not in done.stderr
    assert [stage["stage"] for stage in summary["stages"] if not stage["cached"]] == ["match"]
    assert summary["errors"]["greedy"]["mean_hops"] >= 3


def test_the_same_seed_gives_identical_tables_on_another_number_of_cores(folder, results):
    submit(folder, "--out", "again", home="empty", ORCHESTRATOR_CPUS="1")
    for table in TABLES:
        pd.testing.assert_frame_equal(Results(folder / "again")[table], results[table], check_exact=True)


def test_the_manuals_python_runs_in_a_notebook_with_modules_of_our_names(folder, first):
    assert orchestrator("init", home=folder / "home", cwd=folder).returncode == 0
    pages = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")], key=lambda it: it.name != "python.md")
    examples = [it for page in pages for it in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)]
    checks = """
import sys
assert not {"models", "workers", "ray", "torch"} & set(sys.modules)
assert windows.shape == (21, 50, 4) and adjacency.shape == (50, 50) and len(good) > 0
"""
    environment = os.environ | {"ORCHESTRATOR_HOME": str(folder / "home")}
    subprocess.run([sys.executable, "-c", "\n".join([*examples, checks])], cwd=folder, env=environment, check=True)


def test_out_replaces_only_the_same_run(folder, results):
    shutil.copytree(results.folder, folder / "copy")
    submit(folder, "--out", "copy")

    def refusal(*arguments):
        done = orchestrator("submit", QUICKSTART, "--out", folder / "copy", *arguments, home=folder / "home")
        return done.returncode, "already holds other files or other results" in done.stderr

    assert refusal("--set", "seed=2") == (2, True)
    notes = write(folder / "copy" / "notes.txt", "mine")
    assert refusal() == (2, True)
    assert notes.read_text() == "mine"
