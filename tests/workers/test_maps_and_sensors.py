"""OpenStreetMap in, from files and from a local stand-in for Overpass, and sensors onto it by coordinates."""

import gzip
import time
from urllib.parse import unquote_plus

import osmium
import pandas as pd
import pytest

from models.errors import RunError
from models.road_graph import RoadGraph
from tests.support import ROOT, local_server, run_steps, write

NODES = {1: (4.0, 50.0), 2: (4.005, 50.0), 3: (4.01, 50.0), 4: (4.005, 50.004), 5: (4.005, 49.996)}
WAYS = {10: ([1, 2, 3], "primary", "no"), 20: ([4, 2], "residential", "yes"), 30: ([2, 5], "footway", "no")}
MAP = "\n".join(
    [
        '<?xml version="1.0" encoding="UTF-8"?>\n<osm version="0.6">',
        *(f'<node id="{name}" version="1" lon="{lon}" lat="{lat}"/>' for name, (lon, lat) in NODES.items()),
        *(
            f'<way id="{name}" version="1">'
            + "".join(f'<nd ref="{node}"/>' for node in nodes)
            + f'<tag k="highway" v="{kind}"/><tag k="oneway" v="{one_way}"/></way>'
            for name, (nodes, kind, one_way) in WAYS.items()
        ),
        "</osm>",
    ]
)
EDGES = {"10#0", "10#1", "-10#0", "-10#1", "20"}
BBOX = "network.osm.bbox=[3.99, 49.99, 4.02, 50.01]"


@pytest.fixture
def scenario(tmp_path):
    write(tmp_path / "map.osm", MAP)
    return write(tmp_path / "s.yaml", "{name: s, network: {file: map.osm}}")


def edges_of(made):
    return set(RoadGraph.load(made.folder).edges.id)


@pytest.mark.parametrize("name", ["map.osm", "map.osm.gz", "map.osm.pbf"])
def test_each_osm_format_gives_the_roads_for_cars(scenario, tmp_path, name):
    (tmp_path / "map.osm.gz").write_bytes(gzip.compress(MAP.encode()))
    with osmium.SimpleWriter(tmp_path / "map.osm.pbf") as writer:
        for item in osmium.FileProcessor(tmp_path / "map.osm"):
            writer.add(item)
    made = run_steps(scenario, f"network.file={tmp_path / name}", until="network")
    assert edges_of(made) == EDGES
    assert "OpenStreetMap contributors" in made.facts["notices"][0]


def test_a_download_waits_as_long_as_overpass_asks_and_is_made_once(scenario):
    asked_at = []

    def reply(request):
        asked_at.append(time.monotonic())
        assert (
            "(49.99,3.99,50.01,4.02)" in unquote_plus(request.body) and "orchestrator" in request.headers["User-Agent"]
        )
        return (429, "busy", {"Retry-After": "1"}) if len(asked_at) == 1 else (200, MAP, {})

    with local_server(reply) as url:
        for _ in range(2):
            assert edges_of(run_steps(scenario, BBOX, until="network", overpass_url=url)) == EDGES
    assert len(asked_at) == 2 and asked_at[1] - asked_at[0] >= 1


def test_a_map_that_overpass_gave_up_on_is_not_used(scenario):
    partial = MAP.replace("</osm>", "<remark> runtime error: Query timed out </remark></osm>")
    with local_server(lambda _: (200, partial, {})) as url, pytest.raises(RunError, match="Query timed out"):
        run_steps(scenario, BBOX, until="network", overpass_url=url)


def test_offline_a_shipped_scenario_fails_and_does_not_fall_back_on_its_schematic_city(tmp_path):
    scenario = write(tmp_path / "s.yaml", f"extends: {ROOT}/scenarios/brussels_simfree.yaml")
    with local_server(lambda _: (200, MAP, {})) as url:
        pass
    with pytest.raises(RunError, match=r"could not be downloaded.*network\.file"):
        run_steps(scenario, BBOX, until="network", overpass_url=url)


def test_sensors_find_their_carriageway_or_are_named_with_the_reason(scenario, tmp_path):
    write(
        tmp_path / "sensors.csv",
        """sensor_id,lon,lat,bearing,both_directions,edge_id
        east,4.002,50.0001,85,,
        west,4.008,49.9999,W,,
        one way,4.005,50.002,,,
        both,4.002,50.0,,yes,
        stale id,4.008,50.0,90,,10#0
        either,4.002,50.0,,,
        against,4.005,50.002,0,,
        far,4.002,50.003,90,,
        typo,,,,,10#11""",
    )
    made = run_steps(scenario, f"sensors.file={tmp_path / 'sensors.csv'}", until="sensors")
    sensors = pd.read_parquet(made.folder / "sensors.parquet")
    assert sensors.dropna(subset="edge_id").groupby("sensor_id")["edge_id"].agg(set).to_dict() == {
        "east": {"10#0"},
        "west": {"-10#1"},
        "one way": {"20"},
        "both": {"10#0", "-10#0"},
        "stale id": {"10#1"},
    }
    assert 10 < sensors["distance_m"][0] < 20 and made.facts["doubtful"] == 1
    assert made.facts["left_out"] == {
        "either": "the road runs both ways: give a bearing, or set both_directions",
        "against": "no road nearby runs in its direction",
        "far": "no road within 50 m",
        "typo": 'edge "10#11" is not in the network. Did you mean "10#1"?',
    }


def test_the_schematic_brussels_is_large_and_carries_all_its_shipped_sensors(tmp_path):
    scenario = write(tmp_path / "s.yaml", f"extends: {ROOT}/scenarios/brussels_simfree.yaml")
    facts = run_steps(scenario, until="sensors").facts
    assert (facts["sensors"], facts["left_out"], facts["counts"]["dropped"]) == (369, {}, {})
    assert "schematic Brussels" in facts["notices"][0] and "generated, not measured" in facts["notices"][1]
    assert run_steps(scenario, until="network").facts["edges"] >= 10_000
