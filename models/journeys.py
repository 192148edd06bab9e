"""Where each simulated vehicle went and when, and the turn counts that follow from that."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from models import tables
from models.arrays import Bools, Floats, Ints
from models.road_graph import RoadGraph


@dataclass(frozen=True)
class Journeys:
    """One entry for each edge that a vehicle reached, by vehicle and then in order."""

    vehicle: Ints
    edge: Ints
    left_s: Floats
    """NaN if the vehicle was still there at the end."""
    skipped: Bools
    """Whether the vehicle teleported past the edge without being counted on it."""

    def save(self, folder: Path) -> None:
        tables.write(folder, "journeys", pa.table(vars(self)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        table = tables.read(folder, "journeys")
        return cls(**{name: table[name].to_numpy() for name in table.column_names})


def interval_of(times_s: Floats, bounds_s: Floats) -> Ints:
    """The index of the interval [bounds[i], bounds[i + 1]) of each time, or -1 outside them all."""
    intervals = np.searchsorted(bounds_s, times_s, side="right") - 1
    return np.where(intervals < len(bounds_s) - 1, intervals, -1)


def count_turns(
    journeys: Journeys, edge_metrics: pa.Table, bounds_s: Floats, graph: RoadGraph
) -> tuple[pa.Table, int]:
    """The turn counts, and the number of turns that the edge data has no exit for, which should be 0.

    A vehicle that left an edge for no other, because SUMO removed it, is a turn to a null edge.
    """
    turned = np.flatnonzero((journeys.vehicle[1:] == journeys.vehicle[:-1]) & ~journeys.skipped[:-1])
    intervals = interval_of(journeys.left_s[turned], bounds_s)
    turned, intervals = turned[intervals >= 0], intervals[intervals >= 0]
    edges = graph.edge_count
    keys, counts = np.unique(
        (intervals * edges + journeys.edge[turned]) * edges + journeys.edge[turned + 1], return_counts=True
    )
    turns = pd.DataFrame({"exit": keys // edges, "to": keys % edges, "count": counts})

    measured_edges = graph.index_of(edge_metrics["edge_id"])
    exits = interval_of(edge_metrics["begin"].to_numpy(), bounds_s) * edges + measured_edges
    left = pd.Series(edge_metrics["left"].to_numpy(), exits)[measured_edges >= 0]
    unexplained = left.sub(turns.groupby("exit")["count"].sum(), fill_value=0).astype(np.int64)
    removed = unexplained[unexplained > 0]
    turns = pd.concat([turns, pd.DataFrame({"exit": removed.index, "to": -1, "count": removed.to_numpy()})])
    turns = turns.sort_values(["exit", "to"])
    interval, from_edge = np.divmod(turns["exit"].to_numpy(np.int64), edges)
    columns = {
        "from_edge": graph.ids_of(from_edge),
        "to_edge": graph.ids_of(turns["to"].to_numpy()),
        "begin": bounds_s[interval],
        "end": bounds_s[interval + 1],
        "count": turns["count"].to_numpy(),
    }
    return tables.make("turn_counts", columns), -int(unexplained[unexplained < 0].sum())
