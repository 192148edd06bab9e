import numpy as np
import pytest
import shapely
from pydantic import ValidationError

from models.demand.places import find_places
from models.errors import InputError
from models.schematic.city import draw_city
from models.schematic.description import CityDescription
from workers.sumo import xml_files
from workers.sumo.netconvert import build_network
from workers.sumo.network_file import read_network

RING_TOWN = {
    "name": "Ring <town> & co",
    "places": {"west": (9.97, 45.0), "east": (10.03, 45.0), "start": (10.0, 45.006)},
    "roads": {
        "High Street": {"course": ["west", "east"]},
        "Ring": {"course": ["start", (10.009, 45.0), (10.0, 44.994), (9.991, 45.0), "start"]},
    },
    "districts": {"Old town": {"at": (10.0, 45.0), "radius": 900, "residents": 10, "jobs": 5}},
    "gateways": {"west": 1, "east": 2},
}


def test_namur_is_large_signalled_and_lies_where_namur_does(namur, namur_file):
    assert namur.edge_count >= 4000
    assert len(set(namur.turns.from_edge[namur.turns.cycle_s > 0])) > 100
    location = next(dict(it.attrib) for it in xml_files.elements(namur_file, "location"))
    west, south, east, north = map(float, location["origBoundary"].split(","))
    assert west < 4.87 < east < west + 0.25 and south < 50.46 < north < south + 0.15
    assert "+proj=utm +zone=31" in location["projParameter"]


def test_only_a_few_bridges_cross_the_rivers(namur_layout):
    def bridges(river):
        course = namur_layout.curve(namur_layout.city.rivers[river].course)
        return {link.name for link in namur_layout.links if link.line.crosses(course)}

    assert bridges("Sambre") == {"Pont de France", "Pont de Salzinnes", "Pont de Bauce"}
    assert bridges("Meuse") == {
        "Pont de Jambes",
        "Pont des Ardennes",
        "Pont des Grands Malades",
        "Pont de Wépion",
        "E411",
    }


def test_streets_run_in_all_directions_unlike_a_grid(namur):
    edges = namur.edges
    angles = np.arctan2(edges.end_y - edges.start_y, edges.end_x - edges.start_x) % (np.pi / 2)
    assert np.histogram(angles, bins=9)[0].max() < 0.25 * namur.edge_count


def test_every_street_and_gateway_of_namur_can_be_reached(namur):
    places = find_places(namur)[0]
    assert np.count_nonzero(places.gateway) == 12
    assert places.residents.sum() == pytest.approx(namur.edges.residents.sum())


def test_streets_meet_other_roads_only_at_junctions(namur_layout):
    streets = [link.line for link in namur_layout.links if link.kind == "street"]
    crossings = shapely.STRtree([link.line for link in namur_layout.links]).query(streets, predicate="crosses")
    assert crossings.size == 0


def test_another_description_gives_another_city(tmp_path):
    build_network(draw_city(CityDescription(**RING_TOWN)), tmp_path / "town.net.xml")
    graph, about = read_network(tmp_path / "town.net.xml")
    assert about["schematic"] == "Ring <town> & co"
    places = find_places(graph)[0]
    assert sorted(places.gateway[places.gateway > 0]) == [1, 2]
    assert places.residents.sum() == pytest.approx(10, rel=0.01)


def test_a_misspelt_place_is_named():
    with pytest.raises(ValidationError, match='Did you mean "west"'):
        CityDescription(**RING_TOWN | {"roads": {"High Street": {"course": ["wset", "east"]}}})


def test_a_district_that_no_road_reaches_is_an_error():
    districts = RING_TOWN["districts"] | {"Island": {"at": (10.0, 45.05), "radius": 300}}
    with pytest.raises(InputError, match='"Island" gets no street'):
        draw_city(CityDescription(**RING_TOWN | {"districts": districts}))
