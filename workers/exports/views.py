"""What the report draws, as compressed JSON that goes into the page unchanged."""

import gzip
import json
from pathlib import Path

import numpy as np

from models.arrays import Floats, Ints

VIEWS = ("roads", "traffic", "sensors")


def view_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.json.gz"


def write_view(folder: Path, name: str, content: object) -> None:
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    view_file(folder, name).write_bytes(gzip.compress(text.encode(), 6, mtime=0))


def listed(values: Floats | Ints, decimals: int = 0) -> object:
    """Nested lists of rounded numbers, with null for NaN."""
    rounded = np.nan_to_num(values).round(decimals)
    numbers = (rounded if decimals else rounded.astype(np.int64)).astype(object)
    numbers[np.isnan(values)] = None
    return numbers.tolist()
