"""SUMO's demand files, from generated trips or from the user's own files.

Either way the output is a folder of files that SUMO can run, and the facts hold the options that name them.
"""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from models import tables
from models.arrays import Floats, Ints
from models.demand.settings import Routing
from models.errors import PROBLEMS_SHOWN, InputError, did_you_mean
from models.road_graph import RoadGraph
from models.routing.assignment import assign
from workers.job import Facts, Job
from workers.sumo import meetings, route_files, xml_files
from workers.sumo.configuration import Options
from workers.sumo.inventory import Inventory
from workers.sumo.user_files import Links, copy_private
from workers.sumo.xml_files import Element


def route_generated(job: Job, *, routing: Routing, seed: int) -> Facts:
    graph = RoadGraph.load(job.inputs["network"])
    trips = tables.read(job.inputs["trips"], "trips")
    ends = graph.index_of(trips["from_edge"]), graph.index_of(trips["to_edge"])
    depart_s = trips["depart"].to_numpy()
    texts, facts = _route(job, graph, *ends, depart_s, routing, seed)
    vehicles = zip(trips["trip_id"].to_pylist(), depart_s.tolist(), texts, strict=True)
    return facts | route_files.write_vehicles(job.output, vehicles, job.notices)


def adopt_files(
    job: Job,
    *,
    options: Options,
    links: dict[str, Links],
    begin_s: float,
    end_s: float | None,
    routing: Routing | None,
    seed: int,
) -> Facts:
    """Take the user's files as they are. With `routing`, plain car trips get routes or, failing that, are left out."""
    for source in job.inputs["files"].iterdir():
        copy_private(source, job.output / source.name, links.get(source.name))
    inventory = Inventory(begin_s, math.inf if end_s is None else end_s)
    for name in filter(None, options.get("route-files", "").split(",")):
        inventory.read(job.output / name)
    if not inventory.in_order:
        # When SUMO reads ahead bit by bit, it drops what is out of order.
        options = options | {"route-steps": "0"}
    # SUMO's own ignore-route-errors is no way to skip what has no route: it inserts such vehicles anyway.
    facts = {} if routing is None else _route_plain_trips(job, inventory, routing, seed)
    return facts | {
        "options": options,
        "vehicles": None if inventory.has_flows else len(inventory.departures_s),
        "milestones_s": meetings.milestones(inventory.departures_s) if routing and inventory.only_drives else [],
        "outside_time": inventory.outside,
        "last_departure_s": inventory.last_departure_s,
    }


def _route(
    job: Job,
    graph: RoadGraph,
    origins: Ints,
    destinations: Ints,
    depart_s: Floats,
    routing: Routing,
    seed: int,
    vehicles: Ints | int = 1,
) -> tuple[Iterator[str], Facts]:
    routes = assign(
        graph,
        origins,
        destinations,
        depart_s,
        routing=routing,
        rng=np.random.default_rng(seed),
        threads=job.cores,
        on_progress=lambda share: job.report(share, f"{len(origins):,} trips"),
    )
    lost = (np.diff(routes.offsets) == 0) * vehicles
    by_edge = np.bincount(origins, lost, graph.edge_count) + np.bincount(destinations, lost, graph.edge_count)
    worst = [edge for edge in np.argsort(-by_edge, kind="stable")[:PROBLEMS_SHOWN] if by_edge[edge]]
    facts = {"unroutable": int(lost.sum()), "unroutable_edges": {graph.edges.id[it]: int(by_edge[it]) for it in worst}}
    return route_files.route_texts(graph, routes), facts


def _route_plain_trips(job: Job, inventory: Inventory, routing: Routing, seed: int) -> Facts:
    graph = RoadGraph.load(job.inputs["network"])
    trips = [(name, trip) for name, in_file in inventory.plain_trips.items() for trip in in_file.values()]
    ids = [edge for _, trip in trips for edge in (trip.from_edge, trip.to_edge)]
    ends = graph.index_of(pa.array(ids, pa.string()))
    if len(unknown := np.flatnonzero(ends < 0)):
        raise InputError(
            *(
                f'{trips[at // 2][0]}, line {trips[at // 2][1].line}: edge "{ids[at]}" is not in the network.'
                + did_you_mean(ids[at], graph.edges.id)
                for at in unknown[:PROBLEMS_SHOWN]
            ),
            *([f"... and {len(unknown) - PROBLEMS_SHOWN:,} more."] if len(unknown) > PROBLEMS_SHOWN else []),
        )
    depart_s = np.array([trip.depart_s for _, trip in trips])
    vehicles = np.array([trip.vehicles for _, trip in trips], dtype=np.int64)
    texts, facts = _route(job, graph, ends[::2], ends[1::2], depart_s, routing, seed, vehicles)
    for name, in_file in inventory.plain_trips.items():
        _insert_routes(job.output / name, set(in_file), texts)
    return facts


def _insert_routes(path: Path, positions: set[int], texts: Iterator[str]) -> None:
    counter = itertools.count()

    def routed(child: Element) -> Element | None:
        if next(counter) not in positions:
            return child
        edges = next(texts)
        return route_files.with_route(child, edges) if edges else None

    unrouted = path.rename(path.with_name("orchestrator.unrouted"))
    xml_files.rewrite(unrouted, path, routed)
    unrouted.unlink()
