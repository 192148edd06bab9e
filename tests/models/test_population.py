from itertools import product
from typing import get_args

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from models.arrays import round_systematically
from models.errors import InputError
from models.population import encoders, published, scores, training, wgan
from models.population.autoregressive import Autoregressive
from models.population.coding import decode, encode, row_numbers
from models.population.model import PopulationModel
from models.population.settings import Encoder, ModelSettings
from models.population.spans import matching, span_of
from models.population.training import Sample, Trainer


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def fitted(people, weights=None, trainer=None, **settings):
    weights = np.ones(len(people)) if weights is None else weights
    return PopulationModel.fit(people, weights, ModelSettings(**settings), trainer or Trainer(0))


@pytest.fixture(scope="module")
def hidden():
    """60,000 people whose ten attributes each follow the two before, and a sample of 5%."""
    rng, columns = np.random.default_rng(0), [np.zeros(60_000, int)] * 2
    for _ in range(10):
        below = rng.dirichlet([0.5] * 4, (4, 4)).cumsum(axis=2)[columns[-1], columns[-2], :3]
        columns.append((below < rng.random((60_000, 1))).sum(axis=1))
    people = pd.DataFrame(dict(zip("abcdefghij", columns[2:], strict=True)))
    return people, people[:3000]


def test_the_demonstration_survey_meets_the_published_figures(survey):
    households = 1 / survey["household_size"]
    assert (survey["sex"] == "female").mean() == pytest.approx(0.510, abs=0.001)
    assert (survey["age"] < 18).mean() == pytest.approx(0.199, abs=0.001)
    assert (survey["age"] >= 65).mean() == pytest.approx(0.202, abs=0.001)
    assert len(survey) / households.sum() == pytest.approx(2.23, abs=0.005)
    assert households[survey["cars"] == 0].sum() / households.sum() == pytest.approx(0.25, abs=0.001)


def test_decoded_people_have_the_codes_that_they_came_from(survey):
    income = pd.Series(np.random.default_rng(0).lognormal(size=len(survey))).mask(survey["age"] < 18)
    attributes, codes = encode(survey.assign(income=income), np.ones(len(survey)), {"cars": [1]})
    decoded = decode(attributes, codes, np.random.default_rng(1))
    assert (np.column_stack([it.encode(decoded[it.name]) for it in attributes]) == codes).all()
    assert (decoded["age"] != survey["age"]).any() and (decoded["income"].isna() == income.isna()).all()
    assert (decoded["cars"] == 0).equals(survey["cars"] == 0) and attributes[4].size == 2


@given(st.lists(st.lists(st.sampled_from([0, 499]), min_size=12, max_size=12), min_size=1, max_size=30))
def test_rows_have_one_number_exactly_if_they_are_equal(rows):
    numbers = row_numbers(np.array(rows))
    assert all((a == b) == (m == n) for (a, m), (b, n) in product(zip(rows, numbers, strict=True), repeat=2))


@given(st.lists(st.floats(0, 5), min_size=1, max_size=50), st.integers(0, 99))
def test_systematic_rounding_stays_within_one_of_every_running_sum(expected, seed):
    whole = round_systematically(np.array(expected), np.random.default_rng(seed))
    assert (whole >= 0).all() and (np.abs(np.cumsum(whole) - np.cumsum(expected)) < 1.00001).all()


def test_ranges_mean_what_a_census_means_by_them():
    texts = ["25-34 years", "[35,40)", "Under 5 years old", "85 or years older", "3+", "retired"]
    assert list(map(span_of, texts)) == [(25, 35), (35, 40), (-np.inf, 5), (85, np.inf), (3, np.inf), None]
    bands = pd.Series(["under 5", "5-14", "15-19", None], name="age")
    assert matching(bands, "0-14", "here").tolist() == [True, True, False, False]
    with pytest.raises(InputError, match='only a part of the age "15-19"'):
        matching(bands, "0-17", "here")


def test_scores_of_a_case_worked_by_hand():
    made, reference, survey = (np.array(it)[:, None] for it in ([0, 0, 1, 3], [0, 1, 2, 2], [0]))
    assert scores.score(made, reference, None, survey) == pytest.approx(
        {
            "precision": 3 / 4,
            "recall": 2 / 4,
            "f1": 0.6,
            "structural_zeros": 1 / 4,
            "sampling_zeros": 1 / 4,
            "copies": 2 / 4,
            "recall_of_missed": 1 / 3,
            "marginal_srmse": ((0.25**2 + 0 + 0.5**2 + 0.25**2) / 4) ** 0.5 / 0.25,
            "bivariate_srmse": None,
        }
    )


def test_the_gradient_penalty_is_that_of_the_critics_slope():
    critic = torch.nn.Linear(2, 1, bias=False)
    critic.weight.data = torch.tensor([[3.0, 4.0]])
    real, fake = torch.tensor([[1.0, 0.0]]), torch.tensor([[0.0, 1.0]])
    assert wgan.critic_loss(critic, real, fake).item() == pytest.approx(4 - 3 + 10 * (5 - 1) ** 2)


