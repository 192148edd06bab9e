"""The edges that could stand in for each sensor, and the traffic that they share with it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Floats, Ints, ranges
from models.journeys import Journeys, interval_of

PASSAGES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Candidates:
    """Pairs of a sensor (by its position among the sensors) and an edge without one, in that order."""

    sensor: Ints
    edge: Ints
    hops: Ints


def find_candidates(
    sensor_edges: Ints, turn_from: Ints, turn_to: Ints, edge_count: int, hops: tuple[int, int]
) -> Candidates:
    """Breadth-first search downstream from all sensors at once, along the turns that were driven."""

    def matrix(rows: Ints, columns: Ints, height: int) -> "csr_array[np.bool_]":
        return csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape=(height, edge_count))

    turns = matrix(turn_from, turn_to, edge_count)
    seen = frontier = matrix(np.arange(len(sensor_edges)), sensor_edges, len(sensor_edges))
    found = []
    for hop in range(1, hops[1] + 1):
        frontier = (frontier @ turns) > seen
        seen = seen + frontier
        if hop >= hops[0]:
            found.append(np.vstack((*frontier.nonzero(), np.full(frontier.count_nonzero(), hop))))
    pairs = np.hstack(found).astype(np.int64)
    pairs = pairs[:, ~np.isin(pairs[1], sensor_edges)]
    return Candidates(*pairs[:, np.lexsort((pairs[1], pairs[0]))])


def shared_flow(
    candidates: Candidates, sensor_edges: Ints, journeys: Journeys, bounds_s: Floats, edge_count: int
) -> Floats:
    """(pairs, intervals): the vehicles that leave the sensor's edge in the interval and later reach the other."""
    interval_count = len(bounds_s) - 1
    flow = np.zeros(len(candidates.edge) * interval_count)
    sensor_of = np.full(edge_count, -1)
    sensor_of[sensor_edges] = np.arange(len(sensor_edges))
    is_candidate = np.isin(np.arange(edge_count), candidates.edge)
    pair_keys = candidates.sensor * edge_count + candidates.edge

    at_sensor = np.flatnonzero(sensor_of[journeys.edge] >= 0)
    at_candidate = np.flatnonzero(is_candidate[journeys.edge])
    intervals = interval_of(journeys.left_s[at_sensor], bounds_s)
    at_sensor, intervals = at_sensor[intervals >= 0], intervals[intervals >= 0]
    vehicles = journeys.vehicle[at_sensor]
    starts = np.searchsorted(at_candidate, at_sensor)
    stops = np.searchsorted(journeys.vehicle[at_candidate], vehicles, side="right")
    # Chunks end between vehicles, so that one that loops is still counted once for each pair.
    cuts = np.flatnonzero(np.diff(np.cumsum(stops - starts) // PASSAGES_AT_ONCE))
    for chunk in np.split(np.arange(len(at_sensor)), np.searchsorted(vehicles, vehicles[cuts])):
        passage = np.repeat(chunk, (stops - starts)[chunk])
        later_edges = journeys.edge[at_candidate[ranges(starts[chunk], stops[chunk])]]
        keys = sensor_of[journeys.edge[at_sensor[passage]]] * edge_count + later_edges
        pair = np.minimum(np.searchsorted(pair_keys, keys), len(pair_keys) - 1)
        passage, pair = passage[pair_keys[pair] == keys], pair[pair_keys[pair] == keys]
        first = np.unique(vehicles[passage].astype(np.int64) * len(pair_keys) + pair, return_index=True)[1]
        flow += np.bincount(pair[first] * interval_count + intervals[passage[first]], minlength=len(flow))
    return flow.reshape(len(candidates.edge), interval_count)
