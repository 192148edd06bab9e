"""The one reader of users' tables: CSV as people and spreadsheets save it, or Parquet. Every cell is text."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa

from models.errors import InputError, did_you_mean

MAX_BYTES = 500_000_000
MAX_COLUMNS = 1000
HEADER_WITHIN_ROWS = 30
SEPARATORS = ",;\t|"


def read_table(path: Path, required: Sequence[str]) -> pd.DataFrame:
    """Columns are named in lower case with underscores. The index is each row's number in the file."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
    content = path.read_bytes()
    if content.startswith(b"PK\x03\x04"):
        raise InputError(f"{path.name} is a workbook or an archive. Save the table as CSV.")
    try:
        table = _parquet(content) if content.startswith(b"PAR1") else _csv(path.name, content, required)
    except (csv.Error, pa.ArrowException, OSError) as error:
        raise InputError(f"{path.name} cannot be read as a table: {error}") from None
    table.columns = [_column_name(name) for name in table.columns]
    if missing := [name for name in required if name not in table]:
        raise InputError(*(f'{path.name} has no column "{name}".{_instead(name, table)}' for name in missing))
    # A column without a name is a saved index, or lies beyond a trailing separator.
    table = table.loc[:, table.columns != ""]
    if repeated := sorted(set(table.columns[table.columns.duplicated()])):
        raise InputError(f"{path.name} has more than one column called {', '.join(repeated)}.")
    table = table.apply(lambda column: column.str.strip())
    filled: pd.DataFrame = table[(table != "").any(axis=1)]
    return filled


def _instead(name: str, table: pd.DataFrame) -> str:
    near = did_you_mean(name, table.columns)
    return near.replace("Did you mean", "Is it") if near else f" It has: {', '.join(table.columns[:20])}."


def _column_name(text: object) -> str:
    return re.sub(r"[\s-]+", "_", str(text).strip("\ufeff").strip().casefold())


def _parquet(content: bytes) -> pd.DataFrame:
    table = pd.read_parquet(io.BytesIO(content)).astype("str").fillna("")
    return table.set_axis(range(1, len(table) + 1))


def _csv(name: str, content: bytes, required: Sequence[str]) -> pd.DataFrame:
    """The header is the row, and the separator the one, that give the most of the required columns."""
    decoded = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None or not (text := str(decoded)).strip():
        raise InputError(f"{name} is empty or is not text. Save it as CSV in UTF-8.")

    def rows(separator: str) -> enumerate[list[str]]:
        return enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True), 1)

    *_, header_row, separator = min(
        (-len(set(required).intersection(map(_column_name, cells))), -len(cells), number, separator)
        for separator in SEPARATORS
        for number, cells in islice(rows(separator), HEADER_WITHIN_ROWS)
    )
    (_, header), *body = islice(rows(separator), header_row - 1, None)
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{name} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}.")
    for number, cells in body:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{name}, row {number}: {len(cells)} cells under {len(header)} column names.")
    cells_by_row = {number: (cells + [""] * len(header))[: len(header)] for number, cells in body if cells != header}
    return pd.DataFrame(list(cells_by_row.values()), index=list(cells_by_row), columns=header, dtype="str")