def test_the_generator_learns_from_its_critic_alone():
    torch.manual_seed(0)
    generator, critic = Autoregressive([2, 2]), torch.nn.Linear(4, 1, bias=False)
    critic.weight.data = torch.tensor([[0.0, 1, 1, 0]])
    optimiser = torch.optim.Adam(generator.parameters(), 0.01)
    for _ in range(200):
        training.descend(optimiser, wgan.generator_loss(generator, critic, generator.draw(256)))
    assert generator.draw(1000).float().mean(dim=0).tolist() == pytest.approx([1, 0], abs=0.1)


def test_draws_and_enumeration_follow_the_likelihood():
    torch.manual_seed(0)
    network, every = Autoregressive([3, 1, 4]), torch.tensor(list(product(range(3), range(1), range(4))))
    network.effects.data *= 15
    chances = network.log_likelihood(every).exp().detach().numpy()
    rows, weights, found = network.enumerate(1e-9, np.random.default_rng(0))
    assert rows.tolist() == every.tolist() and weights == pytest.approx(chances, rel=1e-4) == found
    assert np.bincount(network.draw(40_000) @ torch.tensor([4, 0, 1])) / 40_000 == pytest.approx(chances, abs=0.01)


def test_the_regularisers_are_the_distances_of_a_brute_force_search():
    torch.manual_seed(0)
    codes, space = torch.tensor([[0, 1], [1, 2], [1, 2], [1, 0]]), torch.randn(5, 7)
    fake = published.Generator([2, 3])(64) ** 3 * 10
    distances = torch.cdist(fake @ space, training.one_hot(codes, [2, 3]) @ space)
    expected = 0.5 * distances.min(dim=1).values.mean() - 0.005 * distances.mean()
    found = published.Regularisers(Sample(codes, torch.ones(4), [2, 3]), space)(fake)
    assert found.item() == pytest.approx(expected.item(), abs=2e-3)


@pytest.mark.parametrize("encoder", get_args(Encoder))
def test_each_encoder_learns_to_fill_in_a_masked_attribute(encoder):
    codes = torch.arange(4).repeat(3, 1).T
    model = encoders.pretrain(Sample(codes, torch.ones(4), [4] * 3), Trainer(0), encoder)
    assert model.predict_masked(codes.repeat(500, 1))[1] > 0.95
    assert encoders.space_of(model).shape == (12, 3 * encoders.SIZE)


def test_the_wgan_finds_people_that_its_sample_missed_and_refinement_loses_none_of_that(hidden):
    people, sample = hidden
    models = fitted(sample, training_steps=50), fitted(sample, model="resampling")
    refined, plain, resampled = (
        scores.score(
            model.sample(len(people), np.random.default_rng(1), refined=refine).to_numpy(),
            people.to_numpy(),
            None,
            sample.to_numpy(),
        )
        for model, refine in ((models[0], True), (models[0], False), (models[1], False))
    )
    assert refined["f1"] > plain["f1"] + 0.02 and refined["f1"] > resampled["f1"] + 0.05
    assert refined["recall_of_missed"] >= plain["recall_of_missed"] > 0.3 and resampled["copies"] == 1
    assert refined["bivariate_srmse"] < 1.3 * resampled["bivariate_srmse"]


@pytest.mark.parametrize("model", ["wgan", "published", "resampling"])
def test_a_saved_model_draws_the_same_people_and_follows_weights_and_rules(survey, tmp_path, model):
    rules = [{"age": "0-20", "licence": "yes"}, {"employment": ["retired", "unemployed"], "cars": "3+"}]
    weights = np.where(survey["sex"] == "male", 3.0, 1)
    trained = fitted(survey, weights, model=model, training_steps=30, space="dense", impossible=rules)
    trained.save(tmp_path / "model")
    for refined in (False, True):
        people = PopulationModel.load(tmp_path / "model").sample(20_001, np.random.default_rng(0), refined=refined)
        assert people.equals(trained.sample(20_001, np.random.default_rng(0), refined=refined))
        assert people.query("age <= 20 and licence or cars >= 3 and employment in ['retired', 'unemployed']").empty
    assert len(people) == 20_001 and people.query("employment == 'retired' and age < 18").empty
    assert (people["sex"] == "male").mean() == pytest.approx(
        np.average(survey["sex"] == "male", weights=weights), abs=0.01
    )


def test_training_that_is_interrupted_resumes_and_ends_the_same(survey, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_EVERY_S", 0.2)
    reports = []

    def interrupt(share, detail):
        if detail.startswith("critic") and share > 0.8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fitted(survey[:300], trainer=Trainer(0, tmp_path, interrupt), training_steps=100)
    resumed = fitted(survey[:300], trainer=Trainer(0, tmp_path, lambda *it: reports.append(it)), training_steps=100)
    assert 0 < len(reports) < 100
    torch.testing.assert_close(
        resumed.network.state_dict(), fitted(survey[:300], training_steps=100).network.state_dict(), rtol=0, atol=0
    )
