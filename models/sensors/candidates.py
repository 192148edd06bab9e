"""The edges that could stand in for each sensor, and the traffic that they share with it."""

from dataclasses import dataclass
from typing import Self

import numba
import numpy as np
from scipy.sparse import csr_array

from models.arrays import Bools, Floats, Ints, offsets_of
from models.journeys import Journeys, interval_of


@dataclass(frozen=True)
class Candidates:
    """Pairs of a sensor (by its position among the sensors) and an edge without one, in that order."""

    sensor: Ints
    edge: Ints
    hops: Ints

    def only(self, pairs: Bools | Ints) -> Self:
        return type(self)(self.sensor[pairs], self.edge[pairs], self.hops[pairs])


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
    sensor_of = np.full(edge_count, -1, dtype=np.int32)
    sensor_of[sensor_edges] = np.arange(len(sensor_edges))
    sensor = sensor_of[journeys.edge]
    passages = np.flatnonzero(sensor >= 0)
    passages = passages[np.argsort(sensor[passages], kind="stable")]
    flow = np.zeros((len(candidates.edge), len(bounds_s) - 1))
    _follow(
        offsets_of(np.bincount(candidates.sensor, minlength=len(sensor_edges))),
        offsets_of(np.bincount(sensor[passages], minlength=len(sensor_edges))),
        candidates.edge,
        passages,
        interval_of(journeys.left_s[passages], bounds_s),
        journeys.vehicle,
        journeys.edge,
        np.full(edge_count, -1),
        flow,
    )
    return flow


@numba.njit(cache=True)
def _follow(
    first_pair: Ints,
    first_passage: Ints,
    pair_edge: Ints,
    passages: Ints,
    intervals: Ints,
    vehicle: Ints,
    edge: Ints,
    pair_at: Ints,
    flow: Floats,
) -> None:
    """Follow each vehicle on from each sensor that it passes. One that loops still counts once for a pair."""
    last_vehicle = np.full(len(pair_edge), -1)
    for sensor in range(len(first_pair) - 1):
        for pair in range(first_pair[sensor], first_pair[sensor + 1]):
            pair_at[pair_edge[pair]] = pair
        for passage in range(first_passage[sensor], first_passage[sensor + 1]):
            position = passages[passage]
            followed = vehicle[position]
            while intervals[passage] >= 0 and position < len(edge) and vehicle[position] == followed:
                pair = pair_at[edge[position]]
                if pair >= first_pair[sensor] and last_vehicle[pair] != followed:
                    flow[pair, intervals[passage]] += 1
                    last_vehicle[pair] = followed
                position += 1
