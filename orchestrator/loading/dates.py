"""The run's date in a scenario: ${date}, ${date-1} for the day before, ${date:%Y%m%d} in another form."""

import re
from datetime import date, timedelta

REFERENCE = re.compile(r"\$\{date(?: *([+-]) *(\d{1,4}))?(?::([^}\n]{1,40}))?\}")


def fill_in(text: str, day: date) -> str:
    def spelt(found: re.Match[str]) -> str:
        days = int(found[1] + found[2]) if found[1] else 0
        return (day + timedelta(days)).strftime(found[3] or "%Y-%m-%d")

    return REFERENCE.sub(spelt, text)
