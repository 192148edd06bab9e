"""How often Python looks for cycles of objects."""

import gc


def collect_less_often() -> None:
    """After every 700 allocations, as by default, that takes a fifth of the time to read a large file."""
    gc.set_threshold(200_000)
