"""A city's residents, with their homes, workplaces and schools."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import torch

from models import tables
from models.arrays import Ints
from models.demand.day_plans import Travellers
from models.demand.destinations import Destinations
from models.demand.places import Places, find_places
from models.demand.settings import TrafficSettings
from models.demand.trips import PILOT_PEOPLE, Demand, settle
from models.demand.zones import Zones, draw_streets
from models.errors import InputError, did_you_mean
from models.population import controls, scores
from models.population.model import PopulationModel
from models.population.roles import with_roles
from models.population.settings import DiaryLayout, Roles, SurveyLayout, TotalsLayout, ZoneProperties
from models.road_graph import RoadGraph
from workers.job import Facts, Job
from workers.people.diaries_file import read_diaries
from workers.people.survey_file import OUR_COLUMNS, read_survey
from workers.people.totals_file import read_totals
from workers.people.zones_file import read_zones


def populate(
    job: Job,
    *,
    size: int | None,
    refine: bool,
    roles: Roles,
    survey_layout: SurveyLayout,
    totals_layout: TotalsLayout,
    zone_properties: ZoneProperties,
    diary_layout: DiaryLayout,
    traffic: TrafficSettings,
    begin_s: int,
    end_s: int,
    seed: int,
) -> Facts:
    """Besides the `model`, it may be given `totals`, `zones`, and `diaries` with their `survey`."""
    torch.set_num_threads(1)
    rng, graph = np.random.default_rng(seed), RoadGraph.load(job.inputs["network"])
    model, notices = PopulationModel.load(job.file("model")), ["The people and their trips are synthetic."]
    if taken := [it.name for it in model.description.attributes if it.name in OUR_COLUMNS]:
        raise InputError(f'population.saved_model has learnt a column "{taken[0]}"; the results use that name.')
    zones = read_zones(job.file("zones"), zone_properties, job.facts["network"]) if "zones" in job.inputs else None
    places, streets = find_places(graph, zones)
    places.save(job.output)
    demand = Demand(traffic, places, begin_s, end_s)
    if "diaries" in job.inputs:
        survey = read_survey(job.file("survey"), survey_layout, roles)
        diaries, left_out = read_diaries(job.file("diaries"), diary_layout, survey, roles)
        notices += left_out
        diaries.save(job.output)
        demand = replace(demand, diaries=diaries)
    totals = read_totals(job.file("totals"), totals_layout) if "totals" in job.inputs else None
    if (off_map := streets.sum(axis=1) == 0).any():
        notices.append(f"{off_map.sum():,} of the {len(off_map):,} zones are off the map, and are left out.")
    zone_of_cell = None
    if totals and totals.zone is not None:
        zone_of_cell = _zones_of(totals, zones)
        totals = replace(totals, people=totals.people * (streets.sum(axis=1) > 0)[zone_of_cell])

    if totals:
        size = totals.size(size)
    elif size is None:
        pilot = with_roles(model.sample(PILOT_PEOPLE, rng, refined=refine), roles, rng)
        size = demand.people_needed(demand.travellers(pilot, rng), demand.quotas()[0], rng)
    drawn = model.sample(controls.pool_size(size) if totals else size, rng, refined=refine)
    people, homes = with_roles(drawn, roles, rng), None
    if totals:
        chosen, cell, unmet = controls.choose(people, totals, size, rng)
        drawn, people = (it.take(chosen).reset_index(drop=True) for it in (drawn, people))
        notices += unmet
        if zone_of_cell is not None and zones is not None:
            homes = places.at(draw_streets(streets, zone_of_cell[cell], rng))
            people["home_zone"] = zones.id[zone_of_cell[cell]]

    travellers = demand.travellers(people, rng)
    homes, bases = settle(demand, travellers, Destinations(places, rng), homes)
    tables.write(job.output, "population", _table(people, travellers, homes, bases, places, graph))
    if travellers.donor is not None:
        np.save(job.output / "donors.npy", travellers.donor)
    about = model.description
    return {
        "model": about.model,
        "respondents": about.respondents,
        "attributes": [it.name for it in about.attributes],
        "people": size,
        "gateways": int(np.count_nonzero(places.gateway)),
        "days_from_diaries": travellers.donor is not None,
        **scores.against_survey(about.attributes, about.tables, drawn),
        "notices": notices,
    }


def _zones_of(totals: controls.Totals, zones: Zones | None) -> Ints:
    if zones is None:
        raise InputError(f'{totals.file_name} has a column "zone", so it needs population.zones.file.')
    assert totals.zone is not None
    found = pd.Index(zones.id).get_indexer(pd.Index(totals.zone))
    if len(unknown := totals.zone[found < 0]):
        advice = did_you_mean(unknown.iloc[0], zones.id)
        raise InputError(f'{totals.file_name}: zone "{unknown.iloc[0]}" is not in population.zones.file.{advice}')
    return found


def _table(
    people: pd.DataFrame, travellers: Travellers, homes: Ints, bases: Ints, places: Places, graph: RoadGraph
) -> pa.Table:
    table = pa.Table.from_pandas(people, preserve_index=False).replace_schema_metadata()
    table = table.add_column(0, "person_id", pa.array(np.arange(len(people))).cast(pa.string()))
    for column, place, has_one in (
        ("home_edge", homes, np.ones(len(people), dtype=bool)),
        ("work_edge", bases, travellers.works),
        ("school_edge", bases, travellers.studies),
    ):
        table = table.append_column(column, graph.ids_of(np.where(has_one, places.destination_edge[place], -1)))
    return table
