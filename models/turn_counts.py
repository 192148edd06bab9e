"""Turn counts from the vehicles' journeys, such that the turns out of an edge add up to its `left`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from models import tables
from models.arrays import Floats, Ints
from models.journeys import Journeys, Teleport, interval_of
from models.road_graph import RoadGraph

DRIVEN, LANDED_ON, FLOWN_OVER = range(3)


def count_turns(
    journeys: Journeys,
    teleports: Sequence[tuple[int, Teleport]],
    edge_metrics: pa.Table,
    bounds_s: Floats,
    graph: RoadGraph,
) -> tuple[pa.Table, int]:
    """The turn counts, and the number of turns that the edge data has no exit for, which should be 0.

    In micro, SUMO counts no exit from an edge that a teleporting vehicle flies over, and only sometimes one
    from the edge on which it lands. Such turns, and no others, are left out where `left` falls short.
    A vehicle that left an edge for no other, because SUMO removed it, makes a turn to a null edge.
    """
    edges = graph.edge_count
    measured = graph.index_of(edge_metrics["edge_id"])
    # An exit is an interval and an edge in one number.
    measured_exits = interval_of(edge_metrics["begin"].to_numpy(), bounds_s) * edges + measured
    left = pd.Series(edge_metrics["left"].to_numpy(), measured_exits)[measured >= 0]

    turned = np.flatnonzero(journeys.vehicle[1:] == journeys.vehicle[:-1])
    intervals = interval_of(journeys.left_s[turned], bounds_s)
    turned = turned[intervals >= 0]
    exits = intervals[intervals >= 0] * edges + journeys.edge[turned]
    shortfall = _tally(exits).sub(left, fill_value=0).astype(np.int64)

    doubt = _doubt(journeys, teleports)[turned]
    doubtful = np.flatnonzero(doubt)[np.argsort(-doubt[doubt != DRIVEN], kind="stable")]
    rank = pd.Series(doubtful).groupby(exits[doubtful]).cumcount().to_numpy()
    uncounted = doubtful[rank < shortfall.reindex(exits[doubtful]).to_numpy()]

    # Destinations count from 1, which leaves 0 for none.
    turns = _tally(np.delete(exits * (edges + 1) + journeys.edge[turned + 1] + 1, uncounted))
    removed = -shortfall[shortfall < 0]
    turns = pd.concat([turns, removed.set_axis(removed.index * (edges + 1))]).sort_index()
    exit_, destination = np.divmod(turns.index.to_numpy(np.int64), edges + 1)
    interval, from_edge = np.divmod(exit_, edges)
    columns = {
        "from_edge": graph.ids_of(from_edge),
        "to_edge": graph.ids_of(destination - 1),
        "begin": bounds_s[interval],
        "end": bounds_s[interval + 1],
        "count": turns.to_numpy(),
    }
    return tables.make("turn_counts", columns), int(shortfall[shortfall > 0].sum()) - len(uncounted)


def _tally(values: Ints) -> "pd.Series[int]":
    distinct, counts = np.unique(values, return_counts=True)
    return pd.Series(counts, distinct)


def _doubt(journeys: Journeys, teleports: Sequence[tuple[int, Teleport]]) -> Ints:
    """How the vehicle came onto each edge of its journey."""
    doubt = np.full(len(journeys.edge), DRIVEN, dtype=np.int8)
    for vehicle, teleport in teleports:
        own = journeys.of(vehicle)
        first, landed = np.searchsorted(journeys.left_s[own], [teleport.start_s, teleport.end_s], side="right")
        doubt[own][first:landed] = FLOWN_OVER
        doubt[own][landed : landed + 1] = LANDED_ON
    return doubt
