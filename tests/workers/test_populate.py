"""Control totals, zones and diaries, through the real stages."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely

from models.errors import InputError
from models.population.model import PopulationModel
from models.population.settings import ModelSettings, TotalsLayout
from models.population.training import Trainer
from tests.support import run_steps, write
from workers.people.totals_file import read_totals
from workers.sumo.network_file import read_network

WEST, EAST, FAR = shapely.box(-50, -50, 370, 800), shapely.box(380, -50, 800, 800), shapely.box(9000, 0, 9100, 100)


@pytest.fixture
def scenario(city, survey):
    PopulationModel.fit(survey, np.ones(len(survey)), ModelSettings(model="resampling"), Trainer(0)).save(
        city / "model"
    )
    features = [
        {
            "type": "Feature",
            "geometry": shape.__geo_interface__,
            "properties": {"Zone": name, "residents": residents, "jobs": jobs},
        }
        for name, shape, residents, jobs in (("007", WEST, 900, 0), ("east", EAST, 100, 50), ("far", FAR, 5000, 5000))
    ]
    write(city / "zones.geojson", json.dumps({"type": "FeatureCollection", "features": features}))

    def made(population, until="population"):
        text = f"{{name: s, network.file: grid.net.xml, demand.vehicles: 300, population: {{{population}}}}}"
        artifact = run_steps(write(city / "s.yaml", text), until=until)
        return pd.read_parquet(artifact.folder / f"{until}.parquet"), artifact.facts

    return made


@pytest.fixture(scope="module")
def xy(grid_file):
    graph = read_network(grid_file)[0]
    return pd.DataFrame(graph.midpoints, graph.edges.id, ["x", "y"])


def test_zones_place_homes_and_jobs(scenario, xy):
    people, facts = scenario("saved_model: model, size: 4000, zones.file: zones.geojson")
    assert (people["home_edge"].map(xy["x"]) < 375).mean() == pytest.approx(0.9, abs=0.02)
    in_town = people["work_edge"][~people["work_edge"].str.contains("left|top|bottom").fillna(True)].dropna()
    assert len(in_town) > 500 and (in_town.map(xy["x"]) > 375).all()
    assert "1 of the 3 zones are off the map" in " ".join(facts["notices"])


def test_control_totals_are_met_exactly_in_each_zone(scenario, city, xy):
    write(
        city / "totals.csv",
        "Zone;Age;Men;Women\n007;0-17;100;0\n007;18+;700;301\neast;0-17;5;6\neast;18+;0;900\nfar;18+;9;9",
    )
    people, _ = scenario("saved_model: model, zones.file: zones.geojson, totals.file: totals.csv")
    assert people.groupby(["home_zone", people["age"] >= 18, "sex"]).size().to_dict() == {
        ("007", False, "male"): 100,
        ("007", True, "male"): 700,
        ("007", True, "female"): 301,
        ("east", False, "male"): 5,
        ("east", False, "female"): 6,
        ("east", True, "female"): 900,
    }
    assert ((people["home_edge"].map(xy["x"]) < 375) == (people["home_zone"] == "007")).all()


def test_namurs_census_loads_as_it_is(scenario, shared_data):
    path = shared_data / "namur/namur_age_sex_2001.csv"
    people, facts = scenario(f"saved_model: model, totals.file: '{path}'")
    census, made = pd.read_csv(path, index_col="age"), pd.crosstab(people["age"], people["sex"])
    assert len(people) == census.to_numpy().sum()
    assert made.loc[:85, ["male", "female"]].to_numpy().tolist() == census.loc[:85].to_numpy().tolist()
    assert "the nearest in number stand in" in " ".join(facts["notices"])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("age,count\n0-17,5\n10-20,5", '"0-17" overlaps "10-20"'),
        ("sex,count\nmale,5\nTotal,5", 'nobody has the sex "total"'),
        ("sex,count\nmale,5\nMale,5", "row 3: these people are already counted"),
        ("height,count\n1,5", '"height" is not an attribute'),
        ("sex,count\nmale,many", 'row 2: count is "many"'),
        ("sex;count\nmale;1.100\nfemale;4.000", "without thousands separators"),
        ("zone,count\nwest,5", "needs population.zones.file"),
        ("age,a,b\n1,2,3", 'no column "count"'),
    ],
    ids=range(8),
)
def test_wrong_totals_get_their_cause(scenario, city, table, message):
    write(city / "totals.csv", table)
    with pytest.raises(InputError, match=message):
        scenario("saved_model: model, totals.file: totals.csv")


def test_wide_totals_give_the_same_as_long_ones(tmp_path):
    wide = read_totals(
        write(tmp_path / "a.csv", "Years,With,Without\n20,3,4"),
        TotalsLayout(across="licence", counts={"With": "yes", "without": "no"}, rename={"years": "age"}),
    )
    long = read_totals(write(tmp_path / "b.csv", "age,licence,count\n20,yes,3\n20,no,4"), TotalsLayout())
    assert wide.attributes.to_dict("list") == long.attributes.to_dict("list") and wide.people.tolist() == [3, 4]


def test_people_live_the_days_of_respondents_like_them_and_passengers_are_not_cars(scenario, city, xy):
    kinds = {"w": "40,employed,yes,1", "p": "70,retired,yes,1", "c": "9,student,no,1"}
    days = {
        "w": ["7:00,work,car_1,n/a,0.5", "17:00,shop,walk,n/a,0.2", "18:00,home,car_2,driver,0.4"],
        "p": ["11:00,shop,car_2,passenger,0.3", "13:00,home,car_2,n/a,0.3"],
        "c": ["9:00,school,car_2,passenger,0.3"],
    }
    people = [f"{kind}{number},{row}" for kind, row in kinds.items() for number in range(10)]
    trips = [f"{kind}{number},{trip}" for kind, day in days.items() for number in range(10) for trip in day]
    write(city / "people.csv", "\n".join(["person_id,age,employment,licence,cars", *people]))
    trips.append("stranger,3:00,work,car_1,n/a,0.5")
    write(city / "trips.csv", "\n".join(["person_id,depart_min,purpose,mode,role,distance_km", *trips]))
    population = "survey: people.csv, model: resampling, diaries.file: trips.csv"
    driven = scenario(population, "trips")[0].query("kind == 'resident'")
    people, facts = scenario(population)
    assert '1 of the 61 trips in trips.csv are left out: their people, such as "stranger"' in " ".join(facts["notices"])
    driven = driven.merge(people, on="person_id")
    assert len(driven) > 150 and set(driven["employment"]) == {"employed"}
    assert (driven.groupby("purpose")["depart"].mean() / 3600).to_dict() == pytest.approx(
        {"work": 7, "home": 18}, abs=0.05
    )
    to_work = driven.query("purpose == 'work'")
    assert (to_work["to_edge"] == to_work["work_edge"]).all() and (to_work["from_edge"] == to_work["home_edge"]).all()
    crow_m = np.linalg.norm(xy.loc[to_work["to_edge"]].to_numpy() - xy.loc[to_work["from_edge"]].to_numpy(), axis=1)
    assert np.median(crow_m) == pytest.approx(500 / 1.3, rel=0.2)


def test_seattles_diaries_load_as_they_are(scenario, shared_data):
    mapping = """model: resampling, columns: {person: personid, licence: license, cars: vehicle_count},
        values.employed: ['Employed full time (35+ hours/week, paid)', Self-employed]"""
    folder = shared_data / "diaries"
    trips, _ = scenario(
        f"survey: '{folder}/persons.parquet', diaries.file: '{folder}/trips.parquet', {mapping}", "trips"
    )
    assert len(trips) == 300 and {"work", "shop", "home", "escort"} <= set(trips["purpose"])
