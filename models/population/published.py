"""The WGAN-GP of Kim and Bansal (2023), with its two regularisers in one-hot or embedded space (Kwon and others)."""

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_linear_bn_eval

from models.population import encoders
from models.population.settings import ModelSettings
from models.population.training import Sample, Trainer, descend, one_hot
from models.population.wgan import CRITIC_STEPS, critic_loss, layers

STEPS = 6000
LATENT_SIZE, WIDTH, HIDDEN_LAYERS = 128, 256, 3
BATCH_SIZE = 256
LEARNING_RATE = 2e-4
NEAREST_WEIGHT, AVERAGE_WEIGHT = 0.5, -0.005
MOST_NEIGHBOURS = 32_768
"""Of a sample with more distinct rows, each step searches so many at random."""


class Generator(nn.Module):
    """Noise in; one softmax for each attribute out."""

    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        self.sizes, self.logits = sizes, layers(LATENT_SIZE, WIDTH, HIDDEN_LAYERS, sum(sizes))

    def forward(self, count: int) -> Tensor:
        logits = self.logits(torch.randn(count, LATENT_SIZE, device=next(self.parameters()).device))
        return torch.cat([part.softmax(dim=1) for part in logits.split(self.sizes, dim=1)], dim=1)

    def normalise(self) -> None:
        """Without batch normalisation the softmaxes saturate early in training, and most kinds of people are lost."""
        for place in range(0, 2 * HIDDEN_LAYERS, 2):
            self.logits[place] = nn.Sequential(self.logits[place], nn.BatchNorm1d(WIDTH))

    def fold(self) -> None:
        """Back to plain layers, which hold the normalisation as training left it."""
        for place in range(0, 2 * HIDDEN_LAYERS, 2):
            self.logits[place] = fuse_linear_bn_eval(*self.logits[place].eval().children())  # type: ignore[type-var, arg-type]

    @torch.no_grad()
    def draw(self, count: int) -> Tensor:
        """(count, attributes) codes, sampled from the softmaxes."""
        return torch.cat([torch.multinomial(part, 1) for part in self(count).split(self.sizes, dim=1)], dim=1)


class Regularisers:
    """Near the closest sample row, against impossible people; far from the sample at large, for those it missed."""

    def __init__(self, sample: Sample, space: Tensor) -> None:
        self._sample, self._space = sample, space
        distinct = torch.unique(sample.codes, dim=0)
        self._gram = space @ space.T
        self._all = self._neighbours(distinct) if len(distinct) <= MOST_NEIGHBOURS else None

    def _neighbours(self, codes: Tensor) -> tuple[Tensor, Tensor]:
        rows = one_hot(codes, self._sample.sizes)
        return rows, (rows @ self._gram * rows).sum(dim=1)

    def __call__(self, fake: Tensor) -> Tensor:
        with torch.no_grad():
            rows, norms = self._all or self._neighbours(self._sample.batch(MOST_NEIGHBOURS))
            # The search runs in one-hot width, however wide the embedded space is.
            closest = rows[torch.addmm(norms, fake @ self._gram, rows.T, alpha=-2).min(dim=1).indices]
        nearest = (((fake - closest) @ self._space).square().sum(dim=1) + 1e-8).sqrt()
        real = one_hot(self._sample.batch(BATCH_SIZE), self._sample.sizes)
        average = torch.cdist(fake @ self._space, real @ self._space)
        return NEAREST_WEIGHT * nearest.mean() + AVERAGE_WEIGHT * average.mean()


def fit(sample: Sample, trainer: Trainer, settings: ModelSettings) -> Generator:
    device, regularisers = sample.codes.device, None
    if settings.space == "discrete":
        regularisers = Regularisers(sample, torch.eye(sum(sample.sizes), device=device))
    elif settings.space != "none":
        regularisers = Regularisers(sample, encoders.space_of(encoders.pretrain(sample, trainer, settings.space)))
    trainer.start("critic")
    networks = generator, critic = Generator(sample.sizes), layers(sum(sample.sizes), WIDTH, HIDDEN_LAYERS, 1)
    generator.normalise()
    optimisers = [
        torch.optim.Adam(it.to(device).parameters(), LEARNING_RATE, (0.5, 0.9), fused=True) for it in networks
    ]

    def step(done: int) -> None:
        with torch.no_grad():
            fakes = generator(CRITIC_STEPS * BATCH_SIZE).split(BATCH_SIZE)
        for fake in fakes:
            descend(optimisers[1], critic_loss(critic, one_hot(sample.batch(BATCH_SIZE), sample.sizes), fake))
        fake = generator(BATCH_SIZE)
        descend(optimisers[0], -critic(fake).mean() + (regularisers(fake) if regularisers else 0))

    precision = torch.get_float32_matmul_precision()
    # Products in bfloat16 take half the time on processors that have it, and their error is far below a batch's noise.
    torch.set_float32_matmul_precision("medium")
    try:
        trainer.run("critic", settings.training_steps or STEPS, step, networks, optimisers)
    finally:
        torch.set_float32_matmul_precision(precision)
    generator.fold()
    return generator
