"""The day's car trips: residents, people who commute in, and through traffic, to an exact total."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from models.arrays import Bools, Ints
from models.demand.day_plans import PURPOSES, Legs, Travellers, plan_days
from models.demand.destinations import Destinations
from models.demand.diaries import Diaries
from models.demand.places import Places
from models.demand.settings import TrafficSettings
from models.errors import InputError
from models.population.settings import MAX_PEOPLE
from models.settings import DAY_S, HOUR_S

PILOT_PEOPLE = 50_000
THROUGH_BY_HOUR = (6, 4, 3, 4, 8, 20, 46, 76, 72, 54, 48, 48, 50, 52, 55, 64, 78, 78, 60, 42, 28, 22, 16, 10)


@dataclass(frozen=True)
class Demand:
    """The traffic asked for, on given places and in the window [begin_s, end_s)."""

    traffic: TrafficSettings
    places: Places
    begin_s: int
    end_s: int
    diaries: Diaries | None = None

    def travellers(self, residents: pd.DataFrame, rng: np.random.Generator) -> Travellers:
        travellers = Travellers.of(residents)
        return replace(travellers, donor=self.diaries.donors(travellers, rng)) if self.diaries else travellers

    def quotas(self) -> tuple[int, int, int]:
        """Trips by residents, by commuters and straight through. Without gateways, residents make them all."""
        gateways, vehicles = np.count_nonzero(self.places.gateway), self.traffic.vehicles
        through = round(vehicles * self.traffic.through_share) if gateways >= 2 else 0
        commuter = min(round(vehicles * self.traffic.commuter_share), vehicles - through) if gateways else 0
        return vehicles - commuter - through, commuter, through

    def plan(self, travellers: Travellers, rng: np.random.Generator) -> tuple[Legs, Bools]:
        """Everyone's legs, and which of them are driven and leave within the window."""
        if self.diaries and travellers.donor is not None:
            legs, driven = self.diaries.legs(travellers, self.end_s, rng)
        else:
            legs = plan_days(travellers, self.traffic.pattern, self.end_s, rng)
            driven = np.ones(len(legs.person), dtype=bool)
        return legs, driven & (legs.depart_s >= self.begin_s) & (legs.depart_s < self.end_s)

    def people_needed(self, pilot: Travellers, trips: int, rng: np.random.Generator) -> int:
        """How many people like those of the pilot make at least `trips` trips on all but a freak day."""
        legs, in_window = self.plan(pilot, rng)
        each = np.bincount(legs.person[in_window], minlength=len(pilot.age))
        if trips and each.sum() < 30:
            raise InputError(
                "demand: hardly anyone drives in the simulated time. Widen simulation.begin and "
                "simulation.end, or check that the survey has adults with licence and car."
            )
        if not trips:
            return 1
        # Six standard deviations, of the pilot's estimate and of the day itself.
        noise = each.std() / each.mean() * math.sqrt(1 / len(each) + each.mean() / trips)
        needed: int = math.ceil(trips / each.mean() * (1 + 6 * noise + 9 * noise**2))
        if needed > MAX_PEOPLE:
            raise InputError(
                f"demand.vehicles: so many trips in the simulated time take {needed:,} people; "
                f"the limit is {MAX_PEOPLE:,}. Ask for fewer, or simulate more of the day."
            )
        return needed


def settle(
    demand: Demand, travellers: Travellers, destinations: Destinations, homes: Ints | None = None
) -> tuple[Ints, Ints]:
    """Each resident's home, unless it is given, and their workplace or school (-1 for neither)."""
    homes = destinations.homes(len(travellers.age)) if homes is None else homes
    bases = np.full(len(homes), -1)
    bases[travellers.works] = destinations.workplaces(homes[travellers.works])
    bases[travellers.studies] = destinations.near(homes[travellers.studies], "school")
    if demand.diaries and travellers.donor is not None:
        commute_m = demand.diaries.commutes_m()[travellers.donor]
        known = (bases >= 0) & ~np.isnan(commute_m)
        bases[known] = destinations.at_distance(homes[known], commute_m[known], "work")
    return homes, bases


