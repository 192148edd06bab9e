"""Zones' residents and jobs, spread over their streets."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import csr_array

from models.arrays import Floats, Ints, Texts
from models.road_graph import RoadGraph

OFF_THE_MAP_M = 1000.0
"""A zone without a street takes the nearest one, if that is within this distance."""


@dataclass(frozen=True)
class Zones:
    id: Texts
    shapes: NDArray[np.object_]
    """In the network's metres."""
    residents: Floats
    jobs: Floats

    def street_shares(self, graph: RoadGraph, frontage_m: Floats) -> "csr_array[np.float64]":
        """(zones, edges). A row adds up to 1, or to 0 for a zone that is off the map."""
        streets = np.flatnonzero(frontage_m)
        tree = shapely.STRtree(np.asarray(shapely.points(graph.halfway(streets))))
        inside = tree.query(self.shapes, predicate="intersects")
        empty = np.setdiff1d(np.arange(len(self.id)), inside[0])
        near = tree.query_nearest(self.shapes[empty], max_distance=OFF_THE_MAP_M)
        zone, edge = np.append(inside[0], empty[near[0]]), streets[np.append(inside[1], near[1])]
        shares = frontage_m[edge] / np.bincount(zone, frontage_m[edge])[zone]
        return csr_array((shares, (zone, edge)), shape=(len(self.id), graph.edge_count))


def draw_streets(shares: "csr_array[np.float64]", zones: Ints, rng: np.random.Generator) -> Ints:
    """An edge in each of these zones."""
    ladder, starts = np.cumsum(shares.data), shares.indptr[zones]
    found = np.searchsorted(ladder, ladder[starts] - shares.data[starts] + rng.random(len(zones)))
    edges: Ints = shares.indices[np.clip(found, starts, shares.indptr[zones + 1] - 1)]
    return edges
