"""The coarse levels of the fit: how much traffic there is at each time, and between which regions."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack, vstack
from scipy.spatial import KDTree

from models.arrays import Floats, Ints
from models.road_graph import RoadGraph

REGIONS = 16
DISTRICTS = 120
LENGTH_CLASSES = 6
SITE_SPREAD = 0.25
"""How far, as a logarithm, a site's total may be from what regional factors can explain."""
PRIOR_SITES = 4
"""A total that the user gives weighs as much as so many sites."""
SMALL_TOTAL = 0.1
"""As a share of the mean total: the logarithms of totals below it say little."""
SPREADS = {"total": 1.0, "kind": 0.8, "length": 0.6, "region": 0.2, "district": 0.3, "pair": 0.2, "road": 0.2}
"""The prior standard deviation of the logarithm of each kind of factor."""


def scale_in_time(
    weights: Floats,
    depart_s: Floats,
    passing: "csr_array[np.float64]",
    interval: Ints,
    counts: Floats,
    bounds_s: Floats,
) -> Floats:
    """Scale departures by a factor that varies smoothly, until each interval's counts add up."""
    measured = np.bincount(interval, counts, len(bounds_s) - 1)
    observed = np.unique(interval)
    middles_s = ((bounds_s[:-1] + bounds_s[1:]) / 2)[observed]
    for _ in range(6):
        expected = np.bincount(interval, passing @ weights, len(measured))
        weights = weights * np.exp(np.interp(depart_s, middles_s, np.log((measured + 1) / (expected + 1))[observed]))
    return weights


def region_pairs(graph: RoadGraph, ends: tuple[Ints, Ints]) -> Ints:
    """A number for each route's regions of origin and destination."""
    region = _split(graph.midpoints, ends[0], REGIONS)
    pairs: Ints = region[ends[0]] * REGIONS + region[ends[1]]
    return pairs


def route_groups(graph: RoadGraph, ends: tuple[Ints, Ints], length_m: Floats, kind: Ints) -> dict[str, list[Ints]]:
    """For each kind of factor, the ways in which it sorts the routes into groups."""
    region, district = (_split(graph.midpoints, ends[0], parts) for parts in (REGIONS, DISTRICTS))
    road = np.unique(
        np.column_stack((graph.edges.speed_ms // 3, graph.edges.car_lanes > 1)), axis=0, return_inverse=True
    )[1]
    return {
        "total": [np.zeros(len(kind), dtype=np.int64)],
        "kind": [kind],
        "length": [np.digitize(length_m, np.quantile(length_m, np.linspace(0, 1, LENGTH_CLASSES + 1)[1:-1]))],
        "region": [region[end] for end in ends],
        "district": [district[end] for end in ends],
        "pair": [np.minimum(*(region[end] for end in ends)) * REGIONS + np.maximum(*(region[end] for end in ends))],
        "road": [road[end] for end in ends],
    }


def regional_factors(
    by_route: "csr_array[np.float64]",
    totals: Floats,
    groups: dict[str, list[Ints]],
    prior: tuple[Floats, int] | None = None,
) -> tuple[Floats, float]:
    """A factor for each route, the product of those of its groups, and the misfit that remains.

    `by_route` is (sites, routes) vehicles. `prior` is the vehicles on each route, and what they should add up to.
    """
    routes = np.arange(by_route.shape[1])
    blocks = [
        csr_array((np.full(len(routes) * len(ways), SPREADS[name]), (np.tile(routes, len(ways)), np.concatenate(ways))))
        for name, ways in groups.items()
    ]
    membership = csr_array(hstack(blocks))
    floor = SMALL_TOTAL * totals.mean() + 1
    if prior is not None:
        by_route = vstack([by_route, csr_array(np.tile(prior[0], (PRIOR_SITES, 1)))], format="csr").astype(np.float64)
        totals = np.append(totals, [prior[1]] * PRIOR_SITES)
    passing = np.unique(by_route.indices)
    by_route, member = by_route[:, passing], membership[passing]

    def loss(effects: Floats) -> tuple[float, Floats]:
        factors = np.exp(member @ effects)
        expected = by_route @ factors + floor
        misfit = np.log(expected / (totals + floor)) / SITE_SPREAD
        gradient = ((misfit / SITE_SPREAD / expected) @ by_route * factors) @ member + effects
        return float(misfit @ misfit + effects @ effects) / 2, gradient

    best = minimize(loss, np.zeros(member.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return np.exp(membership @ best.x), float(best.fun)


def _split(xy: Floats, origins: Ints, parts: int) -> Ints:
    """Each edge's part of the city, with smaller parts where more trips start."""
    rng = np.random.default_rng(0)
    sample = np.unique(xy[rng.choice(origins, 5000)], axis=0)
    with warnings.catch_warnings(action="ignore"):
        centres = kmeans2(sample, min(parts, len(sample)), minit="points", rng=rng)[0]
    return np.asarray(KDTree(centres).query(xy)[1])
