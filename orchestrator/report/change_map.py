"""A page with the map of how the edges' counts differ between two runs."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from models.arrays import Floats
from models.settings import METRES_PER_DEGREE
from orchestrator.report.page import TEMPLATES
from orchestrator.results.finished_run import Side
from orchestrator.results.summary import Summary

MOST_MAPS = 10
MORE, FEWER = "#d55e00", "#0072b2"
WIDEST_PX = 7
CLOSE_UP_SHARE = 0.4
"""The close-up holds the edges that changed by at least this share of the largest change."""


@dataclass(frozen=True)
class Pair:
    found: Summary
    text: str
    sides: tuple[Side, Side]
    edges: pd.DataFrame
    """By edge: `first`, `second`, and whether it `changed`."""


def render(pairs: Sequence[Pair]) -> str:
    maps = [(pair, _drawing(pair) if number < MOST_MAPS else None) for number, pair in enumerate(pairs)]
    return TEMPLATES.get_template("comparison.html").render(maps=maps, more=MORE, fewer=FEWER)


def _drawing(pair: Pair) -> Summary | None:
    if not (lines := _lines(pair.sides)):
        return None
    changed = pair.edges[pair.edges["changed"] & pair.edges.index.isin(list(lines))]
    changed = changed.assign(by=changed["second"] - changed["first"]).sort_values("by", key=abs)
    largest = changed["by"].abs().max() if len(changed) else 0
    strokes = [
        {
            "path": _path(lines[str(edge)]),
            "colour": MORE if by > 0 else FEWER,
            "width": round(1 + (WIDEST_PX - 1) * abs(by) / largest, 1),
            "title": f"{edge}: {first:,.0f} → {second:,.0f}",
        }
        for edge, first, second, by in changed[["first", "second", "by"]].itertuples()
    ]
    sets = [it["scenario"].get("changes", {}).values() for _, it in pair.sides]
    edited = sorted({edge for own in sets for it in own if it["enabled"] for edge in it["edges"]} & lines.keys())
    focus = [*changed.index[changed["by"].abs() >= CLOSE_UP_SHARE * largest], *edited]
    views = {"The whole network": _box(list(lines.values()))}
    if focus:
        views["Where most changed"] = _box([lines[it] for it in focus], margin=0.25)
    roads, marks = ("".join(_path(lines[it]) for it in edges) for edges in (lines, edited))
    return {"roads": roads, "edited": marks, "strokes": strokes, "views": views, "largest": largest}


def _lines(sides: Sequence[Side]) -> dict[str, Floats]:
    """In metres, with y downwards as in SVG. Runs of format 1 have no shapes."""
    lines, scale = {}, None
    for run, variant in sides:
        if run.has(place := Path("exports", variant["name"], "edges.geojson")):
            collection = json.loads(run.file(place).read_bytes())
            for feature in collection["features"]:
                points = np.array(feature["geometry"]["coordinates"])
                if scale is None:
                    in_degrees = METRES_PER_DEGREE * np.array([math.cos(math.radians(points[0, 1])), -1])
                    origin, scale = points[0], np.array([1, -1]) if "crs" in collection else in_degrees
                lines[feature["properties"]["edge_id"]] = (points - origin) * scale
    return lines


def _path(points: Floats) -> str:
    return "M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in points.tolist())


def _box(lines: list[Floats], margin: float = 0.03) -> Summary:
    points = np.concatenate(lines)
    low, high = points.min(axis=0), points.max(axis=0)
    side = max(200.0, float((high - low).max())) * (1 + 2 * margin)
    left, top = (low + high - side) / 2
    return {"box": f"{left:.0f} {top:.0f} {side:.0f} {side:.0f}", "km": side / 1000}
