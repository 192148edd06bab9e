"""How long each turn takes under a given load: the wait at red, gaps in priority traffic, and queues."""

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Floats
from models.road_graph import RoadGraph

LANE_FLOW_PER_S = 0.45
"""What a lane discharges while it has right of way."""
CRITICAL_GAP_S = 5.0
LEAST_GAP_SHARE = 0.03
YIELD_S = 2.0
TURNAROUND_S = 20.0


class Delays:
    """The time of a turn runs from the end of one edge to the end of the next."""

    def __init__(self, graph: RoadGraph) -> None:
        turns, count = graph.turns, len(graph.turns.from_edge)
        self._graph = graph
        self._open_share = np.clip(turns.protected_share + turns.yielding_share, 0.02, 1)
        self._foes = csr_array(
            (np.ones(len(graph.conflicts.turn)), (graph.conflicts.turn, graph.conflicts.foe)), (count, count)
        )
        self.empty_s: Floats = (
            graph.free_flow_s[turns.to_edge]
            + turns.crossing_s
            + turns.cycle_s * (1 - self._open_share) ** 2 / 2
            + YIELD_S * (turns.protected_share == 0)
            + TURNAROUND_S * turns.turnaround
        )

    def under(self, flow_per_s: Floats, period_s: float) -> Floats:
        """(periods, turns) times for (periods, turns) flows. A queue carries over into the next period."""
        times_s = np.empty(flow_per_s.shape, dtype=np.float32)
        backlog_s = np.zeros(flow_per_s.shape[1])
        for period, flow in enumerate(flow_per_s):
            saturation, service_s = self._saturation(flow)
            # A queue with random arrivals, which stays finite as the load nears capacity.
            steady = np.minimum(saturation, 0.95)
            later_s = np.maximum(0, backlog_s + (saturation - 1) * period_s)
            times_s[period] = self.empty_s + service_s * steady / (1 - steady) + (backlog_s + later_s) / 2
            backlog_s = later_s
        return times_s

    def _saturation(self, flow_per_s: Floats) -> tuple[Floats, Floats]:
        """Each turn's load over its capacity, and the time that one vehicle takes of that capacity."""
        turns, lanes = self._graph.turns, np.maximum(self._graph.edges.car_lanes, 1)
        gaps = np.exp(-CRITICAL_GAP_S * (self._foes @ flow_per_s) / self._open_share)
        usable = turns.protected_share + turns.yielding_share * gaps
        service_s = 1 / (LANE_FLOW_PER_S * np.maximum(usable, LEAST_GAP_SHARE))
        lanes_busy = flow_per_s * service_s
        # Turns share their approach: a car that waits to turn holds up those behind it.
        approach = np.bincount(turns.from_edge, lanes_busy, len(lanes)) / lanes
        onward = np.bincount(turns.to_edge, flow_per_s, len(lanes)) / (lanes * LANE_FLOW_PER_S)
        worst = np.maximum.reduce([lanes_busy / turns.lanes, approach[turns.from_edge], onward[turns.to_edge]])
        return worst, service_s / turns.lanes
