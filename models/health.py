"""Whether a simulation can be trusted: SUMO exits with 0 even from a city that has locked up."""

from collections.abc import Mapping

from models.settings import Settings, Share

TROUBLES = ("teleported", "unroutable", "never_inserted", "stuck")
STUCK_AFTER_S = 300
"""A vehicle is stuck if, at the end, it has been on its edge this much longer than an empty edge takes."""


class HealthSettings(Settings):
    max_share: Share = 0.01
    """The largest share of planned vehicles that may be in trouble, of all kinds together."""
    teleported: Share | None = None
    """A limit for teleported vehicles alone, which then no longer count towards `max_share`."""
    unroutable: Share | None = None
    """The same for those without a route."""
    never_inserted: Share | None = None
    """The same for those that never got in."""
    stuck: Share | None = None
    """The same for those that are stuck at the end."""


def diagnose(planned: int, vehicles: Mapping[str, int], limits: HealthSettings) -> list[str]:
    """Why a simulation is unhealthy, given its number of vehicles in each kind of trouble. Empty if it is not."""
    if planned == 0:
        return ["no vehicle departs in the simulated time"]
    groups: dict[str, list[str]] = {}
    for trouble in TROUBLES:
        if vehicles[trouble]:
            groups.setdefault("max_share" if getattr(limits, trouble) is None else trouble, []).append(trouble)
    reasons = []
    for setting, troubles in groups.items():
        share, limit = sum(vehicles[trouble] for trouble in troubles) / planned, getattr(limits, setting)
        if min(share, 1) > limit:
            counts = ", ".join(f"{vehicles[trouble]:,} {trouble.replace('_', ' ')}" for trouble in troubles)
            reasons.append(f"{counts}: {share:.2%} of {planned:,} vehicles, over health.{setting} ({limit:.2%})")
    return reasons
