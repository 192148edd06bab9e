from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.routing.assignment import assign
from tests.support import graph_of

EDGES = 12
edge = st.integers(0, EDGES - 1)


def routes_of(graph, origins, destinations, depart_s, routing):
    arrays = np.array(origins), np.array(destinations), np.array(depart_s, float)
    routes = assign(graph, *arrays, routing=routing, rng=np.random.default_rng(0))
    return [routes.edges[start:stop].tolist() for start, stop in pairwise(routes.offsets)]


@given(
    turns=st.sets(st.tuples(edge, edge).filter(lambda it: it[0] != it[1]), min_size=1, max_size=40),
    lengths_m=st.lists(st.integers(1, 900), min_size=EDGES, max_size=EDGES),
    trips=st.lists(st.tuples(edge, edge, st.integers(0, 90_000)), min_size=1, max_size=30),
)
def test_free_flow_routes_are_as_short_as_those_of_networkx(turns, lengths_m, trips):
    oracle = nx.DiGraph((a, b, {"weight": lengths_m[b]}) for a, b in turns)
    oracle.add_nodes_from(range(EDGES))
    routes = routes_of(graph_of(turns, lengths_m), *zip(*trips, strict=True), "free_flow")
    for (origin, destination, _), route in zip(trips, routes, strict=True):
        if nx.has_path(oracle, origin, destination):
            assert (route[0], route[-1]) == (origin, destination)
            shortest = nx.shortest_path_length(oracle, origin, destination, weight="weight")
            assert nx.path_weight(oracle, route, "weight") == shortest
        else:
            assert route == []


@pytest.mark.parametrize(("routing", "least", "most"), [("free_flow", 0, 0), ("congestion_aware", 0.25, 0.5)])
def test_a_detour_is_taken_only_while_the_bridge_is_full(routing, least, most):
    # Many approaches lead over the short bridge 0, or the long bridge 1, to as many exits.
    turns = [(a, bridge) for a in range(2, 12) for bridge in (0, 1)] + [(b, x) for b in (0, 1) for x in range(12, 22)]
    graph, rng = graph_of(turns, [500, 1200] + [100] * 20), np.random.default_rng(1)
    depart_s = np.concatenate((rng.uniform(0, 3600, 2600), rng.uniform(20_000, 23_600, 200)))
    routes = routes_of(graph, rng.integers(2, 12, 2800), rng.integers(12, 22, 2800), depart_s, routing)
    detours = np.array([route[1] for route in routes])
    assert least <= detours[:2600].mean() <= most
    assert detours[2600:].sum() == 0
