"""Finding how this city's drivers choose routes, by which taste explains the sensors' totals best."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Ints
from models.calibration import regions
from models.calibration.observations import Observations
from models.road_graph import RoadGraph
from models.routing.assignment import assign
from models.routing.taste import Taste

TRIAL_TRIPS = 30_000
TRIAL_BATCHES = 10
STEPS = {
    "caution": (0.0, 1.0),
    "reluctance_s": (0.0, 1.0, 2.0, 4.0),
    "junctions": (0.0, 0.3, 1.0),
    "crowding": (0.0, 0.1, 0.2, 0.4, 0.8, 1.6),
    "variety": (0.06, 0.12, 0.25),
    "lanes": (0.0, 0.2, 0.4, 0.6),
    "speed": (0.4, 0.7, 1.0, 1.3, 1.6),
}
"""The values that each trait can take."""
STARTS = (Taste(), Taste(junctions=0.0, reluctance_s=1.0, crowding=0.2, variety=0.12))
"""Drivers who know the waits, and drivers who go by the map. Single steps rarely lead from one to the other."""
PASSES = 3
EVIDENCE = 3.0
"""The gain in log-likelihood that it takes to change a trait."""
EVIDENCE_AGAINST_CAUTION = 15.0
"""Without caution a city locks up more easily, so it takes more to give that up."""


def fit_taste(
    graph: RoadGraph,
    origins: Ints,
    destinations: Ints,
    kinds: Ints,
    observations: Observations,
    *,
    seed: int,
    threads: int = 1,
    on_progress: Callable[[float], None] = lambda share: None,
) -> tuple[Taste, float]:
    """The taste, one trait at a time, and the number of vehicles that each trip stands for."""
    trial = np.random.default_rng(seed).permutation(len(origins))[:TRIAL_TRIPS]
    ends = origins[trial], destinations[trial]
    sites = np.flatnonzero(~np.isnan(observations.counts).all(axis=1))
    totals = observations.totals()[sites]
    edges, summing = observations.summing()

    @cache
    def judge(taste: Taste) -> tuple[float, float]:
        rng = np.random.default_rng(seed)
        routes = assign(
            graph,
            *ends,
            np.zeros(len(trial)),
            routing="free_flow",
            rng=rng,
            taste=taste,
            batch_count=TRIAL_BATCHES,
            threads=threads,
        )
        uses = csr_array(
            (np.ones(len(routes.edges)), routes.edges, routes.offsets), shape=(len(trial), graph.edge_count)
        )
        passing = csr_array(summing[sites] @ uses[:, edges].T)
        scale = totals.sum() / passing.sum() if passing.nnz else len(origins) / len(trial)
        groups = regions.route_groups(graph, ends, np.asarray(uses @ graph.edges.length_m), kinds[trial])
        factors, misfit = regions.regional_factors(passing * scale, totals, groups)
        return misfit, scale * factors.sum() / len(origins)

    best = min(STARTS, key=lambda taste: judge(taste)[0])
    traits = PASSES * list(STEPS.items())
    for done, (trait, values) in enumerate(traits):
        on_progress(done / len(traits))
        evidence = EVIDENCE_AGAINST_CAUTION if trait == "caution" else EVIDENCE
        at = values.index(getattr(best, trait))
        for further in (values[at + 1 :], values[:at][::-1]):
            for value in further:
                taste = replace(best, **{trait: value})
                if judge(taste)[0] > judge(best)[0] - evidence:
                    break
                best = taste
    return best, judge(best)[1]
