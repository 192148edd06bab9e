import pytest
import sumolib

from models.errors import InputError
from tests.support import sumo, write
from workers.sumo.network_file import read_network


def turn_ids(graph):
    return list(zip(graph.edges.id[graph.turns.from_edge], graph.edges.id[graph.turns.to_edge], strict=True))


def test_edges_and_turns_are_those_that_sumolib_gives_a_car(grid_file):
    graph, oracle = read_network(grid_file)[0], sumolib.net.readNet(str(grid_file))
    assert dict(zip(graph.edges.id, graph.edges.length_m, strict=True)) == {
        edge.getID(): edge.getLength() for edge in oracle.getEdges()
    }
    assert set(turn_ids(graph)) == {
        (edge.getID(), onto.getID()) for edge in oracle.getEdges() for onto in edge.getAllowedOutgoing("passenger")
    }


@pytest.mark.parametrize("extras", [[], ["--sidewalks.guess", "--crossings.guess"]])
def test_a_left_turn_at_signals_gives_way_to_oncoming_traffic_alone(grid_file, tmp_path, extras):
    sumo("netconvert", "-s", grid_file, *extras, "-o", "net.xml", folder=tmp_path)
    graph = read_network(tmp_path / "net.xml")[0]
    ids = turn_ids(graph)
    left, straight = ids.index(("A1B1", "B1B2")), ids.index(("A1B1", "B1C1"))
    foes = {ids[foe] for foe in graph.conflicts.foe[graph.conflicts.turn == left]}
    assert ("C1B1", "B1A1") in foes and {approach for approach, _ in foes} == {"C1B1"}
    assert graph.turns.protected_share[straight] == pytest.approx(42 / 90)
    assert graph.turns.protected_share[left] == 0


def test_a_file_that_breaks_off_is_blamed(grid_file, tmp_path):
    with pytest.raises(InputError, match=r"half\.net\.xml is damaged"):
        read_network(write(tmp_path / "half.net.xml", grid_file.read_text()[:20_000]))
