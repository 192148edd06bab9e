"""From SUMO's outputs to edge metrics, turn counts and an account of every vehicle."""

import json
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from models import tables
from models.arrays import Floats, Ints
from models.health import STUCK_AFTER_S
from models.journeys import Journeys, Teleport
from models.road_graph import RoadGraph
from models.turn_counts import count_turns
from workers.job import Facts, Job
from workers.sumo import outputs
from workers.sumo.file_names import EDGE_DATA, FINAL_STATE, LOG, VEHICLE_ROUTES

WORST_EDGES = 5


def collect(job: Job) -> Facts:
    folder, run = job.inputs["simulation"], job.facts["simulation"]
    graph = RoadGraph.load(job.inputs["network"])
    final = json.loads((folder / FINAL_STATE).read_text())
    warnings = outputs.read_warnings(folder / LOG)
    edge_metrics, bounds_s = outputs.read_edge_data(folder / EDGE_DATA)
    journeys, vehicles = outputs.read_journeys(folder / VEHICLE_ROUTES, graph)
    teleports = [(index, it) for index, name in enumerate(vehicles.ids) for it in warnings.teleports.get(name, ())]
    turn_counts, surplus_turns = count_turns(journeys, teleports, edge_metrics, bounds_s, graph)
    tables.write(job.output, "edge_metrics", edge_metrics)
    tables.write(job.output, "turn_counts", turn_counts)
    journeys.save(job.output)

    trouble_edges = {
        "teleports": Counter(_blocking_edge(journeys, *teleport, graph) for teleport in teleports),
        "stuck": Counter(_stuck_edges(journeys, vehicles, set(final["at_stops"]), bounds_s[-1], graph)),
        "waiting": Counter(final["waiting_edges"]),
        "unroutable": Counter(run.get("unroutable_edges", {})),
    }
    return {
        "bounds_s": bounds_s.tolist(),
        "account": {
            **_account(final, run, len(warnings.without_route - set(vehicles.ids))),
            "stuck": trouble_edges["stuck"].total(),
            "teleports": final["totals"]["teleports"],
            "teleported": len(warnings.teleports),
            "outside_time": run.get("outside_time", 0),
            "gave_up": final["gave_up"],
            "surplus_turns": surplus_turns,
            "through_closures": _through_closures(journeys, vehicles, run["closures"], graph),
            **outputs.read_trip_means(folder),
            "worst_edges": _worst_edges(trouble_edges, edge_metrics),
        },
    }


def _account(final: dict[str, Any], run: Facts, without_route: int) -> dict[str, int]:
    """planned = unroutable + never_inserted + inserted, and inserted = arrived + running."""
    loaded, inserted, running, waiting = (final["totals"][it] for it in ("loaded", "inserted", "running", "waiting"))
    # SUMO loads vehicles ahead of their time, so some of those that have not departed were never due.
    dropped = max(0, loaded - inserted - final["not_departed"])
    refused = min(dropped, without_route)
    options = run["options"]
    scaled_down = float(options.get("scale", 1)) < 1 and options.get("max-depart-delay", "-1").startswith("-")
    discarded = 0 if scaled_down else dropped - refused
    unroutable = refused + run.get("unroutable", 0)
    return {
        "planned": unroutable + discarded + waiting + inserted,
        "unroutable": unroutable,
        "inserted": inserted,
        "arrived": inserted - running,
        "running": running,
        "waiting": waiting,
        "discarded": discarded,
        "never_inserted": waiting + discarded,
    }


def _blocking_edge(journeys: Journeys, vehicle: int, teleport: Teleport, graph: RoadGraph) -> str:
    """Where a teleport began or, if that was inside a junction, the edge that the vehicle waited for."""
    if not teleport.from_edge.startswith(":"):
        return teleport.from_edge
    own = journeys.of(vehicle)
    passed = np.count_nonzero(journeys.left_s[own][:-1] < teleport.start_s)
    return str(graph.edges.id[journeys.edge[own][passed]])


def _stuck_edges(
    journeys: Journeys, vehicles: outputs.Vehicles, at_stops: set[str], end_s: float, graph: RoadGraph
) -> list[str]:
    """The edge of each vehicle that is stuck at the end."""
    here = np.flatnonzero(np.isnan(journeys.left_s))
    vehicle, edge = journeys.vehicle[here], journeys.edge[here]
    overdue = end_s - _entered_s(journeys, vehicles, here) > graph.free_flow_s[edge] + STUCK_AFTER_S
    stuck = zip(vehicle[overdue], graph.edges.id[edge[overdue]], strict=True)
    return [edge_id for index, edge_id in stuck if vehicles.ids[index] not in at_stops]


def _through_closures(journeys: Journeys, vehicles: outputs.Vehicles, closures: list[Facts], graph: RoadGraph) -> int:
    """The vehicles that came onto an edge while it was closed."""
    through: set[int] = set()
    for closure in closures:
        on = np.flatnonzero(np.isin(journeys.edge, graph.index_of(pa.array(closure["edges"]))))
        since_s = _entered_s(journeys, vehicles, on)
        through.update(journeys.vehicle[on][(closure["begin"] <= since_s) & (since_s < closure["end"])].tolist())
    return len(through)


def _entered_s(journeys: Journeys, vehicles: outputs.Vehicles, entries: Ints) -> Floats:
    vehicle = journeys.vehicle[entries]
    has_moved = (entries > 0) & (journeys.vehicle[entries - 1] == vehicle)
    return np.where(has_moved, journeys.left_s[entries - 1], vehicles.depart_s[vehicle])


def _worst_edges(trouble_edges: dict[str, Counter[str]], edge_metrics: pa.Table) -> list[Facts]:
    """The edges with the most vehicles in trouble, and then those where the most time is lost."""
    lost = edge_metrics.select(["edge_id", "time_loss"]).to_pandas().groupby("edge_id")["time_loss"].sum()
    trouble = sum(trouble_edges.values(), Counter[str]())
    candidates = {*trouble, *lost.nlargest(WORST_EDGES).index}
    ranked = sorted(candidates, key=lambda edge: (-trouble[edge], -lost.get(edge, 0), edge))
    return [
        {
            "edge_id": edge,
            **{kind: counts[edge] for kind, counts in trouble_edges.items()},
            "time_loss_s": round(float(lost.get(edge, 0))),
        }
        for edge in ranked[:WORST_EDGES]
    ]
