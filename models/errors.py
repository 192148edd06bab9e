"""The failures that a user can act on. Anything else is a bug."""

from collections.abc import Iterable
from difflib import get_close_matches

PROBLEMS_SHOWN = 10


class InputError(Exception):
    """A scenario or one of its files is wrong. Each argument is one problem."""

    def __str__(self) -> str:
        return "\n".join(self.args)


class RunError(Exception):
    """Valid input could not be run: an engine failed, hung or is not installed whole."""


class CrashError(RunError):
    """A process died or hung, or the disk was full. Another attempt may succeed."""

    attempts = 3


class KilledError(CrashError):
    """A process was ended from outside, which says less against its input than a crash does."""

    attempts = 6


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence with the nearest valid spelling and a space before it, or nothing if none is near."""
    spellings = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), spellings, n=1)
    return f' Did you mean "{spellings[nearest[0]]}"?' if nearest else ""
