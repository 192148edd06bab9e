"""Users' files as text, and text that stays so in a spreadsheet."""

import re

import charset_normalizer

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""In order of preference. Text that is valid UTF-8 is hardly ever anything else, however odd it looks."""
FORMULA = re.compile(r"[=@]|[+-].*[A-Za-z(]")


def decoded(content: bytes) -> str | None:
    readings = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=0.8)
    return next((str(it) for name in ENCODINGS for it in readings if name in it.could_be_from_charset), None)


def for_spreadsheet(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text
