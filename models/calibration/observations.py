"""Measured counts on the network, and how well simulated ones meet them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from models.arrays import Bools, Floats, Ints, SavedArrays
from models.settings import HOUR_S

GOOD_GEH = 5


@dataclass(frozen=True)
class Observations(SavedArrays):
    """A site is what one series of counts measures: an edge, or both directions of a road."""

    ids: NDArray[np.str_]
    held_out: Bools
    """This and `ids` have one entry for each site."""
    site: Ints
    edge: Ints
    """With `site`, one entry for each edge of each site."""
    counts: Floats
    """(sites, intervals), NaN where missing."""
    bounds_s: Floats

    def only(self, sites: Bools) -> Self:
        return replace(self, counts=np.where(sites[:, None], self.counts, np.nan))

    def fitted(self) -> Self:
        return self.only(~self.held_out)

    def on_edges(self, edges: Ints, intervals: int) -> Floats:
        """(edges, intervals): the counts of the sites that measure one of these edges alone, and NaN elsewhere."""
        alone = np.bincount(self.site)[self.site] == 1
        site_of = dict(zip(self.edge[alone].tolist(), self.site[alone].tolist(), strict=True))
        padded = np.pad(self.counts, ((0, 1), (0, intervals)), constant_values=np.nan)
        return padded[[site_of.get(edge, -1) for edge in edges.tolist()], :intervals]

    def totals(self) -> Floats:
        """Each site's count over the simulated time, with its gaps filled from the profile of all sites."""
        known = ~np.isnan(self.counts)
        profile = (np.nansum(self.counts, axis=0) + 1e-9) / np.maximum(known.sum(axis=0), 1)
        profile[~known.any(axis=0)] = profile[known.any(axis=0)].mean()
        totals: Floats = np.nansum(self.counts, axis=1) * profile.sum() / np.maximum(known @ profile, 1e-30)
        return totals

    def summing(self) -> tuple[Ints, "csr_array[np.float64]"]:
        """The distinct edges, and the (sites, distinct edges) matrix that adds them up."""
        edges, column = np.unique(self.edge, return_inverse=True)
        return edges, csr_array((np.ones(len(column)), (self.site, column)), shape=(len(self.counts), len(edges)))


def geh(simulated: Floats, measured: Floats, duration_s: Floats) -> Floats:
    """The GEH statistic of counts over periods of these lengths. It is defined on hourly flows."""
    squared = 2 * (simulated - measured) ** 2 / np.maximum(simulated + measured, 1e-9)
    statistic: Floats = np.sqrt(squared * HOUR_S / duration_s)
    return statistic


def score(simulated: Floats, observations: Observations) -> dict[str, float] | None:
    """Errors in vehicles an interval, over the counts that were measured. None without any."""
    known = ~np.isnan(observations.counts)
    if not known.any():
        return None
    errors = (simulated - observations.counts)[known]
    statistic = geh(simulated, observations.counts, np.diff(observations.bounds_s))[known]
    return {
        "sensors": int(known.any(axis=1).sum()),
        "counts": int(known.sum()),
        "geh_under_5": float(np.mean(statistic < GOOD_GEH)),
        "mean_geh": float(statistic.mean()),
        "mae": float(np.abs(errors).mean()),
        "rmse": float(np.sqrt(np.mean(errors**2))),
    }
