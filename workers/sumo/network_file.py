"""Reading a SUMO network into a road graph."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from models.errors import InputError
from models.road_graph import Edges, RoadGraph, Shapes
from workers.sumo import xml_files
from workers.sumo.right_of_way import Connection, Wiring, turns_of
from workers.sumo.xml_files import Element

LAND_USE = ("residents", "jobs", "entry", "exit")
NOT_ROADS = ("internal", "crossing", "walkingarea")


@dataclass
class _Network(Wiring):
    edges: dict[str, tuple[float, ...]] = field(default_factory=dict)
    walking_areas: set[str] = field(default_factory=set)
    crossings: set[str] = field(default_factory=set)
    points: list[tuple[int, float, float]] = field(default_factory=list)
    about: dict[str, Any] = field(default_factory=lambda: {"schematic": None, "projection": None})


def read_network(path: Path) -> tuple[RoadGraph, dict[str, Any]]:
    """The graph; and its `projection` with `offset` and, if it is one of ours, the `schematic` city's name."""
    network = _Network()
    readers = {
        "location": _location,
        "edge": _edge,
        "tlLogic": _signal,
        "junction": _junction,
        "connection": _connection,
    }
    for element in xml_files.elements(path, *readers):
        try:
            readers[str(element.tag)](network, element)
        except (KeyError, ValueError, IndexError) as error:
            place = f"{path.name}, line {element.sourceline}"
            raise InputError(f"{place}: <{element.tag!s}> has a missing or wrong value: {error}") from None
    if not network.edges:
        raise InputError(f"{path.name} has no edges.")
    length_m, speed_ms, car_lanes, lanes, *rest = np.array(list(network.edges.values())).T
    ids = np.array(list(network.edges), dtype=object)
    edges = Edges(ids, length_m, speed_ms, car_lanes.astype(np.int64), lanes.astype(np.int64), *rest)
    edge, x, y = np.array(network.points).T
    return RoadGraph(edges, *turns_of(network, network.edges), Shapes(edge.astype(np.int32), x, y)), network.about


@cache
def _allows_cars(allow: str | None, disallow: str | None) -> bool:
    if allow:
        return not {"passenger", "all"}.isdisjoint(allow.split())
    return {"passenger", "all"}.isdisjoint((disallow or "").split())


def _location(network: _Network, location: Element) -> None:
    if (projection := location.attrib["projParameter"]) not in ("!", "-", "."):
        offset = [float(value) for value in location.attrib["netOffset"].split(",")[:2]]
        network.about |= {"projection": projection, "offset": offset}


def _edge(network: _Network, edge: Element) -> None:
    lanes = list(edge.iterchildren("lane"))
    car_lanes = [lane for lane in lanes if _allows_cars(lane.get("allow"), lane.get("disallow"))]
    speeds_ms = [max(0.1, float(lane.attrib["speed"])) for lane in car_lanes or lanes]
    length_m = max(0.1, float(lanes[0].attrib["length"]))
    for lane, speed_ms in zip(car_lanes, speeds_ms, strict=False):
        network.car_lane_times_s[lane.attrib["id"]] = length_m / speed_ms
    function = edge.get("function")
    if function in NOT_ROADS:
        if function != "internal":
            (network.crossings if function == "crossing" else network.walking_areas).add(edge.attrib["id"])
        return
    middle = (car_lanes or lanes)[len(speeds_ms) // 2]
    shape = [(float(x), float(y)) for x, y, *_ in (point.split(",") for point in middle.attrib["shape"].split())]
    network.points += [(len(network.edges), *point) for point in shape]
    ends = (*shape[0], *shape[-1])
    parameters = {param.get("key"): param.attrib["value"] for param in edge.iterchildren("param")}
    land_use = [float(parameters.get(f"landuse.{key}", 0)) for key in LAND_USE]
    network.about["schematic"] = parameters.get("schematic", network.about["schematic"])
    network.edges[edge.attrib["id"]] = (length_m, max(speeds_ms), len(car_lanes), len(lanes), *ends, *land_use)


def _signal(network: _Network, logic: Element) -> None:
    phases = [(float(it.attrib["duration"]), it.attrib["state"]) for it in logic.iterchildren("phase")]
    network.signals[logic.attrib["id"]] = phases


def _junction(network: _Network, junction: Element) -> None:
    if responses := [request.attrib["response"][::-1] for request in junction.iterchildren("request")]:
        network.junctions.append((junction.attrib["incLanes"].split(), responses))


def _connection(network: _Network, connection: Element) -> None:
    source = connection.attrib["from"]
    # What goes on inside a junction has no place in the right of way.
    if source not in network.edges and source not in network.walking_areas:
        return
    values = dict(connection.items())
    target = values["to"]
    # Nor have links onto a walking area, and off one to anything but a crossing.
    if target in network.walking_areas or (source in network.walking_areas and target not in network.crossings):
        return
    from_lane, via_lane, car_lanes = f"{source}_{values['fromLane']}", values.get("via"), network.car_lane_times_s
    for_cars = (
        source in network.edges
        and car_lanes.keys() >= {from_lane, f"{target}_{values['toLane']}", via_lane or from_lane}
        and _allows_cars(values.get("allow"), values.get("disallow"))
    )
    network.by_lane[from_lane].append(
        Connection(
            (source, target),
            for_cars,
            via_lane,
            turnaround=values.get("dir") in ("t", "T"),
            state=values.get("state", "M"),
            signal=values.get("tl"),
            signal_index=int(values.get("linkIndex", -1)),
        )
    )
