"""Reading the XML that SUMO writes, by Arrow's string kernels: it has one element a line, with values in double quotes.

That is several times as fast as a parser, but is not for users' files, which may be laid out in any way.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models.arrays import Ints

BYTES_AT_ONCE = 8 * 2**20
ESCAPES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}


class Lines:
    def __init__(self, text: bytes) -> None:
        lines = pc.split_pattern(pa.array([text], pa.large_binary()), "\n").flatten().cast(pa.string())
        self._lines, self._has_escapes = pc.ascii_ltrim(lines, " "), b"&" in text

    def of(self, tag: str) -> Ints:
        """The numbers of the lines that open such an element."""
        return np.flatnonzero(pc.starts_with(self._lines, f"<{tag} ").to_numpy(zero_copy_only=False))

    def attributes(self, lines: Ints, names: Sequence[str]) -> dict[str, pa.Array]:
        """For each name, its text in each of these lines, or null."""
        pieces = pc.split_pattern(self._lines.take(lines), '"')
        flat, line = pieces.flatten(), pc.list_parent_indices(pieces).to_numpy()
        # Names and values alternate, and each line ends with a piece that is neither.
        values = np.flatnonzero((np.arange(len(flat)) - line) % 2)
        before = flat.take(values - 1).dictionary_encode()
        spelt = np.array([it.rpartition(" ")[2].removesuffix("=") for it in before.dictionary.to_pylist()], dtype=str)
        columns = {}
        for name in names:
            own, places = values[(spelt == name)[before.indices.to_numpy()]], np.full(len(lines), -1)
            places[line[own]] = own
            columns[name] = self._unescaped(flat.take(pa.array(places, mask=places < 0)))
        return columns

    def _unescaped(self, texts: pa.Array) -> pa.Array:
        for escape, character in ESCAPES.items() if self._has_escapes else ():
            texts = pc.replace_substring(texts, escape, character)
        return texts


def blocks(path: Path, after: str | None = None) -> Iterator[Lines]:
    """The file in parts, each of which ends with the end of an element `after`, or without one of a line."""
    closing = f"</{after}>\n".encode() if after else b"\n"
    with path.open("rb") as file:
        while parts := [it for it in [file.read(BYTES_AT_ONCE) + file.readline()] if it]:
            while not parts[-1].endswith(closing) and (line := file.readline()):
                parts.append(line)
            yield Lines(b"".join(parts))
