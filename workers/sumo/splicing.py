"""Joining the outputs of a simulation's windows into those of the whole."""

import math
import mmap
import re
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

from workers.sumo.file_names import EDGE_DATA, TRIP_INFO, VEHICLE_ROUTES
from workers.sumo.xml_files import is_closed

ORDERED_BY = {
    EDGE_DATA: ("interval", ["begin"]),
    VEHICLE_ROUTES: ("vehicle", ["arrival"]),
    # Its `arrival` is -1 for a vehicle that teleports past its last edge.
    TRIP_INFO: ("tripinfo", ["depart", "duration"]),
}
"""Each file's elements, and what adds up to the time by which SUMO writes them. Those without one come last."""


def splice(folders: Sequence[Path], meetings_s: Sequence[float], target: Path) -> None:
    """Each folder gives the time between its meetings, and loses its files. The target gets all of them, or none."""
    for name, order in ORDERED_BY.items():
        with (folders[0] / name).open("r+b") as whole:
            for folder, begin_s, end_s in zip(folders, [None, *meetings_s], [*meetings_s, None], strict=True):
                if not is_closed(folder / name):
                    raise OSError(f"SUMO could not write all of {name}")
                with (folder / name).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
                    stop = len(text) if end_s is None else _position(text, *order, end_s)
                    if begin_s is None:
                        whole.seek(whole.truncate(stop))
                    else:
                        with memoryview(text)[_position(text, *order, begin_s) : stop] as part:
                            whole.write(part)
                        (folder / name).unlink()
    for name in ORDERED_BY:
        (folders[0] / name).replace(target / name)


def _position(text: mmap.mmap, tag: str, attributes: Sequence[str], time_s: float) -> int:
    """The start of the line with the first element at or after that time, or else with the root's end."""
    opening, end = f"\n    <{tag} ".encode(), text.rfind(b"\n</")
    times = re.compile(rf' (?:{"|".join(attributes)})="([\d.]+)"'.encode())

    def next_line(at: int) -> int:
        return found if (found := text.find(opening, at)) >= 0 else end

    def time_after(at: int) -> float:
        line = next_line(at)
        found = times.findall(text[line : text.find(b">", line)])
        return sum(map(float, found)) if found else math.inf

    return next_line(bisect_left(range(end), time_s, key=time_after)) + 1
