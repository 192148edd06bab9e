"""From a survey to a trained generator, and from that to a city's residents."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from safetensors.torch import load_file, save_file

from models import tables
from models.arrays import Ints
from models.demand.day_plans import Travellers
from models.demand.destinations import Destinations
from models.demand.places import find_places
from models.demand.settings import TrafficSettings
from models.demand.trips import PILOT_PEOPLE, Demand, settle
from models.errors import RunError
from models.population import wgan
from models.population.coding import CodedSurvey, encode, marginals, srmse
from models.population.demonstration import demonstration_survey
from models.population.survey import WEIGHT_COLUMN
from models.road_graph import RoadGraph
from workers.job import Facts, Job
from workers.survey_file import read_survey

MODEL_FORMAT_VERSION = 1
DRAWS_AT_ONCE = 50_000
DEMONSTRATION = (
    "The people are learnt from a generated demonstration survey that meets Statbel's published shares "
    "for Wallonia. It is not survey data."
)


def train(job: Job, *, steps: int, seed: int) -> Facts:
    """Without a `survey` input, this learns the demonstration survey."""
    _be_repeatable(seed)
    if "survey" in job.inputs:
        (path,) = job.inputs["survey"].iterdir()
        respondents = read_survey(path)
    else:
        respondents = demonstration_survey(np.random.default_rng(0)).assign(**{WEIGHT_COLUMN: 1.0})
    respondents.to_parquet(job.output / "survey.parquet")
    survey = _load_survey(job.output)
    generator = wgan.train(
        survey.codes,
        survey.weights,
        survey.sizes,
        steps=steps,
        seed=seed,
        on_step=lambda step: job.report(step / steps, f"step {step:,} of {steps:,}"),
    )
    description = {"format_version": MODEL_FORMAT_VERSION, "model": "wgan", "sizes": survey.sizes}
    save_file(generator.state_dict(), job.output / "generator.safetensors", {"description": json.dumps(description)})
    codes = _draw(generator, survey, DRAWS_AT_ONCE)
    return {
        "respondents": len(respondents),
        "attributes": list(survey.people),
        "marginal_srmse_to_survey": srmse(codes, survey, ways=1),
        "bivariate_srmse_to_survey": srmse(codes, survey, ways=2),
        "notices": [] if "survey" in job.inputs else [DEMONSTRATION],
    }


def populate(job: Job, *, size: int | None, traffic: TrafficSettings, begin_s: int, end_s: int, seed: int) -> Facts:
    _be_repeatable(seed)
    rng = np.random.default_rng(seed)
    survey = _load_survey(job.inputs["model"])
    generator = wgan.Generator(survey.sizes)
    generator.load_state_dict(load_file(job.inputs["model"] / "generator.safetensors"))
    graph = RoadGraph.load(job.inputs["network"])
    demand = Demand(traffic, find_places(graph), begin_s, end_s)
    if size is None:
        pilot = Travellers.of(survey.decode(_draw(generator, survey, PILOT_PEOPLE), rng))
        size = demand.people_needed(pilot, demand.quotas()[0], rng)

    codes = _draw(generator, survey, size)
    people = survey.decode(codes, rng)
    travellers = Travellers.of(people)
    homes, bases = settle(travellers, Destinations(demand.places, rng))
    table = pa.Table.from_pandas(people, preserve_index=False).replace_schema_metadata()
    table = table.add_column(0, "person_id", pa.array(np.arange(size)).cast(pa.string()))
    for column, place, has_one in (
        ("home_edge", homes, np.ones(size, dtype=bool)),
        ("work_edge", bases, travellers.works),
        ("school_edge", bases, travellers.studies),
    ):
        table = table.append_column(column, graph.ids_of(np.where(has_one, demand.places.destination_edge[place], -1)))
    tables.write(job.output, "population", table)
    return {
        "people": size,
        "marginals": marginals(codes, survey),
        "gateways": int(np.count_nonzero(demand.places.gateway)),
        "notices": ["The people and their trips are synthetic."],
    }


def _be_repeatable(seed: int) -> None:
    # The order of sums, and so the result, would otherwise depend on the number of cores.
    torch.set_num_threads(1)
    torch.manual_seed(seed)


def _load_survey(folder: Path) -> CodedSurvey:
    respondents = pd.read_parquet(folder / "survey.parquet")
    return encode(respondents.drop(columns=WEIGHT_COLUMN), respondents[WEIGHT_COLUMN].to_numpy())


def _draw(generator: wgan.Generator, survey: CodedSurvey, count: int) -> Ints:
    """Rows from the generator, less those that the survey rules out."""
    kept: list[Ints] = []
    while sum(map(len, kept)) < count:
        codes = generator.draw(DRAWS_AT_ONCE)
        kept.append(codes[survey.possible(codes)])
        if len(kept[-1]) < DRAWS_AT_ONCE / 100:
            raise RunError("The WGAN draws hardly any possible person. Raise population.training_steps.")
    return np.concatenate(kept)[:count]
