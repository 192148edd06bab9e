"""What drivers mind besides time. Calibration fits this, since cities differ more in it than in their trips."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.road_graph import RoadGraph
from models.routing.delays import Delays

URBAN_SPEED_MS = 13.9
MOST_WARY = 1.5
"""How many times as busy as it is a road seems to the most wary drivers."""


@dataclass(frozen=True)
class Taste:
    junctions: float = 1.0
    """The weight of the time lost at junctions on an empty road."""
    reluctance_s: float = 0.0
    """What every junction costs besides, even one that loses no time."""
    caution: float = 1.0
    """The weight of keeping off turnarounds and off short edges that jam easily."""
    crowding: float = 0.0
    """The extra cost of a road that is as busy over the day as the average driver's; it grows with the square."""
    lanes: float = 0.0
    """Cost falls with this power of the number of lanes."""
    speed: float = 1.0
    """Cost falls with this power of the speed limit: 1 minds time, and 0 distance."""
    variety: float = 0.25
    """The standard deviation of the logarithm of the random factor by which drivers misjudge each turn."""

    def costs(
        self, graph: RoadGraph, delays: Delays, turn_load: Floats, wariness: float, rng: np.random.Generator
    ) -> Floats:
        """What each turn and the edge after it cost one group of drivers, in about seconds.

        Groups differ in their `wariness` of busy roads, from 0 for none to 1 for the most.
        """
        edges, onto = graph.edges, graph.turns.to_edge
        lanes = np.maximum(edges.car_lanes, 1)
        driving = edges.length_m / URBAN_SPEED_MS * (URBAN_SPEED_MS / edges.speed_ms) ** self.speed / lanes**self.lanes
        load = np.bincount(onto, turn_load, graph.edge_count)
        if load.any():
            pressure = load / (lanes * edges.speed_ms)
            busyness = MOST_WARY * wariness * pressure / np.average(pressure, weights=load * edges.length_m)
            driving = driving * (1 + self.crowding * busyness**2) / (1 + self.crowding)
        at_junction = delays.empty_s - graph.free_flow_s[onto] - delays.avoidance_s
        costs: Floats = (
            driving[onto] + self.junctions * at_junction + self.reluctance_s + self.caution * delays.avoidance_s
        )
        return costs * np.exp(self.variety * rng.standard_normal(len(costs)))
