"""Closures, speed limits and sensors that are taken away, on the grid."""

import json

import pytest

from models.errors import InputError
from tests.support import HOSTILE, assert_turns_add_up, orchestrator, run_steps, run_without_ray, sumo, write

FLOWS = """<routes>
    <flow id="along" end="1800" period="6" departLane="best"><route edges="left1A1 A1B1 B1C1 C1D1 D1right1"/></flow>
    <flow id="local" end="1800" period="60"><route edges="A1B1 B1C1"/></flow>
    <flow id="leaving" end="1800" period="100"><route edges="B1C1 C1D1"/></flow>
</routes>"""
SCENARIO = "name: s\nnetwork.file: grid.net.xml\ndemand.files: f.xml\nsimulation: {end: 2400, interval: 300}\n"


def on_edge(results, edge, column, variant="base"):
    rows = results["edge_metrics"].query("edge_id == @edge and variant == @variant and replication == 0")
    return rows.set_index("begin")[column].reindex(range(0, 1800, 300), fill_value=0).tolist()


@pytest.mark.parametrize("mode", ["meso", "micro"])
def test_a_closure_sends_all_but_local_traffic_round_for_its_time_and_compare_maps_that(city, mode, browser):
    write(city / "f.xml", FLOWS)
    change = "changes.works: {edges: B1C1, closed: true, begin: 0:10, end: 0:20}\nreplications: 2\n"
    scenario = write(city / "s.yaml", SCENARIO + change + "sweep: {changes.works.enabled: [false, true]}")
    results = run_without_ray(scenario, city / "run", f"simulation.mode={mode}")
    assert results.summary["status"] == "healthy"
    before, after = (on_edge(results, "B1C1", "count", f"enabled-{it}") for it in (False, True))
    assert after[:2] == before[:2] and 5 <= after[3] <= 9 and min(before[3], after[5]) > 45
    assert 16 <= results.summary["simulations"][2]["through_closures"] <= 26
    assert results["turn_counts"]["count"].sum() == results["edge_metrics"]["left"].sum()

    done = orchestrator("compare", "run:enabled-False", "run:enabled-True", "--out=map.html", home=city / "h", cwd=city)
    assert "changes.works.enabled: False → True" in done.stdout
    page = browser.new_page(offline=True)
    page.goto((city / "map.html").as_uri())
    colours = page.eval_on_selector_all(
        "path:has(title)", "all => all.map(it => [it.textContent, it.getAttribute('stroke')])"
    )
    colours = {title.partition(":")[0]: colour for title, colour in colours}
    assert colours["B1C1"] == "#0072b2" and "#d55e00" in colours.values() and "left1A1" not in colours
    page.close()


@pytest.mark.parametrize("mode", ["meso", "micro"])
def test_speed_limits_hold_for_their_times_and_then_return(city, mode):
    write(city / "f.xml", FLOWS.replace('"6"', '"40"'))
    changes = "changes.b: {edges: [left1A1], speed_kmh: 9, begin: 600, end: 1200}\n"
    changes += "changes.a: {edges: [left1A1], speed_kmh: 18, end: 600}"
    results = run_without_ray(write(city / "s.yaml", SCENARIO + changes), city / "run", f"simulation.mode={mode}")
    speeds = on_edge(results, "left1A1", "speed")
    assert speeds[1] < 5.3 and speeds[3] < 2.7 and speeds[3] < speeds[1] < speeds[5]
    assert_turns_add_up(results)


@pytest.mark.parametrize("mode", ["meso", "micro"])
def test_a_closed_lane_slows_dense_traffic_and_loses_no_vehicle_that_needed_it(city, mode):
    sumo("netgenerate", "--grid", "--grid.number=4", "--grid.length=300", "-L", "2", "-o", "grid.net.xml", folder=city)
    flows = (("A1B1 B1C1 C1D1", 1.5), ("A1B1 B1C1 C1C0", 60))
    written = (
        f'<flow id="{s}" end="1500" period="{s}" departLane="best" departSpeed="max"><route edges="{it}"/></flow>'
        for it, s in flows
    )
    write(city / "f.xml", f"<routes>{''.join(written)}</routes>")
    change = "changes.lane: {edges: B1C1, closed_lanes: 0, begin: 600, end: 1200}\n"
    change += "sweep: {changes.lane.enabled: [false, true]}"
    free, narrowed = run_without_ray(
        write(city / "s.yaml", SCENARIO + change), city / "run", f"simulation.mode={mode}"
    ).summary["simulations"]
    assert narrowed["arrived"] == free["arrived"] == 1025 and narrowed["teleports"] == 0
    assert narrowed["mean_time_loss_s"] > 1.5 * free["mean_time_loss_s"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("{edges: B1C, closed: true}", 'edge "B1C" is not in the network. Did you mean'),
        ("{edges: B1C1}", "should have closed: true"),
        ("{edges: B1C1, closed_lanes: [0]}", "all the lanes"),
        ("{edges: B1C1, closed_lanes: [1]}", "has only the lanes 0 to 0"),
        ("{edges: B1C1, speed_kmh: 30}, b: {edges: B1C1, speed_kmh: 20, begin: 60}", "another speed limit from a"),
    ],
    ids=range(5),
)
def test_a_wrong_change_gets_its_cause(city, change, message):
    write(city / "f.xml", FLOWS)
    with pytest.raises(InputError, match=message):
        run_steps(write(city / "s.yaml", f"{SCENARIO}changes: {{a: {change}}}"), until="simulate")


def test_compare_shows_what_the_augmented_data_loses_with_a_sensor_removed_and_one_moved(swept, tmp_path):
    whole = f"{swept.folder}:files-busy.xml_alpha-0.2"
    edits = ["--set=matching.remove=007", f"--set=matching.move=[{{sensor: '{HOSTILE}', to: A2B2}}]"]
    assert orchestrator("match", whole, *edits, "--out=fewer", home=tmp_path, cwd=tmp_path).returncode == 0
    loss = json.loads(orchestrator("compare", whole, "fewer", "--json", home=tmp_path, cwd=tmp_path).stdout)["sensors"]
    assert (loss["sensors"], loss["removed"], loss["moved"]) == ([4, 3], ["007"], [HOSTILE])
    # The flows past the four sensors are as 3 : 1 : 1 : 1.
    assert loss["removed_share"] == pytest.approx(1 / 6, abs=0.05) and loss["moved_rmse"][1] > 5 * loss["moved_rmse"][0]
    refused = orchestrator("match", whole, "--set=matching.remove=07", "--out=none", home=tmp_path, cwd=tmp_path)
    assert refused.returncode == 2 and 'no sensor "07". Did you mean "007"?' in refused.stderr
