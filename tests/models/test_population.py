import numpy as np
import pandas as pd
import pytest
import torch

from models.population import wgan
from models.population.coding import encode, srmse


def test_the_demonstration_survey_meets_the_published_figures(survey):
    households = 1 / survey["household_size"]
    assert (survey["sex"] == "female").mean() == pytest.approx(0.510, abs=0.001)
    assert (survey["age"] < 18).mean() == pytest.approx(0.199, abs=0.001)
    assert (survey["age"] >= 65).mean() == pytest.approx(0.202, abs=0.001)
    assert len(survey) / households.sum() == pytest.approx(2.23, abs=0.005)
    assert households[survey["cars"] == 0].sum() / households.sum() == pytest.approx(0.25, abs=0.001)


def test_decoded_people_have_the_codes_that_they_came_from(survey):
    coded = encode(survey, np.ones(len(survey)))
    decoded = coded.decode(coded.codes, np.random.default_rng(1))
    assert (encode(decoded, coded.weights).codes == coded.codes).all()
    assert (decoded["age"] != survey["age"]).any()


def test_the_survey_rules_out_a_retired_child_but_none_of_its_own_people(survey):
    coded = encode(survey, np.ones(len(survey)))
    assert coded.possible(coded.codes).all()
    child = coded.codes[survey["age"].eq(8).idxmax()].copy()
    child[2] = coded.codes[survey["employment"].eq("retired").idxmax(), 2]
    assert not coded.possible(child[None])[0]


def test_srmse_of_a_case_worked_by_hand():
    coded = encode(pd.DataFrame({"a": ["x", "y"]}), np.ones(2))
    # The shares 0.75 and 0.25 are each 0.25 from the survey's 0.5.
    assert srmse(np.array([[0], [0], [0], [1]]), coded, ways=1) == pytest.approx(0.5)


def test_the_gradient_penalty_is_that_of_the_critics_slope():
    critic = torch.nn.Linear(2, 1, bias=False)
    critic.weight.data = torch.tensor([[3.0, 4.0]])
    real, fake = torch.tensor([[1.0, 0.0]]), torch.tensor([[0.0, 1.0]])
    assert wgan.critic_loss(critic, real, fake).item() == pytest.approx(4 - 3 + 10 * (5 - 1) ** 2)


def test_the_wgan_learns_dependencies_that_hold_for_people_it_never_saw(survey):
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    coded = encode(survey, np.ones(len(survey)))
    seen = rng.random(len(survey)) < 0.6
    generator = wgan.train(coded.codes, seen.astype(float), coded.sizes, steps=1000, seed=0, on_step=lambda _: None)
    unseen = encode(survey, (~seen).astype(float))
    independent = rng.permuted(np.tile(coded.codes[seen], (10, 1)), axis=0)
    assert srmse(generator.draw(20_000), unseen, ways=2) < 0.45 * srmse(independent, unseen, ways=2)


def test_the_wgan_follows_survey_weights():
    generator = wgan.train(np.array([[0], [1]]), np.array([9.0, 1.0]), [2], steps=800, seed=0, on_step=lambda _: None)
    assert generator.draw(10_000).mean() == pytest.approx(0.1, abs=0.04)
