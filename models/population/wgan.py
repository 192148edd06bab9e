"""A Wasserstein GAN with gradient penalty (Gulrajani and others, 2017), started from a likelihood fit."""

import torch
from torch import Tensor, nn

from models.population import autoregressive
from models.population.autoregressive import BATCH_SIZE, Autoregressive
from models.population.training import Sample, Trainer, descend, one_hot

STEPS = 600
CRITIC_WIDTH = 128
CRITIC_STEPS = 3
PENALTY = 10.0
CRITIC_RATE, GENERATOR_RATE = 2e-3, 3e-4
ANCHOR = 1.0
"""The weight of the likelihood, which keeps the generator from giving up rare people to please the critic."""


def layers(inputs: int, width: int, hidden: int, outputs: int) -> nn.Sequential:
    sizes = [inputs, *[width] * hidden]
    parts = (part for size in sizes[:-1] for part in (nn.Linear(size, width), nn.LeakyReLU(0.2)))
    return nn.Sequential(*parts, nn.Linear(width, outputs))


def critic_loss(critic: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
    """Minus the estimated Wasserstein distance, plus the penalty on slopes other than 1 in between."""
    between = torch.lerp(real, fake, torch.rand(len(real), 1, device=real.device)).requires_grad_()
    (slopes,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    penalty = ((slopes.norm(dim=1) - 1) ** 2).mean()
    loss: Tensor = critic(fake).mean() - critic(real).mean() + PENALTY * penalty
    return loss


def generator_loss(generator: Autoregressive, critic: nn.Module, fake: Tensor) -> Tensor:
    """Its gradient is that of minus the critic's mean score. Rows are discrete, so it goes through their likelihood."""
    with torch.no_grad():
        scores = critic(one_hot(fake, generator.sizes))[:, 0]
    loss: Tensor = -((scores - scores.mean()) * generator.log_likelihood(fake)).mean()
    return loss


def fit(sample: Sample, trainer: Trainer, steps: int) -> Autoregressive:
    generator = autoregressive.fit(sample, trainer)
    trainer.start("critic")
    critic = layers(sum(sample.sizes), CRITIC_WIDTH, 2, 1).to(sample.codes.device)
    optimisers = [torch.optim.Adam(it.parameters(), betas=(0.5, 0.9), fused=True) for it in (generator, critic)]

    def step(done: int) -> None:
        *for_critic, fake = torch.split(generator.draw((CRITIC_STEPS + 1) * BATCH_SIZE), BATCH_SIZE)
        for rows in for_critic:
            real = one_hot(sample.batch(BATCH_SIZE), sample.sizes)
            descend(optimisers[1], critic_loss(critic, real, one_hot(rows, sample.sizes)), CRITIC_RATE)
        anchor = -generator.log_likelihood(sample.batch(BATCH_SIZE)).mean()
        loss = generator_loss(generator, critic, fake) + ANCHOR * anchor
        descend(optimisers[0], loss, GENERATOR_RATE * (1 - done / steps))

    trainer.run("critic", steps, step, [generator, critic], optimisers)
    return generator
