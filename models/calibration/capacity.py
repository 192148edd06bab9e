"""Keeping a fit within what the roads can carry."""

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Floats
from models.calibration import entropy
from models.calibration.pool import Pool
from models.road_graph import RoadGraph
from models.routing.delays import Delays, TurnTimes

PERIOD_S = 1800
NEARLY_FULL = 0.9
CLEARLY_OVER = 1.15
FEW = 0.002
"""A share of all vehicles."""
LIMIT_SLACK = 0.002


def period_bounds(bounds_s: Floats) -> Floats:
    """The periods in which capacity must be respected."""
    return np.linspace(bounds_s[0], bounds_s[-1], max(1, round(np.ptp(bounds_s) / PERIOD_S)) + 1)


class Capacity:
    """The most vehicles for each edge and period. Only the edges that some fit has nearly filled have a limit."""

    def __init__(self, pool: Pool, graph: RoadGraph, bounds_s: Floats, saturation: float, known: Floats | None) -> None:
        self._pool, self._graph, self._delays, self._saturation = pool, graph, Delays(graph), saturation
        self._periods_s = period_bounds(bounds_s)
        self._period_s, periods = float(np.diff(self._periods_s)[0]), len(self._periods_s) - 1
        self._most = np.minimum(np.full((graph.edge_count, periods), np.inf), np.inf if known is None else known)
        self._turns = csr_array(
            ((pool.turns >= 0).astype(np.float32), np.maximum(pool.turns, 0), pool.offsets),
            shape=(len(pool.trip), len(self._delays.empty_s)),
        )
        half_way_s = pool.depart_s + np.asarray(self._turns @ self._delays.empty_s)[pool.route] / 2
        self._period = np.minimum((half_way_s - bounds_s[0]) // self._period_s, periods - 1).astype(np.int64)

    def times(self, weights: Floats | None) -> TurnTimes:
        """The queueing model's times under these weights, or on empty roads."""
        seconds = self._delays.empty_s[None].astype(np.float32)
        if weights is not None:
            seconds = self._delays.under(self._flow_per_s(weights), self._period_s, self._saturation)
        return TurnTimes(seconds, self._periods_s[0], self._period_s)

    def tighten(self, weights: Floats) -> bool:
        """Limit the edges that these weights nearly fill. True if more than a few vehicles are clearly too many."""
        too_many = 0.0
        for period, flow in enumerate(self._flow_per_s(weights)):
            load = self._delays.approach_saturation(flow) / self._saturation
            full = load > NEARLY_FULL
            vehicles = np.bincount(self._graph.turns.from_edge, flow, len(load)) * self._period_s
            self._most[full, period] = np.minimum(self._most[full, period], vehicles[full] / load[full])
            over = load > CLEARLY_OVER
            too_many += vehicles[over] @ (1 - 1 / load[over])
        return bool(too_many > FEW * weights.sum())

    def limits(self, times: TurnTimes) -> entropy.Rows:
        bottlenecks = np.flatnonzero(np.isfinite(self._most).any(axis=1))
        limited = np.flatnonzero(np.isfinite(self._most[bottlenecks]))
        most = self._most[bottlenecks].ravel()[limited]
        passing = self._pool.passages(self._graph, bottlenecks, self._periods_s, times)[limited]
        return entropy.limits(passing, most, LIMIT_SLACK * (most + 5))

    def _flow_per_s(self, weights: Floats) -> Floats:
        """(periods, turns). A whole trip counts in the period in which it is half way."""
        shape = (self._most.shape[1], len(self._pool.trip))
        by_route = csr_array((weights.astype(np.float32), (self._period, self._pool.route)), shape=shape)
        flow: Floats = csr_array(by_route @ self._turns).toarray() / self._period_s
        return flow
