"""Finding how this city's drivers choose routes, by which taste explains the sensors' totals best."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Ints
from models.calibration import regions
from models.calibration.observations import Observations
from models.road_graph import RoadGraph
from models.routing.assignment import assign
from models.routing.taste import Taste

TRIAL_TRIPS = 5000
TRIAL_BATCHES = 4
ALTERNATIVES = {"junctions": (0.3, 0.0), "crowding": (0.4, 1.0, 2.0), "lanes": (0.2, 0.4), "speed": (0.7, 1.3)}
EVIDENCE = 1.5
"""The gain in log-likelihood that it takes to leave the default."""


def fit_taste(
    graph: RoadGraph,
    origins: Ints,
    destinations: Ints,
    kinds: Ints,
    observations: Observations,
    *,
    seed: int,
    on_progress: Callable[[float], None] = lambda share: None,
) -> tuple[Taste, float]:
    """The taste, one trait at a time, and the number of vehicles that each trip stands for."""
    trial = np.random.default_rng(seed).permutation(len(origins))[:TRIAL_TRIPS]
    ends = origins[trial], destinations[trial]
    sites = np.flatnonzero(~np.isnan(observations.counts).all(axis=1))
    totals = observations.totals()[sites]
    edges, summing = observations.summing()

    def judge(taste: Taste) -> tuple[float, float]:
        rng = np.random.default_rng(seed)
        routes = assign(
            graph, *ends, np.zeros(len(trial)), routing="free_flow", rng=rng, taste=taste, batch_count=TRIAL_BATCHES
        )
        uses = csr_array(
            (np.ones(len(routes.edges)), routes.edges, routes.offsets), shape=(len(trial), graph.edge_count)
        )
        passing = csr_array(summing[sites] @ uses[:, edges].T)
        scale = totals.sum() / max(1, passing.sum())
        groups = regions.route_groups(graph, ends, np.asarray(uses @ graph.edges.length_m), kinds[trial])
        factors, misfit = regions.regional_factors(passing * scale, totals, groups)
        return misfit, scale * factors.sum() / len(origins)

    best = Taste()
    least_misfit, weight = judge(best)
    trials = [(trait, value) for trait, values in ALTERNATIVES.items() for value in values]
    for done, (trait, value) in enumerate(trials):
        on_progress(done / len(trials))
        taste = replace(best, **{trait: value})
        misfit, its_weight = judge(taste)
        if misfit < least_misfit - EVIDENCE:
            best, least_misfit, weight = taste, misfit, its_weight
    return best, weight
