"""Calibration where the counts are few or cannot be met, through the real stages and SUMO."""

import pytest

from tests.support import run_without_ray, write


def calibrated(city, tmp_path, counts, extra=""):
    rows = [f"{edge},{hour}:00,{count}" for edge, count in counts.items() for hour in (7, 8)]
    write(city / "counts.csv", "\n".join(["sensor_id,begin,count", *rows]))
    scenario = f"""
        name: s
        network: {{file: grid.net.xml}}
        population: {{training_steps: 100}}
        simulation: {{begin: 7:00, end: 9:00}}
        counts: {{file: counts.csv}}
        calibration: {{candidates: 4000}}
        {extra}"""
    results = run_without_ray(write(city / "s.yaml", scenario), tmp_path / "out")
    return results, results["count_fit"].groupby("site_id")["simulated"].mean()


def test_one_sensor_is_met_without_overruling_the_users_total(city, tmp_path):
    results, simulated = calibrated(city, tmp_path, {"B1C1": 200}, "demand: {vehicles: 1000}")
    assert simulated["B1C1"] == pytest.approx(200, abs=10)
    from_counts_alone, _ = calibrated(city, tmp_path / "other", {"B1C1": 200})
    assert 1000 < results.simulation["planned"] < from_counts_alone.simulation["planned"] / 2


def test_a_count_that_the_signals_cannot_carry_is_missed_and_the_city_keeps_moving(city, tmp_path):
    results, simulated = calibrated(city, tmp_path, {"B1C1": 1900, "A3B3": 100, "left2A2": 80, "C3C2": 90})
    assert results.summary["status"] == "healthy"
    assert simulated["B1C1"] < 1200
    assert simulated[["A3B3", "left2A2", "C3C2"]].tolist() == pytest.approx([100, 80, 90], abs=15)


def test_an_uncalibrated_scenario_is_scored_only_on_intervals_that_the_counts_cover(city, tmp_path):
    write(city / "counts.csv", "sensor_id,begin,end,count\nA0B0,0,3600,50\nA0B0,3600,4500,9")
    write(city / "r.xml", '<routes><flow id="f" end="7000" period="60" from="A0B0" to="B0C0"/></routes>')
    scenario = write(
        city / "s.yaml", "{name: s, network.file: grid.net.xml, demand.files: r.xml, counts.file: counts.csv}"
    )
    fit = run_without_ray(scenario, tmp_path / "out")["count_fit"]
    assert fit[["begin", "end", "measured", "simulated"]].to_numpy().tolist() == [[0, 3600, 50, 60]]
