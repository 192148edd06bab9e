"""One simulation's edge metrics, as matrices for the edges that are asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from models import tables
from models.arrays import Floats, Ints, ranges
from models.journeys import interval_of
from models.road_graph import RoadGraph


class Traffic:
    def __init__(self, edge_metrics: pa.Table, bounds_s: Floats, graph: RoadGraph) -> None:
        self.bounds_s, self.graph = bounds_s, graph
        self._metrics = edge_metrics.combine_chunks()
        self._edge = graph.index_of(edge_metrics["edge_id"])
        self._interval = interval_of(edge_metrics["begin"].to_numpy(), bounds_s)
        self._by_edge = np.argsort(self._edge, kind="stable")
        self._first_row = np.searchsorted(self._edge[self._by_edge], np.arange(graph.edge_count + 1))

    @classmethod
    def load(cls, folder: Path, bounds_s: Sequence[float] | Floats, graph: RoadGraph) -> Self:
        return cls(tables.read(folder, "edge_metrics"), np.asarray(bounds_s), graph)

    @property
    def interval_count(self) -> int:
        return len(self.bounds_s) - 1

    def totals(self) -> Floats:
        """Each edge's count over the whole simulation."""
        return self.sums("count", np.array([-np.inf, np.inf]))[:, 0]

    def sums(self, column: str, periods_s: Floats, *, times: str | None = None) -> Floats:
        """(all edges, periods): a column, or its product with another, over the intervals that begin in each."""
        values = self._metrics[column].to_numpy() * (self._metrics[times].to_numpy() if times else 1.0)
        period, periods = interval_of(self._metrics["begin"].to_numpy(), periods_s), len(periods_s) - 1
        known = (self._edge >= 0) & (period >= 0) & ~np.isnan(values)
        cells = self._edge[known].astype(np.int64) * periods + period[known]
        return np.bincount(cells, values[known], self.graph.edge_count * periods).reshape(-1, periods).astype(float)

    def series(self, column: str, edges: Ints) -> Floats:
        """(edges, intervals). Without traffic an edge has its free-flow speed and time, and 0 of the rest."""
        distinct, row_of = np.unique(edges, return_inverse=True)
        empty = {"speed": self.graph.edges.speed_ms, "travel_time": self.graph.free_flow_s}.get(column)
        series = np.zeros((len(distinct), self.interval_count))
        if empty is not None:
            series += empty[distinct, None]
        values = self._metrics[column].to_numpy()
        rows = self._by_edge[ranges(self._first_row[distinct], self._first_row[distinct + 1])]
        rows = rows[(self._interval[rows] >= 0) & ~np.isnan(values[rows])]
        series[np.searchsorted(distinct, self._edge[rows]), self._interval[rows]] = values[rows]
        return series[row_of]
