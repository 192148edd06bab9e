"""Virtual sensors as SUMO's induction loops."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
from lxml import etree

from models.road_graph import RoadGraph
from workers.sumo import xml_files

PAST_DEPARTURES_M = 8.0
"""A car that starts on an edge has its front a little over its own length in."""


def write_detectors(
    path: Path, virtual: pa.Table, graph: RoadGraph, *, meso: bool, period_s: float, notices: Sequence[str]
) -> None:
    """`virtual` holds rows of `virtual_sensors` that have an edge."""
    # In meso a loop counts all the lanes of its edge, so a loop on each would count every vehicle several times.
    layout = "For meso: one loop an edge, which counts all its lanes." if meso else "For micro: one loop a lane."
    with xml_files.writing(path, "additional", [layout, *notices]) as write:
        for row, edge in zip(virtual.to_pylist(), graph.index_of(virtual["virtual_edge_id"]), strict=True):
            length_m = graph.edges.length_m[edge]
            for lane in range(1 if meso else graph.edges.lanes[edge]):
                lane_id = f"{row['virtual_edge_id']}_{lane}"
                loop = etree.Element(
                    "inductionLoop",
                    id=f"virtual_{lane_id}",
                    lane=lane_id,
                    pos=f"{max(length_m / 2, min(PAST_DEPARTURES_M, length_m - 0.1)):.2f}",
                    period=f"{period_s:g}",
                    file="virtual_sensors.out.xml",
                )
                etree.SubElement(loop, "param", key="sensor_id", value=row["sensor_id"])
                write(loop)
