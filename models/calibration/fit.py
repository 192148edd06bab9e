"""Weights for a pool that meet the counts, fitted from coarse to fine: the total, regions, and routes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array, kron

from models.arrays import Floats, Ints
from models.calibration import entropy, regions
from models.calibration.coverage import ADDED
from models.calibration.observations import GOOD_GEH, Observations
from models.calibration.pool import Pool
from models.road_graph import RoadGraph
from models.routing.delays import Delays, TurnTimes
from models.settings import HOUR_S

CAPACITY_PERIOD_S = 1800
CAPACITY_ROUNDS = 5
LENGTH_TOLERANCE = 0.15
DAY_SLACK = 0.3
COUNT_SLACK = 0.02
FORCE = 3.0


@dataclass(frozen=True)
class Fit:
    weights: Floats
    passing: "csr_array[np.float64]"
    """(measured counts, candidates)."""


def period_bounds(bounds_s: Floats) -> Floats:
    """The periods in which capacity must be respected."""
    return np.linspace(bounds_s[0], bounds_s[-1], max(1, round(np.ptp(bounds_s) / CAPACITY_PERIOD_S)) + 1)


def counted(pool: Pool, graph: RoadGraph, observations: Observations, times: TurnTimes) -> "csr_array[np.float64]":
    """(measured counts, candidates): whether the candidate passes that sensor in that interval."""
    edges, summing = observations.summing()
    to_sites = csr_array(kron(summing, eye_array(observations.counts.shape[1])))
    known = np.flatnonzero(~np.isnan(observations.counts))
    return to_sites[known] @ pool.passages(graph, edges, observations.bounds_s, times)


def fit_weights(
    pool: Pool,
    kinds: Ints,
    graph: RoadGraph,
    observations: Observations,
    *,
    times: TurnTimes | None = None,
    capacity: Floats | None = None,
    saturation: float = 0.9,
) -> Fit:
    """`kinds` are those of the pool's trips. `times` and (edges, periods) `capacity` come from a simulation.

    Without them, a queueing model gives the times. It also keeps every approach below `saturation`.
    """
    delays, bounds_s = Delays(graph), observations.bounds_s
    periods_s = period_bounds(bounds_s)
    period_s = float(periods_s[1] - periods_s[0])
    site, interval = np.nonzero(~np.isnan(observations.counts))
    counts = observations.counts[site, interval]
    passing = counted(
        pool, graph, observations, times or TurnTimes(delays.empty_s[None].astype(np.float32), bounds_s[0], period_s)
    )
    length_m = pool.along_routes(graph.edges.length_m[pool.edges])

    weights = regions.scale_in_time(pool.prior, pool.depart_s, passing, interval, counts, bounds_s)
    whole_day = csr_array((np.ones(len(site)), (np.unique(site, return_inverse=True)[1], np.arange(len(site)))))
    daily, totals = whole_day @ passing, whole_day @ counts
    of_route = csr_array((weights, (np.arange(len(weights)), pool.route)), shape=(len(weights), len(pool.trip)))
    groups = regions.route_groups(graph, pool.ends, length_m, kinds[pool.trip])
    weights = weights * regions.regional_factors(csr_array(daily @ of_route), totals, groups)[0][pool.route]
    same_length = _length_limits(length_m[pool.route], pool.prior * (kinds[pool.trip[pool.route]] != ADDED))
    coarse = entropy.fit(weights, [entropy.targets(daily, totals, DAY_SLACK * (totals + 1), FORCE)], iterations=40)
    coarse = weights = regions.scale_in_time(coarse, pool.depart_s, passing, interval, counts, bounds_s)

    capacity = np.full((graph.edge_count, len(periods_s) - 1), np.inf) if capacity is None else capacity.copy()
    loading = _Loading(pool, graph, delays, periods_s)
    force = np.full(len(counts), FORCE)
    for attempt in range(CAPACITY_ROUNDS):
        flow_per_s = loading.flow_per_s(weights)
        overloaded = loading.tighten(capacity, flow_per_s, saturation)
        if attempt and not overloaded:
            break
        if attempt == 0 and times is None:
            times = TurnTimes(delays.under(flow_per_s, period_s, saturation), bounds_s[0], period_s)
            passing = counted(pool, graph, observations, times)
        assert times is not None
        bottlenecks = np.flatnonzero(np.isfinite(capacity).any(axis=1))
        limited = np.flatnonzero(np.isfinite(capacity[bottlenecks]))
        most = capacity[bottlenecks].ravel()[limited]
        conditions = [
            entropy.targets(passing, counts, COUNT_SLACK * (counts + 5), force),
            entropy.limits(pool.passages(graph, bottlenecks, periods_s, times)[limited], most, 0.002 * (most + 5)),
            same_length,
        ]
        weights = entropy.fit(coarse, conditions)
        # A count that is far out of reach stops pulling, so that it does not spoil its neighbours too.
        missed = np.sqrt(
            2
            * (passing @ weights - counts) ** 2
            / (passing @ weights + counts + 1)
            * HOUR_S
            / np.diff(bounds_s)[interval]
        )
        force = FORCE / np.maximum(1, missed / GOOD_GEH) ** 2
    return Fit(weights, passing)


def distance_from_prior(
    pool: Pool, weights: Floats, kinds: Ints, graph: RoadGraph, vehicles: int | None
) -> dict[str, float | None]:
    """How far the fit moved the demand. `vehicles` is the prior's total, if it has one."""
    added = kinds[pool.trip[pool.route]] == ADDED
    prior, length_m = pool.prior * ~added, pool.along_routes(graph.edges.length_m[pool.edges])[pool.route]
    total = max(weights.sum(), 1e-9)
    change = weights / total - prior / prior.sum()
    pairs = regions.region_pairs(graph, pool.ends)[pool.route]
    by_route = np.bincount(pool.route, weights) / total
    return {
        "vehicles": round(total),
        "prior_vehicles": vehicles,
        "mean_trip_m": float(weights @ length_m / total),
        "prior_mean_trip_m": float(prior @ length_m / prior.sum()),
        "moved_between_regions": float(np.abs(np.bincount(pairs, change)).sum() / 2),
        "moved_between_hours": float(np.abs(np.bincount((pool.depart_s // HOUR_S).astype(int), change)).sum() / 2),
        "added_share": float(weights[added].sum() / total),
        "effective_routes": round(1 / max(float(by_route @ by_route), 1e-9)),
    }


def _length_limits(length_m: Floats, prior: Floats) -> entropy.Rows:
    """Short hops over a sensor would fit anything, so the mean length must stay near the prior's."""
    relative = length_m / np.average(length_m, weights=prior) - 1
    rows = csr_array(np.array([relative - LENGTH_TOLERANCE, -relative - LENGTH_TOLERANCE]))
    return entropy.limits(rows, np.zeros(2), np.ones(2))


class _Loading:
    """The flow that weights put on every turn. A trip counts in the period in which it is half way."""

    def __init__(self, pool: Pool, graph: RoadGraph, delays: Delays, periods_s: Floats) -> None:
        self._pool, self._graph, self._delays, self._period_s = pool, graph, delays, periods_s[1] - periods_s[0]
        self._turns = csr_array(
            ((pool.turns >= 0).astype(np.float32), np.maximum(pool.turns, 0), pool.offsets),
            shape=(len(pool.trip), len(delays.empty_s)),
        )
        half_way_s = pool.depart_s + np.asarray(self._turns @ delays.empty_s)[pool.route] / 2
        self._periods = len(periods_s) - 1
        self._period = np.minimum((half_way_s - periods_s[0]) // self._period_s, self._periods - 1).astype(np.int64)

    def flow_per_s(self, weights: Floats) -> Floats:
        """(periods, turns)."""
        shape = (self._periods, len(self._pool.trip))
        by_route = csr_array((weights.astype(np.float32), (self._period, self._pool.route)), shape=shape)
        flow: Floats = (by_route @ self._turns).toarray() / self._period_s
        return flow

    def tighten(self, capacity: Floats, flow_per_s: Floats, saturation: float) -> bool:
        """Lower the capacity of edges that are nearly full to what they can take. True if any is clearly over."""
        from_edge, overloaded = self._graph.turns.from_edge, False
        for period, flow in enumerate(flow_per_s):
            load = self._delays.approach_saturation(flow) / saturation
            full = load > 0.9
            vehicles = np.bincount(from_edge, flow, len(load)) * self._period_s
            capacity[full, period] = np.minimum(capacity[full, period], vehicles[full] / load[full])
            overloaded |= bool((load > 1.15).any())
        return overloaded
