"""The nodes and links of a city while it is being drawn, in metres on a local plane."""

from dataclasses import dataclass, field

import numpy as np
import shapely
from scipy.interpolate import Akima1DInterpolator
from shapely import LineString

from models.arrays import Floats
from models.schematic.description import CityDescription, Course
from models.settings import METRES_PER_DEGREE

KMH = 1 / 3.6


@dataclass
class Node:
    xy: Floats
    signalled: bool = False
    gateway_weight: float = 0.0


@dataclass
class Link:
    """A stretch of road from node to node. `kind` is motorway, ramp, primary, secondary or street."""

    start: int
    end: int
    line: LineString
    kind: str
    name: str
    lanes: int
    speed_ms: float
    two_way: bool = True
    residents: float = 0.0
    jobs: float = 0.0


@dataclass
class Layout:
    city: CityDescription
    nodes: list[Node] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._origin = np.mean([district.at for district in self.city.districts.values()], axis=0)
        self._scale = METRES_PER_DEGREE * np.array([np.cos(np.radians(self._origin[1])), 1.0])

    def to_metres(self, lon_lat: object) -> Floats:
        xy: Floats = (np.asarray(lon_lat) - self._origin) * self._scale
        return xy

    def to_lon_lat(self, xy: Floats) -> Floats:
        lon_lat: Floats = xy / self._scale + self._origin
        return lon_lat

    def curve(self, course: Course) -> LineString:
        """A smooth line that passes exactly through each point of the course."""
        points = self.to_metres(self.city.locate(course))
        steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
        points = points[np.concatenate(([True], steps > 0))]
        along = np.concatenate(([0], np.cumsum(steps[steps > 0])))
        samples = np.union1d(along, np.arange(0, along[-1], 20.0))
        # The last point is put back, since rounding would leave a ring open.
        return LineString([*Akima1DInterpolator(along, points, method="makima")(samples[:-1]), points[-1]])

    def add_node(self, xy: Floats) -> int:
        self.nodes.append(Node(xy))
        return len(self.nodes) - 1

    def between(self, start: int, end: int, via: Floats) -> LineString:
        """A line from one node to another through the points `via`, without needless vertices."""
        line = LineString([self.nodes[start].xy, *via, self.nodes[end].xy])
        return LineString(shapely.get_coordinates(line.simplify(1.0)))

    def mark_gateway(self, node: int, place: object) -> None:
        if isinstance(place, str):
            self.nodes[node].gateway_weight = self.city.gateways.get(place, 0.0)


def point_at(line: LineString, distance_m: float) -> Floats:
    xy: Floats = shapely.get_coordinates(line.interpolate(np.clip(distance_m, 0, line.length)))[0]
    return xy


def points_between(line: LineString, start_m: float, end_m: float) -> Floats:
    """Points along the line, some 30 m apart, without the two ends."""
    distances = np.linspace(start_m, end_m, max(2, round((end_m - start_m) / 30)))[1:-1]
    return shapely.get_coordinates(shapely.line_interpolate_point(line, distances))


def crossings(line: LineString, other: LineString) -> list[float]:
    """The distances along `line` at which it meets `other`."""
    points = shapely.points(shapely.get_coordinates(line.intersection(other)))
    return sorted(np.atleast_1d(shapely.line_locate_point(line, points)).tolist())
