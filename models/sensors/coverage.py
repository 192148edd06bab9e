"""How much road virtual sensors add. The next piece of a sensor's own street adds none."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from models.arrays import Ints
from models.road_graph import RoadGraph


class Stretches:
    """A stretch is a run of edges that no car can join or leave, except by turning round."""

    def __init__(self, graph: RoadGraph) -> None:
        onward = ~graph.turns.turnaround
        starts, ends = graph.turns.from_edge[onward], graph.turns.to_edge[onward]
        only_way = (np.bincount(starts)[starts] == 1) & (np.bincount(ends)[ends] == 1)
        links = csr_array((np.ones(only_way.sum()), (starts[only_way], ends[only_way])), shape=(graph.edge_count,) * 2)
        self._stretch = connected_components(links, directed=False)[1]
        self._length_m = np.bincount(self._stretch, graph.edges.length_m)

    def newly_covered_m(self, sensor_edges: Ints, virtual_edges: Ints) -> float:
        """The length of the stretches that have a virtual sensor and no physical one."""
        return float(self._length_m[np.setdiff1d(self._stretch[virtual_edges], self._stretch[sensor_edges])].sum())
