"""Reading what SUMO wrote: edge data, the routes that vehicles drove, its totals and its warnings."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models import tables
from models.arrays import Floats, offsets_of
from models.journeys import Journeys, Teleport
from models.road_graph import RoadGraph
from workers.sumo import output_lines, xml_files
from workers.sumo.configuration import EDGE_ATTRIBUTES, seconds
from workers.sumo.file_names import STATISTICS, TRIP_INFO

TRIP_MEANS = {
    "mean_trip_m": "routeLength",
    "mean_duration_s": "duration",
    "mean_time_loss_s": "timeLoss",
    "mean_depart_delay_s": "departDelay",
}
TELEPORT_STARTS = re.compile(
    r"Teleporting vehicle '(.+?)';.*?(?:lane='(.+?)_\d+'|from edge '(.+?)').*time=(\d+(?:\.\d+)?)"
)
TELEPORT_ENDS = re.compile(r"[Vv]ehicle '(.+?)'(?: ends teleporting on|;.* to) edge .*time=(\d+(?:\.\d+)?)")
NO_ROUTE = re.compile(r"No route for vehicle '(.+?)'|Vehicle '(.+?)' (?:has no valid route|is not allowed to depart)")


def read_edge_data(path: Path) -> tuple[pa.Table, Floats]:
    """The table `edge_metrics`, and the bounds of all intervals, including those without traffic."""
    schema = tables.SCHEMAS["edge_metrics"]
    parts = [schema.empty_table()]
    bounds_s: list[float] = []
    for block in output_lines.blocks(path, after="interval"):
        openings, edges = block.of("interval"), block.of("edge")
        times = block.attributes(openings, ("begin", "end"))
        begin_s, end_s = (it.cast(pa.float64()).to_numpy() for it in times.values())
        if len(openings):
            bounds_s[-1:] = [*begin_s, end_s[-1]]
        interval = np.searchsorted(openings, edges) - 1
        texts = block.attributes(edges, ["id", *EDGE_ATTRIBUTES.values()])
        columns = {"edge_id": texts["id"], "begin": begin_s[interval], "end": end_s[interval]}
        measured = {}
        for column, attribute in EDGE_ATTRIBUTES.items():
            values = texts[attribute].cast(schema.field(column).type)
            # An edge that nobody drove on has no speed, which is not a speed of 0.
            measured[column] = values if column in ("speed", "travel_time") else values.fill_null(0)
        count = pc.add(measured["entered"], measured["departed"])
        parts.append(tables.make("edge_metrics", {**columns, **measured, "count": count}))
    return pa.concat_tables(parts).combine_chunks(), np.array(bounds_s)


def read_trip_means(folder: Path) -> dict[str, float]:
    """Over the vehicles that have arrived, from whichever of its two outputs on trips SUMO was asked for."""
    if not (folder / TRIP_INFO).exists():
        means = next(xml_files.elements(folder / STATISTICS, "vehicleTripStatistics"))
        return {name: float(means.attrib[attribute]) for name, attribute in TRIP_MEANS.items()}
    blocks = output_lines.blocks(folder / TRIP_INFO)
    trips = pa.concat_tables(pa.table(it.attributes(it.of("tripinfo"), [*TRIP_MEANS.values()])) for it in blocks)
    return {name: round(pc.mean(trips[it].cast(pa.float64())).as_py() or 0.0, 2) for name, it in TRIP_MEANS.items()}


@dataclass
class Warnings:
    teleports: dict[str, list[Teleport]] = field(default_factory=lambda: defaultdict(list))
    without_route: set[str] = field(default_factory=set)


def read_warnings(path: Path) -> Warnings:
    """SUMO's log is the only place where it says which vehicle teleported from where to where."""
    warnings = Warnings()
    with path.open(encoding="utf-8", errors="replace") as log:
        for line in log:
            if found := TELEPORT_STARTS.search(line):
                warnings.teleports[found[1]].append(Teleport(found[2] or found[3], float(found[4])))
            if (found := TELEPORT_ENDS.search(line)) and found[1] in warnings.teleports:
                warnings.teleports[found[1]][-1].end_s = float(found[2])
            elif found := NO_ROUTE.search(line):
                warnings.without_route.add(found[1] or found[2])
    return warnings


@dataclass(frozen=True)
class Vehicles:
    """Those that were inserted, in the order in which `Journeys` numbers them."""

    ids: list[str]
    depart_s: Floats


def read_journeys(path: Path, graph: RoadGraph) -> tuple[Journeys, Vehicles]:
    ids: list[str] = []
    depart_s: list[float | None] = []
    parts = [(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0))]
    for block in output_lines.blocks(path, after="vehicle"):
        openings, driven = block.of("vehicle"), block.of("route")
        vehicles = block.attributes(openings, ("id", "depart", "arrival"))
        last = driven[np.searchsorted(driven, np.append(openings[1:], np.inf)[: len(openings)]) - 1]
        edge_texts, time_texts = block.attributes(last, ("edges", "exitTimes")).values()
        routes, arrived = pc.split_pattern(edge_texts, " "), vehicles["arrival"].is_valid()
        edges, sizes = graph.index_of(routes.flatten()), pc.list_value_length(routes).to_numpy()
        left_s = pc.split_pattern(time_texts, " ").flatten().cast(pa.float64()).to_numpy()
        left_s = np.where(left_s < 0, np.nan, left_s)
        offsets, vehicle = offsets_of(sizes), np.repeat(np.arange(len(openings), dtype=np.int32), sizes)
        # The route goes on past the edge on which an unfinished vehicle stands.
        entered = np.roll(~np.isnan(left_s), 1)
        entered[offsets[:-1]] = True
        reached = (~np.isnan(left_s) | entered & ~np.array(arrived)[vehicle]) & (edges >= 0)
        parts.append((len(ids) + vehicle[reached], edges[reached], left_s[reached]))
        ids += vehicles["id"].to_pylist()
        depart_s += map(seconds, vehicles["depart"].to_pylist())
    journeys = Journeys(*map(np.concatenate, zip(*parts, strict=True)))
    return journeys, Vehicles(ids, np.array(depart_s, dtype=float))
