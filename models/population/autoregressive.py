"""A network that gives each attribute's distribution from those before it (NADE; Larochelle and Murray, 2011)."""

import numpy as np
import torch
from torch import Tensor, nn

from models.arrays import Floats, Ints, round_systematically
from models.population.training import Sample, Trainer, descend, starts_of

WIDTH = 192
BATCH_SIZE = 256
LEARNING_RATE = 7e-3
WEIGHT_DECAY = 0.3
DROPOUT = 0.45
EPOCHS = 50
FEWEST_STEPS, MOST_STEPS = 300, 5000
ROWS_AT_ONCE = 8192


class Autoregressive(nn.Module):
    def __init__(self, sizes: list[int]) -> None:
        super().__init__()
        self.sizes = sizes
        self.effects = nn.Parameter(0.1 * torch.randn(sum(sizes), WIDTH))
        self.biases = nn.Parameter(torch.zeros(len(sizes), WIDTH))
        self.heads = nn.ModuleList(nn.Linear(WIDTH, size) for size in sizes)

    def _effects(self, codes: Tensor) -> Tensor:
        return nn.functional.embedding(codes + starts_of(self.sizes).to(codes.device), self.effects)

    def _logits(self, attribute: int, known: Tensor, kept: Tensor | float = 1) -> Tensor:
        logits: Tensor = self.heads[attribute](torch.relu(known + self.biases[attribute]) * kept)
        return logits

    def log_likelihood(self, codes: Tensor, dropout: float = 0) -> Tensor:
        kept = (torch.rand(len(codes), WIDTH, device=codes.device) >= dropout) / (1 - dropout) if dropout else 1
        known, total = torch.zeros(len(codes), WIDTH, device=codes.device), torch.zeros(len(codes), device=codes.device)
        for attribute, effect in enumerate(self._effects(codes).unbind(dim=1)):
            logits = self._logits(attribute, known, kept)
            total = total - nn.functional.cross_entropy(logits, codes[:, attribute], reduction="none")
            known = known + effect
        return total

    @torch.no_grad()
    def draw(self, count: int) -> Tensor:
        """(count, attributes) independent rows, from torch's global random state."""
        known, columns = torch.zeros(count, WIDTH, device=self.effects.device), []
        for attribute, start in enumerate(starts_of(self.sizes).tolist()):
            below = self._logits(attribute, known).softmax(dim=1).cumsum(dim=1)[:, :-1]
            columns.append((below < torch.rand(count, 1, device=known.device)).sum(dim=1))
            known += self.effects[start + columns[-1]]
        return torch.stack(columns, dim=1)

    @torch.no_grad()
    def enumerate(self, least: float, rng: np.random.Generator) -> tuple[Ints, Floats, Floats]:
        """Distinct rows that stand for the whole distribution, with their weights and their probabilities.

        Rows grow attribute by attribute. A branch lighter than `least` is kept at random, with that weight, so there
        are about 1 / `least` rows at most.
        """
        rows, weights, chances = np.zeros((1, 0), np.int16), np.ones(1), np.ones(1)
        for attribute in range(len(self.sizes)):
            grown = []
            for start in range(0, len(rows), ROWS_AT_ONCE):
                part = slice(start, start + ROWS_AT_ONCE)
                prefix = torch.from_numpy(rows[part]).long() + starts_of(self.sizes)[:attribute]
                known = (
                    nn.functional.embedding_bag(prefix, self.effects, mode="sum") if attribute else self.effects[:1] * 0
                )
                next_chances = self._logits(attribute, known).softmax(dim=1).numpy()
                heavy = weights[part, None] * next_chances
                kept = round_systematically(np.minimum(heavy / least, 1), rng)
                row, code = np.nonzero(kept.reshape(heavy.shape))
                longer = np.column_stack((rows[part][row], code.astype(np.int16)))
                grown.append(
                    (longer, np.maximum(heavy[row, code], least), chances[part][row] * next_chances[row, code])
                )
            rows, weights, chances = map(np.concatenate, zip(*grown, strict=True))
        return rows, weights / weights.sum(), chances


def fit(sample: Sample, trainer: Trainer) -> Autoregressive:
    """By maximum likelihood."""
    trainer.start("likelihood")
    network = Autoregressive(sample.sizes).to(sample.codes.device)
    steps = int(np.clip(EPOCHS * len(sample.codes) / BATCH_SIZE, FEWEST_STEPS, MOST_STEPS))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)

    def step(done: int) -> None:
        rate = LEARNING_RATE * min((done + 1) / 20, 1 - done / steps)
        descend(optimiser, -network.log_likelihood(sample.batch(BATCH_SIZE), DROPOUT).mean(), rate)

    trainer.run("likelihood", steps, step, [network], [optimiser])
    return network
