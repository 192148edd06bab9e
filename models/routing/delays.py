"""How long each turn takes under a given load: the wait at red, gaps in priority traffic, and queues."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Floats, offsets_of, ranges
from models.road_graph import CYCLE_SLOTS, RoadGraph

LANE_FLOW_PER_S = 0.45
"""What a lane discharges while it has right of way."""
CRITICAL_GAP_S = 5.0
LEAST_GAP_SHARE = 0.03
YIELD_S = 2.0
TURNAROUND_S = 20.0
VEHICLE_SPACE_M = 7.5
SHORT_EDGE_M = 40.0
TRAP_M = 15.0
TRAP_SERVICE_S = 12.0
"""A car that must give way on an edge with room for one or two blocks the junction behind it, and may lock both."""


@dataclass(frozen=True)
class TurnTimes:
    seconds: Floats
    """(periods, turns). The last period lasts for ever."""
    begin_s: float
    period_s: float


class Delays:
    """The time of a turn runs from the end of one edge to the end of the next."""

    def __init__(self, graph: RoadGraph) -> None:
        turns, count = graph.turns, len(graph.turns.from_edge)
        self._graph = graph
        self._open_share = np.clip(turns.protected_share + turns.yielding_share, 0.02, 1)
        self._foes = csr_array(
            (np.ones(len(graph.conflicts.turn)), (graph.conflicts.turn, graph.conflicts.foe)), (count, count)
        )
        self._least_service_s = _short_edge_service_s(graph)
        self.avoidance_s: Floats = TURNAROUND_S * turns.turnaround + self._least_service_s * (self._least_service_s > 6)
        """What keeps routes off turns that jam easily. It is part of `empty_s`."""
        self.empty_s: Floats = (
            graph.free_flow_s[turns.to_edge]
            + turns.crossing_s
            + turns.cycle_s * (1 - self._open_share) ** 2 / 2
            + YIELD_S * (turns.protected_share == 0)
            + self.avoidance_s
        )

    def under(self, flow_per_s: Floats, period_s: float, at_most: float = np.inf) -> Floats:
        """(periods, turns) times for (periods, turns) flows. A queue carries over into the next period.

        `at_most` is the saturation to which the flows will be held.
        """
        times_s = np.empty(flow_per_s.shape, dtype=np.float32)
        backlog_s = np.zeros(flow_per_s.shape[1])
        for period, flow in enumerate(flow_per_s):
            saturation, service_s = self._saturation(flow)
            saturation = np.minimum(saturation, at_most)
            # A queue with random arrivals, which stays finite as the load nears capacity.
            steady = np.minimum(saturation, 0.95)
            later_s = np.maximum(0, backlog_s + (saturation - 1) * period_s)
            times_s[period] = self.empty_s + service_s * steady / (1 - steady) + (backlog_s + later_s) / 2
            backlog_s = later_s
        return times_s

    def approach_saturation(self, flow_per_s: Floats) -> Floats:
        """For each edge, the load over the capacity of its way out."""
        saturation = np.zeros(self._graph.edge_count)
        np.maximum.at(saturation, self._graph.turns.from_edge, self._saturation(flow_per_s)[0] * (flow_per_s > 0))
        return saturation

    def _service_s(self, flow_per_s: Floats) -> Floats:
        """How long one vehicle that makes the turn keeps a lane busy."""
        turns = self._graph.turns
        gaps = np.exp(-CRITICAL_GAP_S * (self._foes @ flow_per_s) / self._open_share)
        usable = turns.protected_share + turns.yielding_share * gaps
        return np.maximum(1 / (LANE_FLOW_PER_S * np.maximum(usable, LEAST_GAP_SHARE)), self._least_service_s)

    def _saturation(self, flow_per_s: Floats) -> tuple[Floats, Floats]:
        """Each turn's load over its capacity, and the time that one vehicle takes of that capacity."""
        turns, lanes = self._graph.turns, np.maximum(self._graph.edges.car_lanes, 1)
        service_s = self._service_s(flow_per_s)
        lanes_busy = flow_per_s * service_s
        # Turns share their approach: a car that waits to turn holds up those behind it.
        approach = np.bincount(turns.from_edge, lanes_busy, len(lanes)) / lanes
        onward = np.bincount(turns.to_edge, flow_per_s, len(lanes)) / (lanes * LANE_FLOW_PER_S)
        worst = np.maximum(lanes_busy / turns.lanes, np.maximum(approach[turns.from_edge], onward[turns.to_edge]))
        return worst, service_s / turns.lanes


def _short_edge_service_s(graph: RoadGraph) -> Floats:
    """The least time between two vehicles in a lane that turn onto a short edge; 0 for other turns.

    Between two signals, a cycle passes what fits on the edge, and more only while both are green.
    """
    turns, length_m = graph.turns, graph.edges.length_m
    first_turn = offsets_of(np.bincount(turns.from_edge, minlength=graph.edge_count))
    onto = np.flatnonzero(length_m[turns.to_edge] < SHORT_EDGE_M)
    starts, stops = first_turn[turns.to_edge[onto]], first_turn[turns.to_edge[onto] + 1]
    onto, off = np.repeat(onto, stops - starts), ranges(starts, stops)
    onto, off = onto[~turns.turnaround[off]], off[~turns.turnaround[off]]
    room_m, cycle_s = length_m[turns.to_edge[onto]], turns.cycle_s[off]
    both_green_s = cycle_s * np.bitwise_count(turns.green_slots[onto] & turns.green_slots[off]) / CYCLE_SLOTS
    service_s = cycle_s / (np.maximum(1, room_m // VEHICLE_SPACE_M) + LANE_FLOW_PER_S * both_green_s)
    service_s = np.maximum(service_s, TRAP_SERVICE_S * (room_m < TRAP_M) * (turns.protected_share[off] == 0))
    count = len(turns.from_edge)
    mean_s: Floats = np.bincount(onto, service_s, count) / np.maximum(np.bincount(onto, minlength=count), 1)
    return mean_s
