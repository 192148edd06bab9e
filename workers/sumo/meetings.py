"""Whether a simulation can run as windows side by side, and at what times they meet."""

from collections.abc import Sequence

import psutil

from workers.sumo.configuration import Options, is_on
from workers.sumo.settings import Backend

MILESTONE_VEHICLES = 500
LEAST_VEHICLES = 5000
"""In a window. Fewer are not worth a process."""
MOST_WINDOWS = 8
WINDOW_BYTES, EDGE_BYTES = 250e6, 35e3
"""The memory that each window takes, and what an edge of the network adds to that."""
SKIPPING = 0.15
"""What it costs a window to skip an earlier vehicle, as a share of simulating it."""
UNDERSTOOD = {
    *("route-files", "mesosim", "meso-junction-control", "begin", "end", "time-to-impatience", "seed"),
    *("device.rerouting.adaptation-interval", "device.rerouting.adaptation-steps"),
}
"""With any other option, there may be state that SUMO does not save, or outputs that we cannot join."""


def milestones(departures_s: Sequence[float]) -> list[float]:
    return sorted(departures_s)[::MILESTONE_VEHICLES]


def is_divisible(options: Options, backend: Backend, milestones_s: Sequence[float]) -> bool:
    """A demand has `milestones_s` only if all its vehicles just drive along fixed routes."""
    is_plain = backend == "libsumo" and is_on(options, "mesosim") and options.keys() <= UNDERSTOOD
    return is_plain and _most_windows(milestones_s) > 1


def choose(milestones_s: Sequence[float], begin_s: float, interval_s: int, cores: int, edges: int) -> list[float]:
    """The bounds of intervals that come closest to giving each core as much work, as far as memory allows."""
    room = int(psutil.virtual_memory().available // (WINDOW_BYTES + EDGE_BYTES * edges))
    count = min(cores, room, _most_windows(milestones_s))
    shares = ((1 - (1 - SKIPPING) ** number) / (1 - (1 - SKIPPING) ** count) for number in range(1, count))
    ideal_s = (milestones_s[int(share * len(milestones_s))] for share in shares)
    bounds_s = {begin_s + interval_s * round((it - begin_s) / interval_s) for it in ideal_s}
    return sorted(it for it in bounds_s if milestones_s[0] < it < milestones_s[-1])


def _most_windows(milestones_s: Sequence[float]) -> int:
    return min(MOST_WINDOWS, len(milestones_s) * MILESTONE_VEHICLES // LEAST_VEHICLES)
