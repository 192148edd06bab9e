"""The main roads: cut where they meet, with a corner for local streets every block or so."""

from itertools import pairwise

import numpy as np
import shapely
from shapely import Geometry, LineString, Point

from models.arrays import Floats
from models.schematic.layout import KMH, Layout, Link, crossings, point_at, points_between

SAME_JUNCTION_M = 45.0
CORNER_SPACING_M = 185.0


def add_roads(layout: Layout, *, ramp_ends: list[Floats], built_up: Geometry, barriers: Geometry) -> list[int]:
    """Draw the main roads, with a junction at each of `ramp_ends`. Returns the corners open to streets."""
    lines = {name: layout.curve(road.course) for name, road in layout.city.roads.items()}
    junctions = _add_junctions(layout, list(lines.values()), ramp_ends)
    corners: list[int] = []
    for name, line in lines.items():
        road = layout.city.roads[name]
        stops = _stops(layout, line, junctions)
        layout.mark_gateway(stops[0][1], road.course[0])
        layout.mark_gateway(stops[-1][1], road.course[-1])
        for (start_m, _), (end_m, _) in list(pairwise(stops)):
            pieces = max(1, round((end_m - start_m) / CORNER_SPACING_M))
            for distance_m in np.linspace(start_m, end_m, pieces + 1)[1:-1]:
                xy = point_at(line, distance_m)
                if shapely.contains(built_up, Point(xy)) and not shapely.dwithin(barriers, Point(xy), SAME_JUNCTION_M):
                    corners.append(layout.add_node(xy))
                    stops.append((distance_m, corners[-1]))
        for (start_m, start), (end_m, end) in pairwise(sorted(stops)):
            if start != end:
                stretch = layout.between(start, end, points_between(line, start_m, end_m))
                in_town = stretch.intersection(built_up).length > stretch.length / 2
                kind = "primary" if road.lanes > 1 else "secondary"
                layout.links.append(Link(start, end, stretch, kind, name, road.lanes, (50 if in_town else 70) * KMH))
    return corners


def _add_junctions(layout: Layout, lines: list[LineString], ramp_ends: list[Floats]) -> list[int]:
    """A node wherever main roads end or meet. Points close together become one junction."""
    points = [point_at(line, end_m) for line in lines for end_m in (0, line.length)]
    for index, line in enumerate(lines):
        points += [point_at(line, at_m) for other in lines[:index] for at_m in crossings(line, other)]
    junctions: list[int] = []
    for xy in points + ramp_ends:
        if all(np.linalg.norm(xy - layout.nodes[node].xy) > SAME_JUNCTION_M for node in junctions):
            junctions.append(layout.add_node(xy))
    return junctions


def _stops(layout: Layout, line: LineString, junctions: list[int]) -> list[tuple[float, int]]:
    """The junctions on a road, in order, each with its distance along it."""
    points = shapely.points([layout.nodes[node].xy for node in junctions])
    on_road = np.flatnonzero(shapely.distance(line, points) <= SAME_JUNCTION_M)
    stops = sorted((line.project(Point(layout.nodes[junctions[i]].xy)), junctions[i]) for i in on_road)
    if line.is_closed:
        stops.append((line.length, stops[0][1]))
    return stops
