"""The gravity model: a destination is drawn by its attraction and its distance."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from models.arrays import Floats, Ints, draw_per_row
from models.demand.places import Places

ZONES_ACROSS = 40
WALKING_RANGE_M = 900.0
REACH_M = {"work": 6000.0, "school": 2500.0, "errand": 3000.0}
"""The distance over which a destination's appeal falls by a factor of e."""
WORK_OUTSIDE_SHARE = 0.15
DETOUR = 1.3
"""A road distance over the straight line."""
BEARINGS = 8


class Destinations:
    """Draws places. It chooses a zone and then a place in it, so its cost is linear in trips and places."""

    def __init__(self, places: Places, rng: np.random.Generator) -> None:
        self._places, self._rng = places, rng
        corner = places.xy.min(axis=0)
        cells = (places.xy - corner) // max(1.0, (places.xy - corner).max() / ZONES_ACROSS)
        self._zone = np.unique(cells, axis=0, return_inverse=True)[1]
        self._by_zone = np.argsort(self._zone, kind="stable")
        centres = np.column_stack([np.bincount(self._zone, axis) / np.bincount(self._zone) for axis in places.xy.T])
        self._distance_m = np.maximum(cdist(centres, centres), 50.0)
        residents, jobs = places.residents / places.residents.sum(), places.jobs / places.jobs.sum()
        self._attraction = {"work": jobs, "school": residents + jobs, "errand": 0.35 * residents + jobs}

    def homes(self, count: int) -> Ints:
        return self._anywhere(self._places.residents, count)

    def gateways(self, count: int) -> Ints:
        return self._anywhere(self._places.gateway, count)

    def workplaces(self, homes: Ints) -> Ints:
        """For residents, some of whom work beyond a gateway."""
        workplaces = self.near(homes, "work")
        if self._places.gateway.any():
            outside = self._rng.random(len(homes)) < WORK_OUTSIDE_SHARE
            workplaces[outside] = self.gateways(int(outside.sum()))
        return workplaces

    def near(self, origins: Ints, purpose: str) -> Ints:
        """A destination for each origin. The nearest are unlikely too, since people walk there."""
        distance_m = self._distance_m
        appeal = np.expm1(-distance_m / WALKING_RANGE_M) ** 2 * np.exp(-distance_m / REACH_M[purpose])
        return self._draw(origins, appeal, self._attraction[purpose])

    def at_distance(self, origins: Ints, road_m: Floats, purpose: str) -> Ints:
        """A destination about so far from each origin, by attraction. Where the map ends before that, a gateway."""
        places, attraction = self._places, self._attraction[purpose]
        streets, gateways = np.flatnonzero(attraction), np.flatnonzero(places.gateway)
        bearing = 2 * np.pi * (np.arange(BEARINGS) + self._rng.random((len(origins), 1))) / BEARINGS
        radius_m = road_m[:, None] / DETOUR
        aims = places.xy[origins, None] + radius_m[..., None] * np.stack((np.cos(bearing), np.sin(bearing)), axis=-1)
        miss_m, nearest = KDTree(places.xy[streets]).query(aims)
        miss = miss_m / (0.1 * radius_m + 150)
        appeal = np.log(attraction[streets[nearest]]) - miss**2 / 2 + self._rng.gumbel(size=miss.shape)
        chosen: Ints = streets[np.take_along_axis(nearest, appeal.argmax(axis=1)[:, None], axis=1)[:, 0]]
        if len(gateways):
            beyond = (miss.min(axis=1) > 2) & (places.gateway[origins] == 0)
            chosen[beyond] = self.gateways(int(beyond.sum()))
        return chosen

    def far_gateways(self, origins: Ints) -> Ints:
        """A way out for through traffic, rarely on the side where it came in."""
        return self._draw(origins, self._distance_m**3, self._places.gateway)

    def _anywhere(self, weights: Floats, count: int) -> Ints:
        return self._rng.choice(len(weights), count, p=weights / weights.sum())

    def _draw(self, origins: Ints, appeal: Floats, attraction: Floats) -> Ints:
        zone_attraction = np.bincount(self._zone, attraction)
        zones = draw_per_row((appeal + 1e-30) * zone_attraction, self._zone[origins], self._rng)
        candidates = self._by_zone[attraction[self._by_zone] > 0]
        # Each zone's places share the interval [zone, zone + 1) in proportion to their attraction.
        own_zone = self._zone[candidates]
        before = np.cumsum(zone_attraction) - zone_attraction
        lower = np.cumsum(attraction[candidates]) - attraction[candidates] - before[own_zone]
        ladder = own_zone + np.clip(lower / zone_attraction[own_zone], 0, 1)
        found = np.searchsorted(ladder, zones + self._rng.random(len(zones)), side="right") - 1
        drawn: Ints = candidates[np.maximum(found, 0)]
        return drawn
