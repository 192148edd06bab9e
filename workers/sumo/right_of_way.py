"""From a SUMO network's connections, signals and junctions to the turns that a car can make, and who gives way."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields

import numpy as np

from models.road_graph import CYCLE_SLOTS, Conflicts, Turns

Phases = list[tuple[float, str]]


@dataclass(slots=True)
class Connection:
    """From one lane to another."""

    edges: tuple[str, str]
    for_cars: bool
    via_lane: str | None
    turnaround: bool
    state: str
    signal: str | None
    signal_index: int


@dataclass
class Wiring:
    car_lane_times_s: dict[str, float] = field(default_factory=dict)
    signals: dict[str, Phases] = field(default_factory=dict)
    junctions: list[tuple[list[str], list[str]]] = field(default_factory=list)
    """Each junction's incoming lanes, and for each link across it the bits of those it gives way to."""
    by_lane: dict[str, list[Connection]] = field(default_factory=lambda: defaultdict(list))


def turns_of(wiring: Wiring, edge_ids: Iterable[str]) -> tuple[Turns, Conflicts]:
    position = {edge_id: index for index, edge_id in enumerate(edge_ids)}
    by_turn: dict[tuple[str, str], list[Connection]] = defaultdict(list)
    for connections in wiring.by_lane.values():
        for connection in connections:
            if connection.for_cars:
                by_turn[connection.edges].append(connection)
    order = sorted(by_turn, key=lambda pair: position[pair[0]])
    rows = []
    for source, target in order:
        first = by_turn[source, target][0]
        lights = _lights(wiring, first)
        cycle_s = sum(duration_s for duration_s, _ in lights)
        if cycle_s:
            shares = [sum(s for s, light in lights if light in kind) / cycle_s for kind in ("GO", "gos")]
        else:
            shares = [1.0, 0.0] if first.state in "MOZ" else [0.0, 1.0]
        crossing_s = wiring.car_lane_times_s.get(first.via_lane or "", 0.0)
        signals = (cycle_s, *shares, _green_slots(lights))
        lanes = len(by_turn[source, target])
        rows.append((position[source], position[target], lanes, crossing_s, first.turnaround, *signals))
    columns = np.array(rows).reshape(-1, len(fields(Turns))).T
    types = (np.int32, np.int32, np.int32, float, bool, float, float, float, np.int64)
    turns = Turns(*(column.astype(kind) for column, kind in zip(columns, types, strict=True)))
    return turns, _conflicts(wiring, {pair: index for index, pair in enumerate(order)})


def _lights(wiring: Wiring, connection: Connection) -> Phases:
    """Each phase's duration and this link's light in it. Empty without signals."""
    index = connection.signal_index
    phases = wiring.signals.get(connection.signal or "", [])
    return [(duration_s, state[index]) for duration_s, state in phases if 0 <= index < len(state)]


def _green_slots(lights: Phases) -> int:
    cycle_s = sum(duration_s for duration_s, _ in lights)
    if not cycle_s:
        return (1 << CYCLE_SLOTS) - 1
    slots, start, elapsed_s = 0, 0, 0.0
    for duration_s, light in lights:
        elapsed_s += duration_s
        stop = round(CYCLE_SLOTS * elapsed_s / cycle_s)
        slots |= ((1 << stop) - (1 << start)) * (light in "GOgos")
        start = stop
    return slots


def _conflicts(wiring: Wiring, turn_index: dict[tuple[str, str], int]) -> Conflicts:
    pairs = set()
    for lanes, responses in wiring.junctions:
        links = [connection for lane in lanes for connection in wiring.by_lane.get(lane, [])]
        for link, response in zip(links, responses, strict=False):
            if link.for_cars and "1" in response:
                pairs |= {
                    (turn_index[link.edges], turn_index[foe.edges])
                    for foe, bit in zip(links, response, strict=False)
                    if bit == "1" and foe.for_cars and _go_together(wiring, link, foe)
                }
    return Conflicts(*np.array(sorted(pairs), dtype=np.int32).reshape(-1, 2).T.copy())


def _go_together(wiring: Wiring, link: Connection, foe: Connection) -> bool:
    """At signals, the right of way also lists foes that matter only when the lights are off."""
    if link.signal is None:
        return True
    phases = list(zip(_lights(wiring, link), _lights(wiring, foe), strict=False))
    return not phases or any(own in "gos" and other in "GgOo" for (_, own), (_, other) in phases)
