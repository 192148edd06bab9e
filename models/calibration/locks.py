"""Where a simulated city locked up: a ring of full edges, on which every vehicle waits for the next."""

import numpy as np
from scipy.spatial import KDTree

from models.arrays import Floats, Ints
from models.journeys import Journeys
from models.road_graph import RoadGraph
from models.routing.delays import SHORT_EDGE_M

LOCKED_S = 270.0
"""Longer than any red light, and just short of the wait after which SUMO teleports."""
RING_M, AT_ONCE_S = 150.0, 40.0
AFTERMATH_M, AFTERMATH_S = 2000.0, 3600.0


def find_locks(graph: RoadGraph, journeys: Journeys, end_s: float) -> tuple[Ints, Floats]:
    """The short edges on which locks began, and when. The queues that then spread from them are left out."""
    since_s, until_s = journeys.left_s[:-1], np.nan_to_num(journeys.left_s[1:], nan=end_s)
    stood = (np.diff(journeys.vehicle) == 0) & (until_s - since_s > graph.free_flow_s[journeys.edge[1:]] + LOCKED_S)
    edge, since_s = journeys.edge[1:][stood], since_s[stood]
    order = np.argsort(since_s, kind="stable")
    each = order[np.unique(np.column_stack((edge, since_s // (2 * LOCKED_S)))[order], axis=0, return_index=True)[1]]
    edge, since_s = edge[each], since_s[each]

    def neighbours(within_m: float, within_s: float) -> Ints:
        pairs = KDTree(np.column_stack((graph.midpoints[edge] / within_m, since_s / within_s))).query_pairs(
            1, p=np.inf, output_type="ndarray"
        )
        return np.concatenate((pairs, pairs[:, ::-1])).T

    # One edge alone is a long queue, not a ring.
    in_ring = np.bincount(neighbours(RING_M, AT_ONCE_S)[0], minlength=len(edge)) >= 2
    later, earlier = neighbours(AFTERMATH_M, AFTERMATH_S)
    follows = in_ring[earlier] & (since_s[later] > since_s[earlier] + AT_ONCE_S)
    in_ring[later[follows]] = False
    in_ring &= graph.edges.length_m[edge] < SHORT_EDGE_M
    return edge[in_ring], since_s[in_ring]
