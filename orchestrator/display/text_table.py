"""Tables for a terminal or a log."""

Table = list[list[str]]
"""The first row is the head, and the first column names the rows."""


def as_text(rows: Table) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip() for name, *cells in rows)
    return list(lines) if len(rows) > 1 else []
