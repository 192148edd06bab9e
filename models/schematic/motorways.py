"""Motorways: a carriageway each way, diamond interchanges with roads, and direct ramps between them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from shapely import LineString, Point

from models.arrays import Floats
from models.errors import InputError
from models.schematic.layout import KMH, Layout, Link, crossings, point_at, points_between

RAMP_REACH_M = 330.0
TERMINAL_OFFSET_M = 120.0
HALF_MEDIAN_M = 8.0


@dataclass(frozen=True)
class Interchange:
    """Where `motorway` crosses `other`. At a road, `terminals` are the two points where ramps meet it."""

    motorway: str
    other: str
    xy: Floats
    terminals: tuple[Floats, ...]


def find_interchanges(layout: Layout) -> list[Interchange]:
    city = layout.city
    pairs = {(name, other) for name, motorway in city.motorways.items() for other in motorway.interchanges}
    pairs |= {(other, name) for name, other in pairs if other in city.motorways}
    found = []
    for name, other in sorted(pairs):
        line = layout.curve((city.motorways.get(other) or city.roads[other]).course)
        meetings = crossings(line, layout.curve(city.motorways[name].course))
        if not meetings or name == other:
            raise InputError(f'motorway "{name}" has an interchange with "{other}" but never crosses it.')
        offsets = () if other in city.motorways else (-TERMINAL_OFFSET_M, TERMINAL_OFFSET_M)
        found += [
            Interchange(name, other, point_at(line, at_m), tuple(point_at(line, at_m + o) for o in offsets))
            for at_m in meetings
        ]
    return found


def add_motorways(layout: Layout, interchanges: list[Interchange]) -> None:
    """Draw the motorways. The main roads must be there already, with a node at each ramp terminal."""
    road_nodes = np.array([node.xy for node in layout.nodes])
    between_motorways: list[tuple[Interchange, int, int]] = []
    for name, motorway in layout.city.motorways.items():
        own = [interchange for interchange in interchanges if interchange.motorway == name]
        for course in (motorway.course, motorway.course[::-1]):
            line = LineString(shapely.get_coordinates(layout.curve(course).offset_curve(-HALF_MEDIAN_M)))
            first, last, gores = _add_carriageway(layout, name, line, own, is_ring=course[0] == course[-1])
            layout.mark_gateway(first, course[0])
            layout.mark_gateway(last, course[-1])
            for interchange, diverge, merge in gores:
                if not interchange.terminals:
                    between_motorways.append((interchange, diverge, merge))
                    continue
                heading = layout.nodes[merge].xy - layout.nodes[diverge].xy
                to_the_right = np.array([heading[1], -heading[0]])
                xy = max(interchange.terminals, key=lambda point: float(point @ to_the_right))
                terminal = int(np.argmin(np.linalg.norm(road_nodes - xy, axis=1)))
                _add_ramp(layout, name, diverge, terminal, lanes=2)
                _add_ramp(layout, name, terminal, merge)
    for leaving, diverge, _ in between_motorways:
        for joining, _, merge in between_motorways:
            if joining.motorway == leaving.other and np.allclose(joining.xy, leaving.xy, atol=1):
                _add_ramp(layout, leaving.motorway, diverge, merge)


def _add_carriageway(
    layout: Layout, name: str, line: LineString, interchanges: list[Interchange], *, is_ring: bool
) -> tuple[int, int, list[tuple[Interchange, int, int]]]:
    """Returns its first and last node, and each interchange with the nodes where ramps leave and join."""
    interchanges = sorted(interchanges, key=lambda interchange: line.project(Point(interchange.xy)))
    centres_m = [line.project(Point(interchange.xy)) for interchange in interchanges]
    cuts_m = [0.0, *(at_m + side * RAMP_REACH_M for at_m in centres_m for side in (-1, 1)), line.length]
    if min(np.diff(cuts_m)) < 50:
        raise InputError(
            f'motorway "{name}": keep interchanges {2 * RAMP_REACH_M + 50:.0f} m apart '
            f"and {RAMP_REACH_M + 50:.0f} m from its ends."
        )
    nodes = [layout.add_node(point_at(line, at_m)) for at_m in cuts_m[:-1]]
    nodes.append(nodes[0] if is_ring else layout.add_node(point_at(line, line.length)))
    for index, ((start_m, start), (end_m, end)) in enumerate(pairwise(zip(cuts_m, nodes, strict=True))):
        # Two lanes pass through an interchange, so that the on-ramp becomes the third and need not yield.
        lanes = 2 if index % 2 else 3
        stretch = layout.between(start, end, points_between(line, start_m, end_m))
        layout.links.append(Link(start, end, stretch, "motorway", name, lanes, 120 * KMH, two_way=False))
    return nodes[0], nodes[-1], list(zip(interchanges, nodes[1:-1:2], nodes[2:-1:2], strict=True))


def _add_ramp(layout: Layout, name: str, start: int, end: int, *, lanes: int = 1) -> None:
    line = layout.between(start, end, np.empty((0, 2)))
    layout.links.append(Link(start, end, line, "ramp", name, lanes, 70 * KMH, two_way=False))
