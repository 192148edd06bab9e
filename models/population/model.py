"""A trained population model: fitting it, drawing people from it, and its file."""

import json
from dataclasses import asdict, dataclass
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import torch
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from models.arrays import Bools, Floats, Ints, round_systematically
from models.errors import InputError, did_you_mean
from models.population import autoregressive, published, wgan
from models.population.autoregressive import ROWS_AT_ONCE, Autoregressive
from models.population.coding import Attribute, decode, encode, row_numbers
from models.population.refinement import SurveyTables, refine
from models.population.settings import Model, ModelSettings
from models.population.spans import matching, span_of
from models.population.training import Sample, Trainer

FORMAT_VERSION = 2
ROWS_PER_PERSON = 4
FEWEST_ROWS, MOST_CELLS = 50_000, 26_000_000
"""Of the distinct rows that stand for a model's distribution, and of those rows times the attributes."""


@dataclass(frozen=True)
class Description:
    format_version: int
    model: Model
    respondents: int
    attributes: list[Attribute]
    impossible: list[dict[int, list[int]]]
    """Each rule's categories, by attribute."""
    tables: SurveyTables

    @property
    def sizes(self) -> list[int]:
        return [it.size for it in self.attributes]


class Resampling(nn.Module):
    """The baseline. It holds the survey's own rows."""

    codes: Tensor
    weights: Tensor

    def __init__(self, codes: Tensor, weights: Tensor) -> None:
        super().__init__()
        self.register_buffer("codes", codes)
        self.register_buffer("weights", weights)

    def draw(self, count: int) -> Tensor:
        return Sample(self.codes, self.weights, []).batch(count)


Network = Autoregressive | published.Generator | Resampling


@dataclass(frozen=True)
class PopulationModel:
    description: Description
    network: Network

    @classmethod
    def fit(
        cls, people: pd.DataFrame, weights: Floats, settings: ModelSettings, trainer: Trainer, device: str = "cpu"
    ) -> Self:
        attributes, codes, impossible = coded(people, weights, settings)
        sizes = [it.size for it in attributes]
        sample = Sample(
            torch.tensor(codes, device=device), torch.tensor(weights / weights.mean(), device=device), sizes
        )
        network: Network
        if settings.model == "wgan":
            network = wgan.fit(sample, trainer, settings.training_steps or wgan.STEPS)
        elif settings.model == "autoregressive":
            network = autoregressive.fit(sample, trainer)
        elif settings.model == "published":
            network = published.fit(sample, trainer, settings)
        else:
            network = Resampling(sample.codes, sample.weights)
        tables = SurveyTables.of(codes, weights, sizes)
        return cls(
            Description(FORMAT_VERSION, settings.model, len(people), attributes, impossible, tables), network.cpu()
        )

    def draw_codes(self, size: int, rng: np.random.Generator, *, refined: bool = True) -> Ints:
        """(size, attributes), in random order. Unrefined, they are independent draws."""
        torch.manual_seed(int(rng.integers(2**31)))
        if not refined:
            return self._independent(size)
        about = self.description
        count = int(np.clip(ROWS_PER_PERSON * size, FEWEST_ROWS, MOST_CELLS // len(about.sizes)))
        chances: Floats | None = None
        if isinstance(self.network, Autoregressive):
            rows, weights, chances = self.network.enumerate(1 / count, rng)
        else:
            drawn = self._independent(count)
            _, first, times = np.unique(row_numbers(drawn), return_index=True, return_counts=True)
            rows, weights = drawn[first], times / count
        possible = self._possible(rows) & about.tables.allow(rows, about.sizes)
        _require_some(float(weights @ possible))
        rows, chances = rows[possible], None if chances is None else chances[possible]
        expected = refine(rows, weights[possible], chances, about.sizes, about.tables, size)
        return np.take(rows, rng.permutation(np.repeat(np.arange(len(rows)), round_systematically(expected, rng))), 0)

    def sample(self, size: int, rng: np.random.Generator, *, refined: bool = True) -> pd.DataFrame:
        return decode(self.description.attributes, self.draw_codes(size, rng, refined=refined), rng)

    def _independent(self, size: int) -> Ints:
        kept, count = [], 0
        while count < size:
            rows = self.network.draw(ROWS_AT_ONCE).numpy().astype(np.int16)
            kept.append(rows[self._possible(rows)])
            _require_some(len(kept[-1]) / ROWS_AT_ONCE)
            count += len(kept[-1])
        return np.concatenate(kept)[:size]

    def _possible(self, rows: Ints) -> Bools:
        possible = np.ones(len(rows), dtype=bool)
        for rule in self.description.impossible:
            possible &= ~np.all([np.isin(rows[:, column], codes) for column, codes in rule.items()], axis=0)
        return possible

    def save(self, path: Path) -> None:
        tensors = {name: it.contiguous() for name, it in self.network.state_dict().items()}
        save_file(tensors, path, {"description": json.dumps(asdict(self.description), allow_nan=False)})

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safe_open(path, "pt") as file:
                written = json.loads((file.metadata() or {})["description"])
            if (version := written["format_version"]) != FORMAT_VERSION:
                raise InputError(f"{path.name} is a model of format {version}; this release reads {FORMAT_VERSION}.")
            about, tensors = TypeAdapter(Description).validate_python(written), load_file(path)
            network: Network
            if about.model == "resampling":
                network = Resampling(**tensors)
            else:
                network = (published.Generator if about.model == "published" else Autoregressive)(about.sizes)
                network.load_state_dict(tensors)
        except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{path.name} is damaged, or is not a model from `population fit`: {error}") from None
        return cls(about, network)


def coded(
    people: pd.DataFrame, weights: Floats, settings: ModelSettings
) -> tuple[list[Attribute], Ints, list[dict[int, list[int]]]]:
    """The attributes, the people's codes, and the impossible combinations as codes. No band straddles a rule."""
    edges: dict[str, set[float]] = {}
    for setting, names in (("bins", [*settings.bins]), *(("impossible", [*rule]) for rule in settings.impossible)):
        for name in names:
            if name not in people:
                advice = did_you_mean(name, people.columns)
                raise InputError(f'population.{setting}: the survey has no column "{name}".{advice}')
    for rule in settings.impossible:
        for name, words in rule.items():
            edges.setdefault(name, set()).update(end for word in words for end in span_of(word) or ())
    attributes, codes = encode(people, weights, settings.bins, edges)

    def categories_of(column: int, words: list[str]) -> list[int]:
        found = np.any([matching(attributes[column].series, word, "population.impossible") for word in words], axis=0)
        return sorted(set(compress(attributes[column].category, found)))

    column_of = {it.name: column for column, it in enumerate(attributes)}
    rules = [
        {column_of[name]: categories_of(column_of[name], it) for name, it in rule.items()}
        for rule in settings.impossible
    ]
    return attributes, codes, [rule for rule in rules if rule]


def _require_some(share: float) -> None:
    if share < 0.01:
        raise InputError(
            "The model draws hardly any possible person. Check population.impossible, or raise training_steps."
        )
