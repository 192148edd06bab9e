"""A Wasserstein GAN with gradient penalty over rows of categories (Gulrajani and others, 2017)."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from models.arrays import Floats, Ints

LATENT_SIZE = 32
WIDTH = 96
BATCH_SIZE = 256
CRITIC_STEPS = 3
PENALTY = 10.0
LEARNING_RATE = 4e-3


def _network(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, WIDTH),
        nn.LeakyReLU(0.2),
        nn.Linear(WIDTH, WIDTH),
        nn.LeakyReLU(0.2),
        nn.Linear(WIDTH, outputs),
    )


class Generator(nn.Module):
    """Noise in; one softmax for each attribute out. `sizes` are the attributes' numbers of categories."""

    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        self.sizes = sizes
        self.logits = _network(LATENT_SIZE, sum(sizes))

    def forward(self, count: int) -> Tensor:
        """(count, categories) one-hot rows, drawn from the softmaxes, whose gradient they carry."""
        logits = self.logits(torch.randn(count, LATENT_SIZE))
        noisy = logits - torch.log(-torch.log(torch.rand_like(logits).clamp_min(1e-20)))
        relaxed = torch.cat([part.softmax(dim=1) for part in noisy.split(self.sizes, dim=1)], dim=1)
        one_hot = _one_hot(self._winners(noisy), self.sizes)
        return one_hot + relaxed - relaxed.detach()

    def _winners(self, rows: Tensor) -> Tensor:
        return torch.stack([part.argmax(dim=1) for part in torch.split(rows, self.sizes, dim=1)], dim=1)

    @torch.no_grad()
    def draw(self, count: int) -> Ints:
        """(count, attributes) category numbers, from torch's global random state."""
        return self._winners(self(count)).numpy()


def _one_hot(codes: Tensor, sizes: list[int]) -> Tensor:
    starts = torch.tensor([0, *sizes[:-1]]).cumsum(dim=0)
    return torch.zeros(len(codes), sum(sizes)).scatter_(1, codes + starts, 1.0)


def critic_loss(critic: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
    """Minus the estimated Wasserstein distance, plus the penalty on slopes other than 1 in between."""
    between = torch.lerp(real, fake, torch.rand(len(real), 1)).requires_grad_()
    (slopes,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    penalty = ((slopes.norm(dim=1) - 1) ** 2).mean()
    loss: Tensor = critic(fake).mean() - critic(real).mean() + PENALTY * penalty
    return loss


def train(
    codes: Ints, weights: Floats, sizes: list[int], *, steps: int, seed: int, on_step: Callable[[int], None]
) -> Generator:
    """Fit to weighted survey rows. Returns the running average of the generator, which is steadier."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    cumulative = np.cumsum(weights) / np.sum(weights)
    generator, critic = Generator(sizes), _network(sum(sizes), 1)
    average = AveragedModel(generator, avg_fn=lambda mean, new, _: torch.lerp(mean, new, min(1.0, 10 / steps)))
    generator_optimiser, critic_optimiser = (
        torch.optim.Adam(net.parameters(), LEARNING_RATE, betas=(0.5, 0.9), fused=True) for net in (generator, critic)
    )
    for step in range(steps):
        for optimiser in (generator_optimiser, critic_optimiser):
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
        with torch.no_grad():
            fakes = generator(CRITIC_STEPS * BATCH_SIZE).split(BATCH_SIZE)
        for fake in fakes:
            respondents = np.searchsorted(cumulative[:-1], rng.random(BATCH_SIZE))
            real = _one_hot(torch.from_numpy(codes[respondents]), sizes)
            _descend(critic_optimiser, critic_loss(critic, real, fake))
        _descend(generator_optimiser, -critic(generator(BATCH_SIZE)).mean())
        average.update_parameters(generator)
        on_step(step + 1)
    generator.load_state_dict(average.module.state_dict())
    return generator


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(loss, inputs=optimiser.param_groups[0]["params"])
    optimiser.step()
