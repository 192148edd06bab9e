"""One day's trips of a population."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models import tables
from models.demand.day_plans import Travellers
from models.demand.diaries import Diaries
from models.demand.places import Places
from models.demand.settings import TrafficSettings
from models.demand.trips import Demand, draw_trips
from models.population.survey import REQUIRED_COLUMNS
from models.road_graph import RoadGraph
from workers.job import Facts, Job


def trips(job: Job, *, traffic: TrafficSettings, begin_s: int, end_s: int, seed: int) -> Facts:
    graph = RoadGraph.load(job.inputs["network"])
    folder = job.inputs["population"]
    places, people = Places.load(folder), tables.read(folder, "population")
    homes = places.at(graph.index_of(people["home_edge"]))
    bases = places.at(graph.index_of(pc.coalesce(people["work_edge"], people["school_edge"])))
    residents = Travellers.of(people.select(REQUIRED_COLUMNS).to_pandas())
    demand = Demand(traffic, places, begin_s, end_s)
    if job.facts["population"]["days_from_diaries"]:
        demand = replace(demand, diaries=Diaries.load(folder))
        residents = replace(residents, donor=np.load(folder / "donors.npy"))
    day = draw_trips(demand, residents, homes, bases, np.random.default_rng(seed))
    person = day["person"].to_numpy()
    columns = {
        "trip_id": pa.array(np.arange(len(day))).cast(pa.string()),
        "person_id": people["person_id"].take(pa.array(person, mask=person < 0)),
        "kind": day["kind"],
        "purpose": day["purpose"],
        "from_edge": graph.ids_of(places.origin_edge[day["origin"].to_numpy()]),
        "to_edge": graph.ids_of(places.destination_edge[day["destination"].to_numpy()]),
        "depart": day["depart"],
    }
    tables.write(job.output, "trips", tables.make("trips", columns))
    return {"by_kind": day["kind"].value_counts().to_dict()}
