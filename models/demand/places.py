"""Where trips can start and end: streets with their residents and jobs, and the network's gateways."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.spatial import KDTree

from models.arrays import Bools, Floats, Ints, SavedArrays
from models.demand.zones import Zones
from models.errors import InputError
from models.road_graph import RoadGraph

FASTEST_STREET_MS = 20.0
SHORTEST_STREET_M = 25.0
SLOWEST_GATEWAY_MS = 13.0
DENSITY_CELL_M = 250.0


@dataclass(frozen=True)
class Places(SavedArrays):
    """A car can get from any place to any other. A street is one edge; a gateway is a way in and a way out."""

    origin_edge: Ints
    destination_edge: Ints
    xy: Floats
    residents: Floats
    jobs: Floats
    gateway: Floats
    """The weight in outside traffic; 0 for a street."""

    def at(self, destination_edges: Ints) -> Ints:
        """The place that each edge leads to, or -1 for -1."""
        order = np.argsort(self.destination_edge)
        found = order[np.searchsorted(self.destination_edge[order], destination_edges)]
        return np.where(destination_edges < 0, -1, found)


def find_places(graph: RoadGraph, zones: Zones | None = None) -> tuple[Places, "csr_array[np.float64]"]:
    """The places, and each zone's shares of the edges.

    Land use is that of the zones, or else what the network declares, or else a guess from the roads.
    """
    links = graph.matrix(np.ones(len(graph.turns.from_edge)))
    parts = connected_components(links, connection="strong")[1]
    core = parts == np.bincount(parts).argmax()
    if core.sum() < 2:
        raise InputError(
            "network: no car can drive a round trip on it, so people cannot come home. "
            "Give your own trips with demand.files."
        )
    leads_in, leads_out = np.zeros((2, graph.edge_count), dtype=bool)
    leads_in[breadth_first_order(links.T, int(core.argmax()), return_predecessors=False)] = True
    leads_out[breadth_first_order(links, int(core.argmax()), return_predecessors=False)] = True

    edges = graph.edges
    declared = edges.residents[core].any() and edges.jobs[core].any()
    residents, jobs = (edges.residents, edges.jobs) if declared else _guess_land_use(graph, core)
    shares = csr_array((0, graph.edge_count))
    if zones is not None:
        shares = zones.street_shares(graph, _guess_land_use(graph, core)[0])
        # A zone's streets stay places even without residents, since control totals may put people there.
        residents, jobs = (zones.residents + 1e-9) @ shares, zones.jobs @ shares
        if residents.sum() < 1 or not jobs.any():
            raise InputError("population.zones.file: no zone on the map has residents, or none has jobs.")
    entry, exit_ = (edges.entry, edges.exit) if declared else _guess_gateways(graph, leads_in | leads_out)
    streets = np.flatnonzero(core & (residents + jobs > 0))
    entries, exits = np.flatnonzero(entry * leads_in), np.flatnonzero(exit_ * leads_out)
    if len(entries) == 0 or np.isin(streets, exits).all():
        exits = exits[:0]
    streets = np.setdiff1d(streets, exits)

    entry_xy = np.column_stack((edges.start_x, edges.start_y))[entries]
    exit_xy = np.column_stack((edges.end_x, edges.end_y))[exits]
    nearest_entries = entries[KDTree(entry_xy).query(exit_xy)[1]]
    none = np.zeros(len(exits))
    places = Places(
        origin_edge=np.concatenate((streets, nearest_entries)),
        destination_edge=np.concatenate((streets, exits)),
        xy=np.concatenate((graph.midpoints[streets], exit_xy)),
        residents=np.concatenate((residents[streets], none)),
        jobs=np.concatenate((jobs[streets], none)),
        gateway=np.concatenate((np.zeros(len(streets)), np.minimum(exit_[exits], entry[nearest_entries]))),
    )
    return places, shares


def _guess_land_use(graph: RoadGraph, core: Bools) -> tuple[Floats, Floats]:
    """Homes line the streets evenly; jobs gather where streets are dense and wide."""
    edges = graph.edges
    streets = core & (edges.speed_ms <= FASTEST_STREET_MS) & (edges.length_m >= SHORTEST_STREET_M)
    frontage_m = edges.length_m * (streets if streets.sum() >= 2 else core)
    xy = graph.midpoints - graph.midpoints.min(axis=0)
    cells = tuple((xy // max(DENSITY_CELL_M, xy.max() / 1000)).astype(np.int64).T)
    density = np.zeros((cells[0].max() + 1, cells[1].max() + 1))
    np.add.at(density, cells, frontage_m)
    return frontage_m, frontage_m * edges.car_lanes * gaussian_filter(density, sigma=2)[cells]


def _guess_gateways(graph: RoadGraph, usable: Bools) -> tuple[Floats, Floats]:
    """Fast roads that begin or end at the rim of the map, weighted by their lanes and speed."""
    edges, turns = graph.edges, graph.turns
    starts, ends = np.column_stack((edges.start_x, edges.start_y)), np.column_stack((edges.end_x, edges.end_y))
    area = shapely.concave_hull(shapely.MultiPoint(np.concatenate((starts[usable], ends[usable]))), ratio=0.3)
    rim = area.boundary.buffer(max(30.0, 0.02 * np.sqrt(area.area)))
    weights = edges.car_lanes * edges.speed_ms**3 * (edges.speed_ms >= SLOWEST_GATEWAY_MS)

    def dead_ends(continued: Ints, xy: Floats) -> Floats:
        loose = np.bincount(continued[~turns.turnaround], minlength=graph.edge_count) == 0
        loose[loose] = shapely.intersects_xy(rim, *xy[loose].T)
        return np.where(loose, weights, 0.0)

    return dead_ends(turns.to_edge, starts), dead_ends(turns.from_edge, ends)
