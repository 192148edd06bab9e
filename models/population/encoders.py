"""Entity embeddings, learnt by predicting masked attributes (Kwon, Oh, Yoo and Kang, 2023).

The paper names five encoders. Their sizes here are ours.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from models.population.settings import Encoder
from models.population.training import Sample, Trainer, descend, starts_of
from models.population.wgan import layers

SIZE = 16
HEADS = 4
CHOSEN, MASKED = 0.15, 0.9
ROUNDS = 10
BATCH_SIZE = 256
FEWEST_STEPS, MOST_STEPS = 200, 4000
LEARNING_RATE = 5e-3


class _Lstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.read, self.out = nn.LSTM(SIZE, 2 * SIZE, batch_first=True, bidirectional=True), nn.Linear(4 * SIZE, SIZE)

    def forward(self, rows: Tensor) -> Tensor:
        return self.out.forward(self.read(rows)[0])


class _Seq2Seq(nn.Module):
    """The decoder sees the row only through the encoder's last state."""

    def __init__(self, attributes: int) -> None:
        super().__init__()
        self.read, self.write = (nn.LSTM(SIZE, 4 * SIZE, batch_first=True) for _ in range(2))
        self.prompts, self.out = nn.Parameter(torch.randn(attributes, SIZE)), nn.Linear(4 * SIZE, SIZE)

    def forward(self, rows: Tensor) -> Tensor:
        return self.out.forward(self.write(self.prompts.expand_as(rows), self.read(rows)[1])[0])


class _Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attend = nn.MultiheadAttention(SIZE, HEADS, batch_first=True)

    def forward(self, rows: Tensor) -> Tensor:
        return rows + self.attend.forward(rows, rows, rows, need_weights=False)[0]


ENCODERS: dict[Encoder, Callable[[int], nn.Module]] = {
    "dense": lambda n: nn.Sequential(nn.Flatten(), layers(n * SIZE, 128, 2, n * SIZE), nn.Unflatten(1, (n, SIZE))),
    "lstm": lambda n: _Lstm(),
    "seq2seq": _Seq2Seq,
    "attention": lambda n: _Attention(),
    "transformer": lambda n: nn.Sequential(
        *(nn.TransformerEncoderLayer(SIZE, HEADS, 4 * SIZE, dropout=0, batch_first=True) for _ in range(2))
    ),
}
"""From the number of attributes to a network over (rows, attributes, SIZE)."""


class MaskedModel(nn.Module):
    def __init__(self, sizes: list[int], encoder: Encoder) -> None:
        super().__init__()
        self.sizes = sizes
        self.embedding = nn.Embedding(sum(sizes) + len(sizes), SIZE)
        """A row for each category, and then a mask for each attribute."""
        self.encoder, self.heads = ENCODERS[encoder](len(sizes)), nn.ModuleList(nn.Linear(SIZE, it) for it in sizes)

    def predict_masked(self, codes: Tensor) -> tuple[Tensor, Tensor]:
        """The cross-entropy and the accuracy on attributes that are chosen afresh."""
        luck = torch.rand(codes.shape, device=codes.device)
        masks = sum(self.sizes) + torch.arange(len(self.sizes), device=codes.device)
        tokens = torch.where(luck < CHOSEN * MASKED, masks, codes + starts_of(self.sizes).to(codes.device))
        hidden = self.encoder(self.embedding(tokens)).unbind(dim=1)
        logits = [head(it) for head, it in zip(self.heads, hidden, strict=True)]
        losses = [nn.functional.cross_entropy(*it, reduction="none") for it in zip(logits, codes.T, strict=True)]
        right = torch.stack([it.argmax(dim=1) for it in logits], dim=1) == codes
        chosen = luck < CHOSEN
        return torch.stack(losses, dim=1)[chosen].mean(), right[chosen].float().mean()


def pretrain(sample: Sample, trainer: Trainer, encoder: Encoder) -> MaskedModel:
    trainer.start("embeddings")
    model = MaskedModel(sample.sizes, encoder).to(sample.codes.device)
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    steps = min(max(ROUNDS * math.ceil(len(sample.codes) / BATCH_SIZE), FEWEST_STEPS), MOST_STEPS)

    def step(done: int) -> None:
        descend(optimiser, model.predict_masked(sample.batch(BATCH_SIZE))[0], LEARNING_RATE * (1 - done / steps))

    trainer.run("embeddings", steps, step, [model], [optimiser])
    return model


def space_of(model: MaskedModel) -> Tensor:
    """The frozen matrix that takes one-hot rows into the embedded space.

    It is scaled so that two categories of an attribute are as far apart, on average, as their one-hot rows. The
    regularisers' weights then mean the same in both spaces.
    """
    blocks = torch.split(model.embedding.weight.detach()[: sum(model.sizes)], model.sizes)
    gaps = torch.cat([torch.pdist(block) for block in blocks])
    space: Tensor = torch.block_diag(*blocks) * (math.sqrt(2) / gaps.mean() if len(gaps) else 1)
    return space
