"""Weights for a pool that meet the counts, fitted from coarse to fine: the total, regions, and routes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array, kron

from models.arrays import Floats, Ints
from models.calibration import entropy, regions
from models.calibration.capacity import Capacity
from models.calibration.coverage import ADDED
from models.calibration.observations import GOOD_GEH, Observations, geh
from models.calibration.pool import Pool
from models.road_graph import RoadGraph
from models.routing.delays import TurnTimes
from models.settings import HOUR_S

CAPACITY_ROUNDS = 5
LENGTH_TOLERANCE = 0.19
DAY_SLACK = 0.3
"""This and the next are variances, as multiples of the count: the smaller, the closer it is met."""
COUNT_SLACK = 0.02
DAY_FORCE, FORCE = 3.0, 8.0


@dataclass(frozen=True)
class Fit:
    weights: Floats
    passing: "csr_array[np.float64]"
    """(measured counts, candidates)."""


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
    saturation: float,
    prior_vehicles: int | None = None,
    times: TurnTimes | None = None,
    capacity: Floats | None = None,
) -> Fit:
    """`kinds` are those of the pool's trips. `times` and (edges, periods) `capacity` come from a simulation.

    Without them, a queueing model gives the times. It also keeps every approach below `saturation`.
    """
    roads = Capacity(pool, graph, observations.bounds_s, saturation, capacity)
    known = ~np.isnan(observations.counts)
    counts = observations.counts[known]
    durations_s = np.diff(observations.bounds_s)[np.nonzero(known)[1]]
    same_length = _length_limits(pool.length_m[pool.route], pool.prior * (kinds[pool.trip[pool.route]] != ADDED))

    passing = counted(pool, graph, observations, times or roads.times(None))
    groups = regions.route_groups(graph, pool.ends, pool.length_m, kinds[pool.trip])
    coarse = weights = _fit_totals(pool, groups, passing, observations, prior_vehicles)
    if times is None:
        times = roads.times(coarse)
        passing = counted(pool, graph, observations, times)

    most_force = np.full(len(counts), FORCE)
    forces: Floats = np.zeros(0)
    for attempt in range(CAPACITY_ROUNDS):
        if not roads.tighten(weights) and attempt:
            break
        met = entropy.targets(passing, counts, COUNT_SLACK * (counts + 5), most_force)
        conditions = [met, same_length, roads.limits(times)]
        weights, forces = entropy.fit(coarse, conditions, guess=forces[: len(counts) + len(same_length.values)])
        # A count that is far out of reach stops pulling, so that it does not spoil its neighbours too.
        most_force = FORCE / np.maximum(1, geh(passing @ weights, counts, durations_s) / GOOD_GEH) ** 2
    return Fit(weights, passing)


def _fit_totals(
    pool: Pool,
    groups: dict[str, list[Ints]],
    passing: "csr_array[np.float64]",
    observations: Observations,
    vehicles: int | None,
) -> Floats:
    """Weights that meet each interval's total by scaling in time, and each site's by regions and then by routes."""
    site, interval = np.nonzero(~np.isnan(observations.counts))
    counts = observations.counts[site, interval]

    def scaled_in_time(weights: Floats) -> Floats:
        return regions.scale_in_time(weights, pool.depart_s, passing, interval, counts, observations.bounds_s)

    whole_day = csr_array((np.ones(len(site)), (np.unique(site, return_inverse=True)[1], np.arange(len(site)))))
    daily, totals = whole_day @ passing, whole_day @ counts
    weights = scaled_in_time(pool.prior)
    if vehicles:
        weights = weights * (vehicles / weights.sum())
    of_route = csr_array((weights, (np.arange(len(weights)), pool.route)), shape=(len(weights), len(pool.trip)))
    prior: tuple[Floats, int] | None = (np.asarray(of_route.sum(axis=0)), vehicles) if vehicles else None
    weights = weights * regions.regional_factors(csr_array(daily @ of_route), totals, groups, prior)[0][pool.route]
    met = entropy.targets(daily, totals, DAY_SLACK * (totals + 1), DAY_FORCE)
    return scaled_in_time(entropy.fit(weights, [met], iterations=40)[0])


def distance_from_prior(
    pool: Pool, weights: Floats, kinds: Ints, graph: RoadGraph, vehicles: int | None
) -> dict[str, float | None]:
    """How far the fit moved the demand. `vehicles` is the prior's total, if it has one."""
    added = kinds[pool.trip[pool.route]] == ADDED
    prior, length_m = pool.prior * ~added, pool.length_m[pool.route]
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
