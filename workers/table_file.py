"""The one reader of users' tables: CSV as people save it, Excel or Parquet. Every cell is text."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from models.errors import InputError, did_you_mean
from models.settings import column_name
from workers.file_tree import require_size
from workers.text import decoded

MAX_BYTES = 500_000_000
MAX_COLUMNS = 20_000
HEADER_WITHIN_ROWS = 30
ROWS_AT_ONCE = 2000
SEPARATORS = ",;\t|"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

Reading = Callable[[], Iterator[list[str]]]
"""One way to see a file as rows."""


def read_table(path: Path, expected: Sequence[str]) -> pd.DataFrame:
    """The header is the row with the most `expected` names. The index is each row's number in the file.

    Columns are named in lower case with underscores; `attrs["headers"]` has what the file calls them.
    """
    require_size(path, MAX_BYTES)
    content = path.read_bytes()
    try:
        if content.startswith(b"PAR1"):
            table = _parquet(content)
        else:
            readings = _sheets(content) if content.startswith(WORKBOOKS) else _separations(path.name, content)
            table = _under_header(path.name, readings, expected)
    except (csv.Error, pa.ArrowException, CalamineError, OSError) as error:
        raise InputError(f"{path.name} cannot be read as a table: {error}") from None
    headers = {column_name(name): name for name in _tidy(pd.Series(table.columns, dtype="str"))}
    table.columns = [column_name(name) for name in table.columns]
    # A column without a name is a saved index, or lies beyond a trailing separator.
    table = table.loc[:, table.columns != ""]
    if repeated := sorted(set(table.columns[table.columns.duplicated()])):
        raise InputError(f"{path.name} has more than one column called {', '.join(repeated)}.")
    table = table.apply(_tidy)
    filled: pd.DataFrame = table[(table != "").any(axis=1)]
    filled.attrs["headers"] = headers
    return filled


def require_columns(path: Path, table: pd.DataFrame, names: Sequence[str]) -> None:
    if missing := [name for name in dict.fromkeys(names) if name not in table]:
        raise InputError(*(f'{path.name} has no column "{name}".{_instead(name, table)}' for name in missing))


def _instead(name: str, table: pd.DataFrame) -> str:
    near = did_you_mean(name, table.columns)
    return near.replace("Did you mean", "Is it") if near else f" It has: {', '.join(table.columns[:20])}."


def _tidy(texts: pd.Series) -> pd.Series:
    """Texts that look the same are the same, whatever their kind of accents and spaces."""
    if not texts.str.isascii().all():
        texts = texts.str.normalize("NFC").str.replace("\u00a0", " ")
    return texts.str.strip()


def _parquet(content: bytes) -> pd.DataFrame:
    table = pd.read_parquet(io.BytesIO(content)).astype("str").fillna("")
    return table.set_axis(range(1, len(table) + 1))


def _sheets(content: bytes) -> list[Reading]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))

    def text(cell: object) -> str:
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    def rows(sheet: str) -> Iterator[list[str]]:
        return (
            [text(cell) for cell in row]
            for row in workbook.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False)
        )

    return [partial(rows, sheet) for sheet in workbook.sheet_names]


def _separations(name: str, content: bytes) -> list[Reading]:
    if not (text := decoded(content) or "").strip():
        raise InputError(f"{name} is empty or is not text. Save it as CSV in UTF-8.")
    content = text.encode()

    def rows(separator: str) -> Iterator[list[str]]:
        lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)

    return [partial(rows, separator) for separator in SEPARATORS]


def _under_header(name: str, readings: list[Reading], expected: Sequence[str]) -> pd.DataFrame:
    """The table in the sheet, or with the separator, that shows the best header."""
    # A saved index has no name, so the first cell says nothing about which row is the header.
    headers = [
        (-len(set(expected).intersection(map(column_name, cells))), -sum(map(bool, cells[1:])), number, reading)
        for reading, rows in enumerate(readings)
        for number, cells in enumerate(islice(rows(), HEADER_WITHIN_ROWS), 1)
        if any(cells)
    ]
    if not headers:
        raise InputError(f"{name} is empty.")
    *_, header_row, reading = min(headers)
    rows = islice(enumerate(readings[reading](), 1), header_row - 1, None)
    _, header = next(rows)
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{name} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}.")
    return _table(name, header, rows)


def _table(name: str, header: list[str], rows: Iterator[tuple[int, list[str]]]) -> pd.DataFrame:
    """Short rows are filled up, and repetitions of the header left out."""
    width, numbers, parts = len(header), list[int](), []
    while chunk := dict(islice(rows, ROWS_AT_ONCE)):
        for number, cells in [it for it in chunk.items() if len(it[1]) != width or it[1] == header]:
            if any(cell.strip() for cell in cells[width:]):
                raise InputError(f"{name}, row {number}: {len(cells)} cells under {width} column names.")
            if cells == header:
                del chunk[number]
            else:
                chunk[number] = (cells + [""] * width)[:width]
        numbers += chunk
        parts.append(pa.array(list(chain.from_iterable(chunk.values())), pa.large_string()))
    flat = pd.array(pa.chunked_array(parts, pa.large_string()).combine_chunks(), "str")
    return pd.DataFrame({column: flat[column::width] for column in range(width)}, numbers).set_axis(header, axis=1)
