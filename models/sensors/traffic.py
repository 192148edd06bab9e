"""One simulation's edge metrics, as matrices for the edges that are asked for."""

import numpy as np
import pyarrow as pa

from models.arrays import Floats, Ints
from models.journeys import interval_of
from models.road_graph import RoadGraph


class Traffic:
    def __init__(self, edge_metrics: pa.Table, bounds_s: Floats, graph: RoadGraph) -> None:
        self.bounds_s, self.graph = bounds_s, graph
        self._metrics = edge_metrics
        self._edge = graph.index_of(edge_metrics["edge_id"])
        self._interval = interval_of(edge_metrics["begin"].to_numpy(), bounds_s)

    @property
    def interval_count(self) -> int:
        return len(self.bounds_s) - 1

    def totals(self) -> Floats:
        """Each edge's count over the whole simulation."""
        known = self._edge >= 0
        counts = self._metrics["count"].to_numpy()[known]
        return np.bincount(self._edge[known], counts, self.graph.edge_count).astype(float)

    def series(self, column: str, edges: Ints) -> Floats:
        """(edges, intervals). Without traffic an edge has its free-flow speed and time, and 0 of the rest."""
        distinct, row_of = np.unique(edges, return_inverse=True)
        empty = {"speed": self.graph.edges.speed_ms, "travel_time": self.graph.free_flow_s}.get(column)
        series = np.zeros((len(distinct), self.interval_count))
        if empty is not None:
            series += empty[distinct, None]
        values = self._metrics[column].to_numpy()
        rows = np.flatnonzero(np.isin(self._edge, distinct) & (self._interval >= 0) & ~np.isnan(values))
        series[np.searchsorted(distinct, self._edge[rows]), self._interval[rows]] = values[rows]
        return series[row_of]
