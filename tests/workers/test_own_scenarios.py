"""A user's sumocfg and demand files, through the real stages and SUMO."""

import gzip
import shutil

import pytest
from lxml import etree

from tests.support import (
    assert_equals_edge_data,
    assert_every_vehicle_is_accounted_for,
    assert_turns_add_up,
    run_without_ray,
    sumo,
    write,
)

CROSSING_FLOWS = "".join(
    f'<flow id="f{row}{index}" begin="{{begin}}" end="{{end}}" probability="{{rate}}" from="{start}" to="{end}"/>'
    for row in range(3)
    for index, (start, end) in enumerate(
        [(f"left{row}A{row}", f"D{2 - row}right{2 - row}"), (f"bottom{row}{'ABC'[row]}0", "A2left2")]
    )
)


def flows(begin=0, end=900, rate=0.05):
    return CROSSING_FLOWS.format(begin=begin, end=end, rate=rate)


def trip(name, depart, to="D2right2", extra=""):
    return f'<trip id="{name}" depart="{depart}" from="left0A0" to="{to}" {extra}/>'


def with_sumocfg(city, routes, **options):
    write(city / "demand.rou.xml", f"<routes>{routes}</routes>")
    options = {"net-file": "grid.net.xml", "route-files": "demand.rou.xml"} | options
    elements = "".join(f'<{name.replace("_", "-")} value="{value}"/>' for name, value in options.items())
    write(city / "run.sumocfg", f"<configuration>{elements}</configuration>")
    return write(city / "own.yaml", "{name: own, sumocfg: run.sumocfg, simulation: {interval: 120}}")


def with_files(city, routes):
    (city / "trips.xml.gz").write_bytes(gzip.compress(f"<routes>{routes}</routes>".encode()))
    return write(city / "own.yaml", "{name: own, network: {file: grid.net.xml}, demand: {files: [trips.xml.gz]}}")


def plain_edge_data(sumocfg, folder, interval, *arguments):
    """Run a copy of the scenario in plain sumo."""
    shutil.copytree(sumocfg.parent, folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    write(folder / "plain.add.xml", f'<a><edgeData id="p" file="plain.xml" period="{interval}" excludeEmpty="1"/></a>')
    additional = [it.get("value") for it in etree.parse(sumocfg).iter("additional-files")]
    sumo("sumo", "-c", sumocfg.name, "-a", ",".join([*additional, "plain.add.xml"]), *arguments, folder=folder)
    return folder / "plain.xml"


@pytest.mark.parametrize(
    ("options", "overrides", "arguments"),
    [
        ({}, [], []),
        ({"seed": 5, "begin": "15:00:00", "end": 54_700}, [], []),
        ({"mesosim": "true", "seed": 5}, ["seed=9"], ["--seed", 9]),
        ({"step_length": 0.5}, ["simulation.backend=traci"], []),
        ({}, ["simulation.mode=meso", "simulation.end=0:10"], ["--mesosim", "--meso-junction-control", "-e", 600]),
    ],
)
def test_edge_metrics_equal_those_of_plain_sumo(city, tmp_path, options, overrides, arguments):
    begin = 54_000 if "begin" in options else 0
    scenario = with_sumocfg(city, flows(begin, begin + 900), **options)
    results = run_without_ray(scenario, tmp_path / "out", *overrides)
    plain = plain_edge_data(city / "run.sumocfg", tmp_path / "plain", 120, *arguments)
    assert_equals_edge_data(results["edge_metrics"], plain)
    log = (results.folder / "sumo/base/0/orchestrator.log").read_text()
    assert ("via libsumo" in log) == ("simulation.backend=traci" not in overrides)
    assert_turns_add_up(results)
    assert_every_vehicle_is_accounted_for(results.simulation)


@pytest.mark.parametrize(
    ("sumocfg", "ends_s", "status"),
    [("bologna/run.sumocfg", [1200], "healthy"), ("wildau/flow1_Spaet.sumocfg", [], "unhealthy")],
)
def test_third_party_scenarios_equal_plain_sumo(shared_data, tmp_path, sumocfg, ends_s, status):
    scenario = write(
        tmp_path / "own.yaml", f"{{name: own, sumocfg: '{shared_data / sumocfg}', simulation.interval: 300}}"
    )
    results = run_without_ray(scenario, tmp_path / "out", *(f"simulation.end={it}" for it in ends_s))
    plain = plain_edge_data(shared_data / sumocfg, tmp_path / "plain", 300, *(f"--end={it}" for it in ends_s))
    assert_equals_edge_data(results["edge_metrics"], plain)
    assert_turns_add_up(results)
    assert results.summary["status"] == status


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"time_to_teleport.remove": "true"},
        {"device.rerouting.probability": 1, "device.rerouting.period": 20},
        {"mesosim": "true", "meso_junction_control": "true"},
    ],
)
def test_turns_add_up_in_a_jam_with_teleports_and_unfinished_trips(city, tmp_path, options):
    scenario = with_sumocfg(city, flows(rate=0.4), end=800, time_to_teleport=25, **options)
    results = run_without_ray(scenario, tmp_path / "out", "simulation.interval=7")
    account, turns = results.simulation, results["turn_counts"]
    assert account["teleports"] > 20 and account["running"] > 20 and account["status"] == "unhealthy"
    assert_turns_add_up(results)
    assert_every_vehicle_is_accounted_for(account)
    assert turns["count"][turns["to_edge"].isna()].sum() <= account["teleports"]
    assert {edge["edge_id"] for edge in account["worst_edges"]} <= set(turns["from_edge"])


