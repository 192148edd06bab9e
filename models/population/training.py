"""The one training loop: seeded step by step, so that a run that resumes ends as an unbroken one would."""

import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim import Optimizer

CHECKPOINT_EVERY_S = 10.0


@dataclass(frozen=True)
class Sample:
    """The survey's (rows, attributes) codes and weights, on the device that trains."""

    codes: Tensor
    weights: Tensor
    sizes: list[int]

    def batch(self, count: int) -> Tensor:
        """Rows drawn by their weight."""
        return self.codes[torch.multinomial(self.weights, count, replacement=True)]


@dataclass(frozen=True)
class Trainer:
    seed: int
    checkpoints: Path | None = None
    """A folder that holds this very training's checkpoints and no other's."""
    report: Callable[[float, str], None] = lambda share, detail: None

    def start(self, phase: str) -> None:
        """Call this before making a phase's networks."""
        torch.manual_seed(zlib.crc32(f"{self.seed} {phase}".encode()))

    def run(
        self,
        phase: str,
        steps: int,
        step: Callable[[int], None],
        networks: Sequence[nn.Module],
        optimisers: Sequence[Optimizer],
    ) -> None:
        """Call `step` with each number. All that it changes must be in these objects."""
        path, state = self.checkpoints and self.checkpoints / f"{phase}.safetensors", nn.ModuleList(networks)
        done, saved_at = _restore(path, state, optimisers) if path and path.exists() else 0, time.monotonic()
        while done < steps:
            self.start(f"{phase} {done}")
            step(done)
            done += 1
            self.report(done / steps, f"{phase}, step {done:,} of {steps:,}")
            if path and (done == steps or time.monotonic() - saved_at > CHECKPOINT_EVERY_S):
                _save(path, done, state, optimisers)
                saved_at = time.monotonic()


def descend(optimiser: Optimizer, loss: Tensor, rate: float | None = None) -> None:
    if rate is not None:
        optimiser.param_groups[0]["lr"] = rate
    optimiser.zero_grad()
    torch.autograd.backward(loss, inputs=optimiser.param_groups[0]["params"])
    optimiser.step()


def starts_of(sizes: Sequence[int]) -> Tensor:
    """Where each attribute begins in a one-hot row."""
    return torch.tensor([0, *sizes[:-1]]).cumsum(dim=0)


def one_hot(codes: Tensor, sizes: Sequence[int]) -> Tensor:
    rows = torch.zeros(len(codes), sum(sizes), device=codes.device)
    return rows.scatter_(1, codes + starts_of(sizes).to(codes.device), 1.0)


def _save(path: Path, done: int, state: nn.Module, optimisers: Sequence[Optimizer]) -> None:
    tensors = {"done": torch.tensor(done)} | {f"network {name}": it for name, it in state.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for parameter, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser {number} {parameter} {name}": it for name, it in moments.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    save_file({name: it.detach().cpu().clone() for name, it in tensors.items()}, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def _restore(path: Path, state: nn.Module, optimisers: Sequence[Optimizer]) -> int:
    tensors = {tuple(name.split(" ")): it for name, it in load_file(path).items()}
    state.load_state_dict({name[1]: it for name, it in tensors.items() if name[0] == "network"})
    for number, optimiser in enumerate(optimisers):
        moments: dict[int, dict[str, Tensor]] = {}
        for name, tensor in tensors.items():
            if name[:2] == ("optimiser", str(number)):
                moments.setdefault(int(name[2]), {})[name[3]] = tensor
        optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return int(tensors["done",])
