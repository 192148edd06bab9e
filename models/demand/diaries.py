"""Days from trip diaries: each synthetic person lives the day of a respondent like them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.arrays import Bools, Floats, Ints, SavedArrays, ranges
from models.demand.day_plans import Legs, Travellers
from models.demand.destinations import Destinations
from models.population.coding import row_numbers
from models.settings import DAY_S

BASES = ("work", "school")
AGE_BANDS = (12, 18, 25, 35, 50, 65, 75)
FEWEST_DONORS = 8
SHIFT_S = 420.0
"""People report round times, so each day is shifted as a whole, with this standard deviation."""


@dataclass(frozen=True)
class Diaries(SavedArrays):
    traits: Ints
    """(respondents, traits)."""
    weight: Floats
    offsets: Ints
    """Respondent i made the trips `offsets[i]:offsets[i + 1]`, in order. The rest is by trip."""
    depart_s: Floats
    origin: NDArray[np.str_]
    purpose: NDArray[np.str_]
    distance_m: Floats
    drives: Bools

    def donors(self, travellers: Travellers, rng: np.random.Generator) -> Ints:
        """For each traveller, a respondent drawn by weight among those who share the most traits."""
        both, donor = np.concatenate((self.traits, traits_of(travellers))), np.full(len(travellers.age), -1)
        for shared in range(both.shape[1], -1, -1):
            theirs, ours = np.split(row_numbers(both[:, :shared]), [len(self.weight)])
            enough = np.bincount(theirs, minlength=len(both)) >= (FEWEST_DONORS if shared > 1 else 1)
            waiting = np.flatnonzero((donor < 0) & enough[ours])
            order, totals = np.argsort(theirs, kind="stable"), np.bincount(theirs, self.weight)
            luck = np.cumsum(totals)[ours[waiting]] - totals[ours[waiting]] * rng.uniform(1e-9, 1 - 1e-9, len(waiting))
            donor[waiting] = order[np.searchsorted(np.cumsum(self.weight[order])[:-1], luck)]
        return donor

    def commutes_m(self) -> Floats:
        """Each respondent's distance between home and work or school, or NaN if they never went straight."""
        direct = (self.origin == "home") & np.isin(self.purpose, BASES)
        direct |= np.isin(self.origin, BASES) & (self.purpose == "home")
        commutes_m = np.full(len(self.weight), np.nan)
        commutes_m[np.repeat(np.arange(len(self.weight)), np.diff(self.offsets))[direct]] = self.distance_m[direct]
        return commutes_m

    def legs(self, travellers: Travellers, end_s: int, rng: np.random.Generator) -> tuple[Legs, Bools]:
        """All legs by any mode, with the diary's trip as their slot, and which of them are driven."""
        assert travellers.donor is not None
        person, midnight = np.divmod(np.arange(len(travellers.donor) * (days := -(-end_s // DAY_S))), days)
        starts, stops = self.offsets[travellers.donor[person]], self.offsets[travellers.donor[person] + 1]
        day, trip = np.repeat(np.arange(len(person)), stops - starts), ranges(starts, stops)
        # What a diary has after midnight stands for the early hours of the same day.
        depart_s = np.floor(self.depart_s[trip] + SHIFT_S * rng.standard_normal(len(person))[day]) % DAY_S
        legs = Legs(person[day], trip, midnight[day] * DAY_S + depart_s)
        return legs, self.drives[trip] & (travellers.driving_chance[legs.person] > 0)

    def place(self, legs: Legs, homes: Ints, bases: Ints, destinations: Destinations) -> tuple[Ints, Ints]:
        """Each leg's origin and destination. Other stops than home and base lie as far away as the diary says."""
        home, base, purpose = homes[legs.person], bases[legs.person], self.purpose[legs.slot]
        left, distance_m = self.origin[legs.slot], self.distance_m[legs.slot]
        position = legs.slot - self.offsets[np.searchsorted(self.offsets, legs.slot, side="right") - 1]
        origin, destination = np.where(np.isin(left, BASES) & (base >= 0), base, home), home.copy()
        elsewhere = (position == 0) & (left != "home") & (origin == home)
        origin[elsewhere] = destinations.at_distance(home[elsewhere], distance_m[elsewhere], "errand")
        for number in range(position.max(initial=-1) + 1):
            now = np.flatnonzero(position == number)
            if number:
                origin[now] = destination[now - 1]
            to_base = np.isin(purpose[now], BASES) & (base[now] >= 0) & ~np.isin(left[now], BASES)
            destination[now[to_base]] = base[now[to_base]]
            free = now[~to_base & (purpose[now] != "home")]
            destination[free] = destinations.at_distance(origin[free], distance_m[free], "errand")
        return origin, destination


def traits_of(travellers: Travellers) -> Ints:
    """The most important first: whether they can drive, work or study, their age, and the household's cars."""
    can_drive, role = travellers.driving_chance > 0, travellers.works + 2 * travellers.studies
    return np.column_stack((can_drive, role, np.digitize(travellers.age, AGE_BANDS), travellers.cars >= 2))