def test_turn_counts_of_one_vehicle_checked_by_eye(city, tmp_path):
    scenario = with_sumocfg(city, '<vehicle id="v" depart="0"><route edges="left0A0 A0B0 B0B1"/></vehicle>')
    results = run_without_ray(scenario, tmp_path / "out", "simulation.interval=3600")
    turns = results["turn_counts"][["from_edge", "to_edge", "count"]].to_numpy().tolist()
    assert sorted(turns) == [["A0B0", "B0B1", 1], ["left0A0", "A0B0", 1]]
    assert results["edge_metrics"].set_index("edge_id")["count"].to_dict() == {"left0A0": 1, "A0B0": 1, "B0B1": 1}


def test_nothing_is_written_into_the_users_folder(city, tmp_path):
    loop = '<inductionLoop id="{}" lane="A0B0_0" pos="9" period="60" file="{}"/>'
    write(city / "more" / "loops.xml", f"<additional>{loop.format('b', '../beside.xml')}</additional>")
    (city / "all.add.xml.gz").write_bytes(
        gzip.compress(
            f"""<additional>{loop.format("a", city / "absolute.xml")}<include href="more/loops.xml"/>
            <busStop id="stop" lane="A0B0_0" startPos="20" endPos="60"/></additional>""".encode()
        )
    )
    bus = """<vType id="bus" vClass="bus"/><vehicle id="bus" type="bus" depart="0">
        <route edges="left0A0 A0B0"/><stop busStop="stop" duration="900"/></vehicle>"""
    outputs = {"summary_output": tmp_path / "summary.xml", "log": "log.txt", "output_prefix": "TIME"}
    scenario = with_sumocfg(city, bus, additional_files="all.add.xml.gz", end=700, **outputs)
    before = {path: path.stat().st_mtime_ns for path in [city, *city.rglob("*")]}
    results = run_without_ray(scenario, tmp_path / "out")
    assert {path: path.stat().st_mtime_ns for path in [city, *city.rglob("*")]} == before
    assert not (tmp_path / "summary.xml").exists()
    kept = [path.name for path in (results.folder / "sumo/base/0/outputs").iterdir()]
    assert all(any(name.endswith(end) for name in kept) for end in ("absolute.xml", "beside.xml", "summary.xml"))
    assert (results.simulation["running"], results.simulation["stuck"]) == (1, 0)


@pytest.mark.parametrize("scenario_with", [with_sumocfg, with_files])
def test_unsorted_departures_lose_no_vehicle(city, tmp_path, scenario_with):
    late_flow = '<flow id="f" begin="10" end="100" number="3" from="left1A1" to="D1right1"/>'
    scenario = scenario_with(city, trip("a", 5000) + trip("b", 900) + trip("c", 20) + late_flow)
    account = run_without_ray(scenario, tmp_path / "out", "simulation.end=2000").simulation
    assert (account["planned"], account["arrived"], account["outside_time"]) == (5, 5, 1)


