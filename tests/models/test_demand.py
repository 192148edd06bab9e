import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.demand.day_plans import Travellers
from models.demand.destinations import Destinations
from models.demand.places import Places, find_places
from models.demand.settings import TrafficSettings
from models.demand.trips import Demand, draw_trips, settle
from models.errors import InputError
from tests.support import graph_of
from workers.sumo.network_file import read_network


@pytest.fixture(scope="module")
def places(namur):
    return find_places(namur)[0]


def day(survey, places, *, begin_s=0, end_s=86_400, size=None, seed=0, **traffic):
    rng = np.random.default_rng(seed)
    demand = Demand(TrafficSettings(**traffic), places, begin_s, end_s)
    pilot = Travellers.of(survey.sample(20_000, replace=True, random_state=rng))
    size = size or demand.people_needed(pilot, demand.quotas()[0], rng)
    people = survey.sample(size, replace=True, random_state=rng, ignore_index=True)
    homes, bases = settle(demand, Travellers.of(people), Destinations(places, rng))
    return people.assign(home=homes, base=bases), draw_trips(demand, Travellers.of(people), homes, bases, rng)


@settings(max_examples=20)
@given(vehicles=st.integers(1, 3000), begin_h=st.integers(0, 18), hours=st.integers(8, 50), seed=st.integers(0, 99))
def test_the_demand_is_met_exactly_within_the_simulated_time(survey, places, vehicles, begin_h, hours, seed):
    begin_s, end_s = begin_h * 3600, (begin_h + hours) * 3600
    _, trips = day(survey, places, vehicles=vehicles, begin_s=begin_s, end_s=end_s, seed=seed)
    assert len(trips) == vehicles
    assert trips["depart"].is_monotonic_increasing
    assert trips["depart"].between(begin_s, end_s, inclusive="left").all()


def test_only_adults_with_licence_and_car_drive_and_only_to_what_they_have(survey, places):
    people, trips = day(survey.assign(licence=survey["licence"] | (survey["age"] < 18)), places, vehicles=20_000)
    driven = trips[trips["kind"] == "resident"].join(people, on="person")
    assert (driven["age"] >= 18).all() and driven["licence"].all() and (driven["cars"] > 0).all()
    for purpose, employment in (("work", "employed"), ("school", "student")):
        going = driven[driven["purpose"] == purpose]
        assert set(going["employment"]) == {employment}
        assert (going["destination"] == going["base"]).all()


def test_a_day_is_a_chain_from_home_to_home(survey, places):
    people, trips = day(survey, places, vehicles=10_000)
    days = trips[trips["kind"] == "resident"].groupby("person")
    previous = days["destination"].shift().dropna()
    assert (trips["origin"][previous.index] == previous).all()
    homes = people["home"][days.size().index]
    assert (days["origin"].first() == homes).all()
    assert (days["destination"].last() != homes).sum() <= 1


def test_outside_traffic_uses_the_gateways(survey, places):
    _, trips = day(survey, places, vehicles=10_000, commuter_share=0.3, through_share=0.1)
    assert trips["kind"].value_counts().to_dict() == {"resident": 6000, "commuter": 3000, "through": 1000}
    through = trips[trips["kind"] == "through"]
    assert places.gateway[through[["origin", "destination"]]].all()
    assert (through["origin"] != through["destination"]).all()
    leaving = trips[(trips["kind"] == "commuter") & (trips["purpose"] == "home")]
    assert places.gateway[leaving["destination"]].all()


@pytest.mark.parametrize(
    ("pattern", "least", "most"), [("balanced", 0.9, 1.1), ("morning_heavy", 1.25, 2), ("evening_heavy", 0.5, 0.8)]
)
def test_the_day_has_two_peaks(survey, places, pattern, least, most):
    by_hour = np.bincount((day(survey, places, vehicles=30_000, pattern=pattern)[1]["depart"] // 3600).astype(int))
    morning, evening = by_hour[6:10].max(), by_hour[15:19].max()
    assert min(morning, evening) > 1.35 * by_hour[11:14].mean()
    assert least < morning / evening < most


def test_destinations_follow_attraction_and_distance():
    xy, jobs = np.array([[0, 0], [5000, 0], [5000, 1], [-11_000, 0]], float), np.array([0.0, 1, 3, 4])
    places = Places(np.arange(4), np.arange(4), xy, np.ones(4), jobs, np.zeros(4))
    drawn = np.bincount(Destinations(places, np.random.default_rng(0)).near(np.zeros(50_000, int), "work"))
    assert drawn[0] == 0
    assert drawn[2] / drawn[1] == pytest.approx(3, rel=0.05)
    assert drawn[3] / (drawn[1] + drawn[2]) == pytest.approx(np.exp(-1), rel=0.05)


def test_gateways_of_a_plain_network_are_its_dead_ends_at_the_rim(grid_file):
    graph = read_network(grid_file)[0]
    places = find_places(graph)[0]
    exits = set(graph.edges.id[places.destination_edge[places.gateway > 0]])
    assert len(exits) == 15 and {"A0left0", "B3top1"} <= exits and "D3top3" not in exits


def test_too_few_people_is_an_error_that_says_so(survey, places):
    with pytest.raises(InputError, match=r"population\.size: 100 people make"):
        day(survey, places, vehicles=5000, size=100)


def test_a_network_without_round_trips_is_an_error():
    with pytest.raises(InputError, match="round trip"):
        find_places(graph_of([(0, 1), (1, 2)], [100] * 3))
