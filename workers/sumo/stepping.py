"""Stepping a started SUMO, and asking it how things stand. `sumo` is the module libsumo or traci."""

import time
from collections.abc import Callable
from typing import Any

REPORT_EVERY_S = 0.25
STRIDE_S = 10
COUNTERS = {
    "loaded": "vehicles.loaded",
    "inserted": "vehicles.inserted",
    "running": "vehicles.running",
    "waiting": "vehicles.waiting",
    "teleports": "teleports.total",
}

Message = dict[str, Any]
Send = Callable[[Message], None]


def totals(sumo: Any) -> dict[str, int]:
    return {name: int(sumo.simulation.getParameter("", f"stats.{key}")) for name, key in COUNTERS.items()}


def advance(sumo: Any, end_s: float, send: Send) -> bool:
    """To `end_s` or, if that is negative, until no vehicle is left. False if SUMO gives up over its teleports."""
    simulation, reported = sumo.simulation, 0.0
    most_teleports = int(simulation.getOption("max-num-teleports"))
    while True:
        # Without an end, single steps stop at the very step where plain sumo does.
        sumo.simulationStep(min(simulation.getTime() + STRIDE_S, end_s) if end_s >= 0 else 0)
        if time.monotonic() - reported > REPORT_EVERY_S:
            reported = time.monotonic()
            send({"time": simulation.getTime(), **totals(sumo)})
        # libsumo ignores --max-num-teleports and --end.
        if most_teleports >= 0 and totals(sumo)["teleports"] > most_teleports:
            return False
        if simulation.getTime() >= end_s if end_s >= 0 else simulation.getMinExpectedNumber() == 0:
            return True


def finish(sumo: Any, send: Send) -> Message:
    """Simulate to the end, and give the state there. SUMO's files are whole only after `sumo.close`."""
    vehicle = sumo.vehicle
    return {
        "gave_up": not advance(sumo, sumo.simulation.getEndTime(), send),
        "totals": totals(sumo),
        "not_departed": sum(vehicle.getDeparture(it) < 0 for it in vehicle.getLoadedIDList()),
        "waiting_edges": [vehicle.getRoute(it)[0] for it in sumo.simulation.getPendingVehicles()],
        # `isStopped` is always false in meso.
        "at_stops": [it for it in vehicle.getIDList() if any(stop.arrival >= 0 for stop in vehicle.getStops(it, 1))],
    }
