"""Both strategies on counts from a hidden demand in the schematic Namur, through the command, Ray and SUMO."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from tests.support import Results, assert_turns_add_up, orchestrator, run_without_ray, write

BASE = "network: {builtin: namur}\npopulation: {training_steps: 50}\nsimulation: {begin: 7:00, end: 9:00}\n"
FILES = "sensors: {file: sensors.csv}\ncounts: {file: counts.csv, generated: true}\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibration")
    hidden = "demand: {vehicles: 6000, pattern: morning_heavy, commuter_share: 0.5, through_share: 0.03}\n"
    truth = run_without_ray(
        write(folder / "hidden.yaml", f"name: h\nseed: 9\nsensors.sample: 120\n{BASE}{hidden}"), folder / "truth"
    )
    truth["sensors"][["sensor_id", "edge_id"]].to_csv(folder / "sensors.csv", index=False)
    counts = truth["sensors"].merge(truth["edge_metrics"], on="edge_id")
    counts[["sensor_id", "begin", "end", "count"]].to_csv(folder / "counts.csv", index=False)
    write(
        folder / "none.yaml",
        f"name: none\n{BASE}{FILES}demand.vehicles: 6000\ncalibration: {{strategy: none, holdout: 0.2}}",
    )
    for name in ("simfree", "simbased"):
        settings = f"calibration: {{strategy: {name}, holdout: 0.2, candidates: 6000, iterations: 2}}"
        write(folder / f"{name}.yaml", f"name: {name}\nreplications: 2\n{BASE}{FILES}{settings}")
    scenarios = [folder / f"{name}.yaml" for name in ("none", "simfree", "simbased")]
    done = orchestrator("submit", *scenarios, "--out", folder / "runs", home=folder / "home")
    assert done.returncode == 0, done.stdout + done.stderr
    write(folder / "screen.txt", done.stdout)
    return folder


@pytest.mark.parametrize("strategy", ["simfree", "simbased"])
def test_the_simulated_day_meets_the_counts_and_the_scale_comes_from_them(folder, strategy):
    results, prior = Results(folder / "runs" / strategy), Results(folder / "runs/none").simulation["count_errors"]
    for simulation in results.summary["simulations"]:
        errors = simulation["count_errors"]
        assert errors["fitted"]["geh_under_5"] >= 0.99 and errors["fitted"]["rmse"] < 0.25 * prior["fitted"]["rmse"]
        assert errors["held_out"]["sensors"] == 24 and errors["held_out"]["rmse"] < 0.8 * prior["held_out"]["rmse"]
    demand = results.summary["calibration"]["demand"]
    assert demand["prior_vehicles"] is None and demand["vehicles"] == pytest.approx(6000, rel=0.25)
    assert demand["mean_trip_m"] == pytest.approx(demand["prior_mean_trip_m"], rel=0.2)
    assert demand["effective_routes"] > 1000
    assert_turns_add_up(results)
    assert "generated, not measured" in " ".join(results.summary["notices"])


def test_the_reported_fit_is_that_of_the_simulation(folder):
    results = Results(folder / "runs/simfree")
    counts = pd.read_csv(folder / "counts.csv").merge(pd.read_csv(folder / "sensors.csv"))
    fitted = results["count_fit"].query("not held_out")["site_id"]
    cells = counts[counts["sensor_id"].isin(fitted)].merge(
        results["edge_metrics"].query("replication == 0"), on=["edge_id", "begin"], how="left"
    )
    rmse = np.sqrt(((cells["count_x"] - cells["count_y"].fillna(0)) ** 2).mean())
    assert results.simulation["count_errors"]["fitted"]["rmse"] == pytest.approx(rmse)
    assert re.search(rf"fitted +0 +[\d.]+% +{rmse:.1f} ", (folder / "screen.txt").read_text())


def test_held_out_counts_have_no_part_in_the_fit(folder):
    before = Results(folder / "runs/simfree")
    counts = pd.read_csv(folder / "counts.csv")
    counts.loc[counts["sensor_id"].isin(before["count_fit"].query("held_out")["site_id"]), "count"] += 17
    counts.to_csv(folder / "other.csv", index=False)
    after = run_without_ray(
        folder / "simfree.yaml", folder / "home/other", f"counts.file={folder / 'other.csv'}", "replications=1"
    )
    pd.testing.assert_frame_equal(after["trips"], before["trips"].query("replication == 0"))


def test_drawn_trips_keep_their_people_and_differ_between_replications(folder):
    results = Results(folder / "runs/simbased")
    trips = results["trips"]
    homeward = trips.query("kind == 'resident' and purpose == 'home'").merge(results["population"], on="person_id")
    assert len(homeward) > 50 and (homeward["to_edge"] == homeward["home_edge"]).all()
    assert len({frozenset(day["person_id"].dropna()) for _, day in trips.groupby("replication")}) == 2


def test_another_iteration_resumes_from_the_cached_ones_and_the_best_is_kept(folder):
    done = orchestrator(
        "submit", folder / "simbased.yaml", "--set", "calibration.iterations=3", "--json", home=folder / "home"
    )
    summary = json.loads(done.stdout)
    assert {it["trial"] for it in summary["stages"] if not it["cached"]} == {"3-bold", "3-careful", None}
    trials = summary["calibration"]["trials"]
    assert len(trials) == 6 and summary["calibration"]["kept"] == min(trials, key=lambda it: it["rmse"])["name"]
