"""From a survey to a trained population model."""

import numpy as np
import torch

from models.population.demonstration import demonstration_survey
from models.population.model import PopulationModel
from models.population.settings import ModelSettings, SurveyLayout
from models.population.training import Trainer
from workers.job import Facts, Job
from workers.people.survey_file import read_survey

MODEL = "model.safetensors"
DEMONSTRATION = (
    "The people are learnt from a generated demonstration survey that meets Statbel's published shares "
    "for Wallonia. It is not survey data."
)


def train(job: Job, *, layout: SurveyLayout, settings: ModelSettings, seed: int) -> Facts:
    """Without a `survey` input, this learns the demonstration survey."""
    # The order of sums, and so the result, would otherwise depend on the number of cores.
    torch.set_num_threads(1)
    if "survey" in job.inputs:
        survey = read_survey(job.file("survey"), layout)
        people, weights = survey.people, survey.weights
    else:
        people = demonstration_survey(np.random.default_rng(0))
        weights = np.ones(len(people))
    PopulationModel.fit(people, weights, settings, Trainer(seed, job.checkpoints, job.report)).save(job.output / MODEL)
    return {"notices": [] if "survey" in job.inputs else [DEMONSTRATION]}
