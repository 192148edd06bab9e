"""Writing vehicles with their routes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lxml import etree

from models.road_graph import RoadGraph
from models.routing.assignment import Routes
from workers.sumo import meetings, xml_files
from workers.sumo.xml_files import Element

ROUTES = "routes.rou.xml.gz"


def route_texts(graph: RoadGraph, routes: Routes) -> Iterator[str]:
    """Each trip's `edges` attribute, which is empty if it has no route."""
    for start, stop in zip(routes.offsets[:-1].tolist(), routes.offsets[1:].tolist(), strict=True):
        yield " ".join(graph.edges.id[routes.edges[start:stop]].tolist())


def write_vehicles(folder: Path, vehicles: Iterator[tuple[str, float, str]], notices: Sequence[str]) -> dict[str, Any]:
    """From each vehicle's id, departure and route. Those without a route are left out.

    Returns what a simulation needs to know of its demand.
    """
    departures_s = []
    with xml_files.writing(folder / ROUTES, "routes", notices) as write:
        for vehicle_id, depart_s, edges in vehicles:
            if edges:
                attributes = {"id": vehicle_id, "depart": f"{depart_s:.0f}", "departLane": "best"}
                vehicle = etree.Element("vehicle", attributes, departSpeed="max")
                etree.SubElement(vehicle, "route", edges=edges)
                write(vehicle)
                departures_s.append(depart_s)
    return {
        "options": {"route-files": ROUTES},
        "vehicles": len(departures_s),
        "last_departure_s": max(departures_s, default=0.0),
        "milestones_s": meetings.milestones(departures_s),
    }


def with_route(trip: Element, edges: str) -> Element:
    """The vehicle that makes this trip along `edges`. A flow stays as it is, for SUMO to route as it goes."""
    if trip.tag == "flow":
        return trip
    trip.tag = "vehicle"
    del trip.attrib["from"], trip.attrib["to"]
    trip.insert(0, etree.Element("route", edges=edges))
    return trip
