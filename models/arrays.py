"""Array types, and the few operations on them that numpy lacks."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Texts = NDArray[np.object_]


@dataclass(frozen=True)
class SavedArrays:
    """A dataclass of arrays, kept in a folder as one file that is named after its class."""

    def save(self, folder: Path) -> None:
        np.savez(self._file(folder), **{field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(cls._file(folder)) as arrays:
            return cls(**arrays)

    @classmethod
    def _file(cls, folder: Path) -> Path:
        return folder / f"{cls.__name__.lower()}.npz"


def offsets_of(sizes: Ints) -> Ints:
    """Where each of several runs starts when they are laid end to end, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(sizes, dtype=np.int64)))


def ranges(starts: Ints, stops: Ints) -> Ints:
    """`arange(start, stop)` for each pair, joined."""
    sizes = stops - starts
    offsets = offsets_of(sizes)
    joined: Ints = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes)
    return joined


def draw_per_row(weights: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    """For each entry of `rows`, a column drawn in proportion to that row of `weights`."""
    cumulative = np.cumsum(weights, axis=1, dtype=np.float64)
    # Shifting row i into [i, i + 1] lets one search serve all rows.
    ladder = cumulative / cumulative[:, -1:] + np.arange(len(weights))[:, None]
    found = np.searchsorted(ladder.ravel(), rows + rng.random(len(rows)), side="right")
    columns: Ints = np.minimum(found - rows * weights.shape[1], weights.shape[1] - 1)
    return columns


def round_systematically(expected: Floats, rng: np.random.Generator) -> Ints:
    """Each is rounded up or down at random, and so is the sum of any run of neighbours."""
    return np.asarray(np.diff(np.floor(np.cumsum(expected).round(6) + rng.random()), prepend=0), np.int64)