@pytest.mark.parametrize("size", ['number="2"', 'period="50"', 'vehsPerHour="72"', 'period="exp(0.02)"'])
def test_trips_and_flows_without_a_route_are_counted_and_their_edge_named(city, tmp_path, size):
    bus = '<vType id="bus" vClass="bus"/>' + trip("bus", 0, "D3top3", 'type="bus"')
    flow = f'<flow id="f" begin="3" end="103" {size} from="left1A1" to="D3top3"/>'
    scenario = with_files(city, bus + trip("a", 1) + trip("lost", 2, "D3top3") + flow)
    account = run_without_ray(scenario, tmp_path / "out").simulation
    assert (account["planned"], account["arrived"], account["unroutable"], account["status"]) == (5, 2, 3, "unhealthy")
    assert "D3top3" in [edge["edge_id"] for edge in account["worst_edges"] if edge["unroutable"]]


def test_a_route_with_a_gap_fails_instead_of_jumping_it(city, tmp_path):
    scenario = with_files(city, '<vehicle id="v" depart="0"><route edges="left0A0 C2D2"/></vehicle>')
    (failure,) = run_without_ray(scenario, tmp_path / "out").summary["failures"]
    assert "Vehicle 'v' has no valid route" in failure["message"]


def test_a_trip_on_an_unknown_edge_gets_its_line_and_the_nearest_edge(city, tmp_path):
    (failure,) = run_without_ray(with_files(city, "\n" + trip("a", 0, "D2rigth2")), tmp_path / "out").summary[
        "failures"
    ]
    assert failure["message"] == 'trips.xml.gz, line 2: edge "D2rigth2" is not in the network. Did you mean "D2right2"?'


def test_vehicles_behind_a_blockage_are_stuck_or_never_inserted(city, tmp_path):
    blocker = '<vehicle id="b" depart="0"><route edges="left0A0"/><stop lane="left0A0_0" duration="9999"/></vehicle>'
    queue = '<flow id="f" begin="1" end="100" number="40" from="left0A0" to="A0B0"/>'
    scenario = with_sumocfg(city, blocker + queue, end=1000, time_to_teleport=-1, max_depart_delay=930)
    account = run_without_ray(scenario, tmp_path / "out").simulation
    assert account["planned"] == 41 and account["stuck"] + account["waiting"] + account["discarded"] == 40
    assert min(account["stuck"], account["waiting"], account["discarded"]) > 0
    assert account["worst_edges"][0]["edge_id"] == "left0A0"


@pytest.mark.parametrize("overrides", [[], ["simulation.mode=micro"], ["simulation.backend=traci"]])
@pytest.mark.parametrize("parking", ["true", "false"])
def test_a_vehicle_at_its_stop_is_not_stuck(city, tmp_path, overrides, parking):
    stop = f'<stop edge="A0B0" duration="9999" parking="{parking}"/>'
    scenario = with_files(city, f'<vehicle id="v" depart="0"><route edges="left0A0 A0B0"/>{stop}</vehicle>')
    account = run_without_ray(scenario, tmp_path / "out", "simulation.end=1000", *overrides).simulation
    assert (account["running"], account["stuck"], account["status"]) == (1, 0, "healthy")


def test_a_simulation_cut_short_by_its_own_teleport_limit_is_not_healthy(city, tmp_path):
    scenario = with_sumocfg(city, flows(), time_to_teleport=25, max_num_teleports=0)
    account = run_without_ray(scenario, tmp_path / "out", "health.max_share=1").simulation
    assert account["reasons"] == ["it stopped early, at the sumocfg's max-num-teleports"]


def test_the_kept_sumocfg_repeats_the_simulation_elsewhere(city, tmp_path):
    results = run_without_ray(with_files(city, trip("a", 0) + flows()), tmp_path / "out", "replications=2")
    moved = shutil.move(results.folder / "sumo/base/1", tmp_path / "moved")
    shutil.rmtree(city)
    sumo("sumo", "-c", moved / "run.sumocfg", folder=tmp_path)
    first, second = (table.reset_index() for _, table in results["edge_metrics"].groupby("replication"))
    assert_equals_edge_data(second, moved / "orchestrator.edgedata.xml")
    assert not first["count"].equals(second["count"])