def draw_trips(
    demand: Demand, residents: Travellers, homes: Ints, bases: Ints, rng: np.random.Generator
) -> pd.DataFrame:
    """One day's trips by departure: person (-1 for outsiders), kind, purpose, origin, destination, depart."""
    destinations = Destinations(demand.places, rng)
    by_residents, by_commuters, through = demand.quotas()
    trips = [_tours(demand, residents, homes, bases, by_residents, destinations, rng).assign(kind="resident")]
    if by_commuters:
        count = demand.people_needed(Travellers.outsiders(PILOT_PEOPLE, rng), by_commuters, rng)
        gateways = destinations.gateways(count)
        jobs = destinations.near(gateways, "work")
        tours = _tours(demand, Travellers.outsiders(count, rng), gateways, jobs, by_commuters, destinations, rng)
        trips.append(tours.assign(kind="commuter", person=-1))
    if through:
        trips.append(_through(demand, through, destinations, rng))
    return pd.concat(trips).sort_values("depart", kind="stable", ignore_index=True)


def _tours(
    demand: Demand,
    travellers: Travellers,
    homes: Ints,
    bases: Ints,
    quota: int,
    destinations: Destinations,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """The days of people picked at random, until the quota is full. Only the last one's is cut short."""
    legs, in_window = demand.plan(travellers, rng)
    if in_window.sum() < quota:
        raise InputError(
            f"population.size: {len(homes):,} people make {in_window.sum():,} car trips, but demand.vehicles "
            f"needs {quota:,} from them. Raise population.size, or leave it out to have it worked out."
        )
    if demand.diaries and travellers.donor is not None:
        purpose = demand.diaries.purpose[legs.slot]
        origin, destination = demand.diaries.place(legs, homes, bases, destinations)
    else:
        purpose, origin, destination = _place(legs, travellers, homes, bases, destinations)
    turn = rng.permutation(len(homes))[legs.person[in_window]]
    kept = np.flatnonzero(in_window)[np.argsort(turn, kind="stable")[:quota]]
    columns = {"person": legs.person, "purpose": purpose, "origin": origin, "destination": destination}
    return pd.DataFrame({name: values[kept] for name, values in (columns | {"depart": legs.depart_s}).items()})


def _place(
    legs: Legs, travellers: Travellers, homes: Ints, bases: Ints, destinations: Destinations
) -> tuple[NDArray[np.str_], Ints, Ints]:
    """The purpose, origin and destination of each leg of our own day plans."""
    purpose, home = PURPOSES[legs.slot], homes[legs.person]
    destination = np.where(purpose == "work", bases[legs.person], home)
    for stop, attraction in (("escort", "school"), ("errand", "errand")):
        destination[purpose == stop] = destinations.near(home[purpose == stop], attraction)
    # Every tour ends at home, so a leg starts at home or where the one before it ended.
    origin = np.where(np.roll(purpose, 1) == "home", home, np.roll(destination, 1))
    return np.where((purpose == "work") & travellers.studies[legs.person], "school", purpose), origin, destination


def _through(demand: Demand, count: int, destinations: Destinations, rng: np.random.Generator) -> pd.DataFrame:
    seconds = np.arange(demand.begin_s, demand.end_s)
    weights = np.interp(seconds % DAY_S / HOUR_S, np.arange(24) + 0.5, THROUGH_BY_HOUR, period=24)
    origin = destinations.gateways(count)
    return pd.DataFrame(
        {
            "person": -1,
            "kind": "through",
            "purpose": "through",
            "origin": origin,
            "destination": destinations.far_gateways(origin),
            "depart": rng.choice(seconds, count, p=weights / weights.sum()).astype(float),
        }
    )
