"""Putting sensors on edges: by id, or by coordinates and the direction of travel."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from models.arrays import Floats
from models.errors import did_you_mean
from models.road_graph import RoadGraph

POSITION_SPREAD_M = 8.0
BEARING_SPREAD = 25.0
WIDEST_ANGLE = 70.0
CLOSE_CALL = 1.0
"""A runner-up whose misfit is within this of the best makes a match doubtful."""
SUGGESTIONS = 10


@dataclass(frozen=True)
class Match:
    edge: int = -1
    matched_by: str = "none"
    distance_m: float = np.nan
    angle: float = np.nan
    doubt: str | None = None


class Locator:
    def __init__(self, graph: RoadGraph, max_distance_m: float) -> None:
        self._graph, self._max_distance_m = graph, max_distance_m
        shapes = graph.shapes
        xy = np.column_stack((shapes.x, shapes.y))
        starts = np.flatnonzero((np.diff(shapes.edge) == 0) & np.diff(xy, axis=0).any(axis=1))
        self._edge = shapes.edge[starts]
        self._pieces = np.asarray(shapely.linestrings(np.stack((xy[starts], xy[starts + 1]), axis=1)))
        self._bearing = np.degrees(np.arctan2(*(xy[starts + 1] - xy[starts]).T))
        self._tree = shapely.STRtree(self._pieces)

    def locate(self, sensors: pd.DataFrame, xy: Floats) -> list[list[Match]]:
        """For each sensor, its edge and, if it counts both directions, the opposite one."""
        named = self._graph.index_of(pa.array(sensors["edge_id"], pa.string()))
        located, unknown = [], 0
        for index, (edge_id, bearing, both) in enumerate(sensors[["edge_id", "bearing", "both_directions"]].to_numpy()):
            near = self._near(xy[index], bearing) if np.isfinite(xy[index]).all() else None
            own = None if near is None else next((it for _, it in near if it.edge == named[index]), None)
            if named[index] >= 0 and (near is None or own):
                match = replace(own or Match(named[index]), matched_by="edge_id")
            elif near is not None:
                match = self._choose(near, has_bearing=not np.isnan(bearing), both=both)
                if edge_id and match.edge >= 0:
                    match = replace(match, doubt=f'edge "{edge_id}" is not at its coordinates')
            else:
                unknown += 1
                hint = did_you_mean(edge_id, self._graph.edges.id) if unknown <= SUGGESTIONS else ""
                match = Match(doubt=f'edge "{edge_id}" is not in the network.{hint}' if edge_id else "it has no place")
            located.append([match])
            if both and match.edge >= 0:
                opposite = self._opposite(match.edge)
                located[-1] = (
                    [match, replace(match, edge=opposite)]
                    if opposite >= 0
                    else [replace(match, doubt="the road is one-way")]
                )
        return located

    def _near(self, xy: Floats, bearing: float) -> list[tuple[float, Match]]:
        """Each edge within reach, with its misfit, the best first."""
        point = shapely.Point(xy)
        pieces = np.sort(self._tree.query(point, predicate="dwithin", distance=self._max_distance_m))
        distance_m = shapely.distance(self._pieces[pieces], point)
        angle = np.abs((self._bearing[pieces] - bearing + 180) % 360 - 180)
        misfit = ((distance_m / POSITION_SPREAD_M) ** 2 + np.nan_to_num(angle / BEARING_SPREAD) ** 2) / 2
        best: dict[int, tuple[float, Match]] = {}
        for at in np.argsort(misfit, kind="stable"):
            edge = int(self._edge[pieces[at]])
            best.setdefault(edge, (misfit[at], Match(edge, "coordinates", distance_m[at], angle[at])))
        return list(best.values())

    def _choose(self, near: list[tuple[float, Match]], *, has_bearing: bool, both: bool) -> Match:
        roads = [(misfit, it) for misfit, it in near if self._graph.edges.car_lanes[it.edge]]
        if not roads:
            return Match(doubt=f"no road within {self._max_distance_m:g} m")
        roads = [(misfit, it) for misfit, it in roads if not it.angle > WIDEST_ANGLE]
        if not roads:
            return Match(doubt="no road nearby runs in its direction")
        (least, best), opposite = roads[0], self._opposite(roads[0][1].edge)
        if not has_bearing and not both and opposite >= 0:
            return Match(doubt="the road runs both ways: give a bearing, or set both_directions")
        rivals = [it.edge for misfit, it in roads[1:] if misfit < least + CLOSE_CALL and it.edge != opposite]
        return replace(best, doubt=f'edge "{self._graph.edges.id[rivals[0]]}" fits nearly as well') if rivals else best

    def _opposite(self, edge: int) -> int:
        """The nearest edge that runs the other way beside the middle of this one, or -1."""
        own = np.arange(*np.searchsorted(self._edge, np.array([edge, edge + 1], self._edge.dtype)))
        if len(own) == 0:
            return -1
        middle = own[len(own) // 2]
        near = self._near(shapely.get_coordinates(self._pieces[middle].centroid)[0], self._bearing[middle] + 180)
        return next(
            (
                it.edge
                for _, it in near
                if it.angle < 20 and it.distance_m < 30 and it.edge != edge and self._graph.edges.car_lanes[it.edge]
            ),
            -1,
        )
