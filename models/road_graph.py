"""A road network as arrays. Edges are the graph's vertices and turns its arcs, so turn bans need no care."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import shapely
from numpy.typing import NDArray
from scipy.sparse import csr_array

from models.arrays import Bools, Floats, Ints, Texts

CYCLE_SLOTS = 50


@dataclass(frozen=True)
class Edges:
    """One entry for each edge between junctions, whoever may use it."""

    id: Texts
    length_m: Floats
    speed_ms: Floats
    car_lanes: Ints
    lanes: Ints
    start_x: Floats
    start_y: Floats
    end_x: Floats
    end_y: Floats
    residents: Floats
    """This and the next three are land use as the network declares it: all zero where it does not."""
    jobs: Floats
    entry: Floats
    exit: Floats


@dataclass(frozen=True)
class Turns:
    """One entry for each pair of edges that a car can pass in succession, sorted by `from_edge`."""

    from_edge: Ints
    to_edge: Ints
    lanes: Ints
    crossing_s: Floats
    """Time across an empty junction."""
    turnaround: Bools
    cycle_s: Floats
    """0 without signals."""
    protected_share: Floats
    """The share of time in which the turn has right of way."""
    yielding_share: Floats
    """The share of time in which it may go, but must give way."""
    green_slots: Ints
    """One bit for each of `CYCLE_SLOTS` parts of the cycle, set while it may go."""


@dataclass(frozen=True)
class Conflicts:
    """`turn` gives way to `foe`."""

    turn: Ints
    foe: Ints


@dataclass(frozen=True)
class Shapes:
    """The points along the middle of each edge, sorted by edge."""

    edge: Ints
    x: Floats
    y: Floats


@dataclass(frozen=True)
class RoadGraph:
    edges: Edges
    turns: Turns
    conflicts: Conflicts
    shapes: Shapes

    @property
    def edge_count(self) -> int:
        return len(self.edges.id)

    @cached_property
    def free_flow_s(self) -> Floats:
        return self.edges.length_m / self.edges.speed_ms

    @cached_property
    def midpoints(self) -> Floats:
        """(edges, 2) in metres."""
        edges = self.edges
        return np.column_stack((edges.start_x + edges.end_x, edges.start_y + edges.end_y)) / 2

    @cached_property
    def lines(self) -> NDArray[np.object_]:
        """Each edge's shape, as a shapely line."""
        shapes = self.shapes
        return np.asarray(shapely.linestrings(shapes.x, shapes.y, indices=shapes.edge))

    def halfway(self, edges: Ints) -> Floats:
        """(edges, 2): the point half way along each of these."""
        return shapely.get_coordinates(shapely.line_interpolate_point(self.lines[edges], 0.5, normalized=True))

    def matrix(self, turn_values: Floats) -> "csr_array[np.float64]":
        """(edges, edges), with one value for each turn."""
        arcs = (self.turns.from_edge, self.turns.to_edge)
        return csr_array((turn_values.astype(np.float64), arcs), shape=(self.edge_count, self.edge_count))

    def turn_between(self, from_edges: Ints, to_edges: Ints) -> Ints:
        """The turn from each edge onto the other, or -1 if a car cannot make one."""
        if len(from_edges) == 0:
            return np.zeros(0, dtype=np.int32)
        numbers = self.matrix(np.arange(1.0, len(self.turns.from_edge) + 1))
        return np.asarray(numbers[from_edges, to_edges], dtype=np.int32) - 1

    def index_of(self, edge_ids: pa.Array | pa.ChunkedArray) -> Ints:
        """Each id's position among the edges, or -1."""
        known = pa.array(self.edges.id, pa.string())
        return np.asarray(pc.index_in(edge_ids.cast(pa.string()), value_set=known).fill_null(-1))

    def ids_of(self, edges: Ints) -> pa.Array:
        """Each position's id, or null for -1."""
        return pa.array(self.edges.id, pa.string()).take(pa.array(edges, mask=edges < 0))

    def save(self, folder: Path) -> None:
        for name in ("edges", "turns", "conflicts", "shapes"):
            pq.write_table(pa.table(vars(getattr(self, name))), folder / f"{name}.parquet")

    @classmethod
    def load(cls, folder: Path) -> Self:
        def columns(name: str) -> dict[str, np.ndarray]:
            table = pq.read_table(folder / f"{name}.parquet")
            return {column: table[column].to_numpy() for column in table.column_names}

        return cls(
            Edges(**columns("edges")),
            Turns(**columns("turns")),
            Conflicts(**columns("conflicts")),
            Shapes(**columns("shapes")),
        )
