"""What-if changes as SUMO's rerouter and variable speed signs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from lxml import etree
from scipy.sparse.csgraph import dijkstra

from models.changes import Change
from models.errors import PROBLEMS_SHOWN, InputError, did_you_mean
from models.road_graph import RoadGraph
from workers.sumo import xml_files
from workers.sumo.configuration import Options
from workers.sumo.xml_files import Element

CHANGES = "orchestrator.changes.add.xml"
NOTICE_M = 3000
"""Drivers learn of a closure this far before it. SUMO checks every vehicle on each such edge, which takes time."""


def write_changes(folder: Path, changes: Mapping[str, Change], graph: RoadGraph, options: Options) -> Options:
    """Returns the options with which SUMO applies them."""
    lanes = dict(zip(graph.edges.id, graph.edges.lanes.tolist(), strict=True))
    if problems := list(islice(_problems(changes, lanes), PROBLEMS_SHOWN)):
        raise InputError(*problems)
    of_edges, of_lanes = ([it for it in changes.values() if getattr(it, key)] for key in ("closed", "closed_lanes"))
    with xml_files.writing(folder / CHANGES, "additional") as write:
        # In an interval that closes edges, SUMO does not reroute those who only need a closed lane.
        if of_edges:
            write(_rerouter("edges", of_edges, partial(_close_edges, decoy=_decoy(of_edges, graph)), graph))
        if of_lanes:
            write(_rerouter("lanes", of_lanes, _close_lanes, graph))
        for sign in _signs(changes, lanes):
            write(sign)
    added = {"additional-files": ",".join(filter(None, (options.get("additional-files"), CHANGES)))}
    if of_lanes:
        # Otherwise SUMO stops when a vehicle departs whose route needs a lane that is closed at that moment.
        added["device.rerouting.mode"] = str(int(options.get("device.rerouting.mode", 0)) | 8)
    return options | added


def _problems(changes: Mapping[str, Change], lanes: Mapping[str, int]) -> Iterator[str]:
    limited = defaultdict[str, list[str]](list)
    for name, change in changes.items():
        for edge in dict.fromkeys(change.edges):
            if edge not in lanes:
                yield f'changes.{name}: edge "{edge}" is not in the network.{did_you_mean(edge, lanes)}'
            elif max(change.closed_lanes, default=0) >= lanes[edge]:
                yield f'changes.{name}: edge "{edge}" has only the lanes 0 to {lanes[edge] - 1}.'
            elif len(set(change.closed_lanes)) == lanes[edge]:
                yield f'changes.{name}: these are all the lanes of edge "{edge}". Set closed: true instead.'
            if change.speed_kmh:
                for other in limited[edge]:
                    if change.begin < changes[other].end and changes[other].begin < change.end:
                        yield f'changes.{name}: edge "{edge}" gets another speed limit from {other} at the same time.'
                limited[edge].append(name)


def _rerouter(
    name: str, closures: Sequence[Change], close: Callable[[Element, Sequence[Change]], None], graph: RoadGraph
) -> Element:
    """One for all of them, so that no detour leads into another closure."""
    closed = graph.index_of(pa.array(_edges_of(closures)))
    before = graph.matrix(graph.edges.length_m[graph.turns.to_edge]).T.tocsr()
    reach_m = NOTICE_M + graph.edges.length_m[closed].max()
    near = np.isfinite(dijkstra(before, indices=closed, min_only=True, limit=reach_m))
    rerouter = etree.Element("rerouter", id=f"orchestrator.{name}", edges=" ".join(graph.edges.id[near]))
    for begin, end in pairwise(sorted({time for it in closures for time in (it.begin, it.end)})):
        if now := [it for it in closures if it.begin <= begin < it.end]:
            close(etree.SubElement(rerouter, "interval", begin=str(begin), end=str(end)), now)
    return rerouter


def _edges_of(closures: Sequence[Change]) -> list[str]:
    return sorted({edge for it in closures for edge in it.edges})


def _decoy(closures: Sequence[Change], graph: RoadGraph) -> str:
    """The shortest edge that stays open and has only lanes for cars.

    SUMO ends a trip to a closed edge on the spot, unless the same interval bans some class of vehicle from some edge.
    """
    edges = graph.edges
    is_closed = np.isin(np.arange(graph.edge_count), graph.index_of(pa.array(_edges_of(closures))))
    return str(edges.id[np.lexsort((edges.length_m, edges.car_lanes < edges.lanes, is_closed))[0]])


def _close_edges(interval: Element, closures: Sequence[Change], decoy: str) -> None:
    etree.SubElement(interval, "closingReroute", id=decoy, disallow="custom2")
    for edge in _edges_of(closures):
        etree.SubElement(interval, "closingReroute", id=edge)


def _close_lanes(interval: Element, closures: Sequence[Change]) -> None:
    for lane in sorted({f"{edge}_{lane}" for it in closures for edge in it.edges for lane in it.closed_lanes}):
        etree.SubElement(interval, "closingLaneReroute", id=lane, disallow="all")


def _signs(changes: Mapping[str, Change], lanes: Mapping[str, int]) -> Iterator[Element]:
    """One for each lane, since -1 restores the limit of a sign's first lane to all of its lanes."""
    steps = defaultdict[str, dict[int, float]](dict)
    for change in sorted(changes.values(), key=lambda it: it.begin):
        for edge in change.edges if change.speed_kmh else ():
            steps[edge] |= {change.begin: (change.speed_kmh or 0) / 3.6, change.end: -1}
    for edge, speeds_ms in steps.items():
        for lane in range(lanes[edge]):
            sign = etree.Element("variableSpeedSign", id=f"orchestrator.{edge}_{lane}", lanes=f"{edge}_{lane}")
            for time_s, speed_ms in speeds_ms.items():
                etree.SubElement(sign, "step", time=str(time_s), speed=f"{speed_ms:g}")
            yield sign
