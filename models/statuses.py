"""How something that ran has ended, for several of them together."""

from collections.abc import Iterable


def worst(states: Iterable[str]) -> str:
    """`healthy`, `unhealthy` or, if any ended in another way, `failed`."""
    found = set(states)
    return "failed" if found - {"healthy", "unhealthy"} else "unhealthy" if "unhealthy" in found else "healthy"
