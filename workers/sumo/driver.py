"""The process that runs one simulation: `python -m workers.sumo.driver PIPE BACKEND BINARY SUMOCFG`.

libsumo holds one simulation for each process and clashes with pyarrow, so this imports nothing else.
It writes JSON lines to the file descriptor PIPE: progress, and last the state in which the run ended.
"""

import ctypes
import importlib
import json
import os
import signal
import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any, cast

REPORT_EVERY_S = 0.25
STRIDE_S = 10
PR_SET_PDEATHSIG = 1


def simulate(sumo: Any, command: list[str], send: Callable[[dict[str, Any]], None]) -> None:
    """`sumo` is the module libsumo or traci."""
    sumo.start(command)
    simulation = sumo.simulation
    end_s, reported = simulation.getEndTime(), 0.0
    most_teleports = int(simulation.getOption("max-num-teleports"))
    while True:
        # Without an end, single steps stop at the very step where plain sumo does.
        sumo.simulationStep(min(simulation.getTime() + STRIDE_S, end_s) if end_s >= 0 else 0)
        if time.monotonic() - reported > REPORT_EVERY_S:
            reported = time.monotonic()
            counts = {
                name: int(simulation.getParameter("", f"stats.vehicles.{name}")) for name in ("inserted", "running")
            }
            send({"time": simulation.getTime(), **counts})
        # libsumo ignores --max-num-teleports and --end.
        if gave_up := 0 <= most_teleports < int(simulation.getParameter("", "stats.teleports.total")):
            break
        if simulation.getTime() >= end_s if end_s >= 0 else simulation.getMinExpectedNumber() == 0:
            break
    vehicle = sumo.vehicle
    final = {
        "gave_up": gave_up,
        "not_departed": sum(vehicle.getDeparture(it) < 0 for it in vehicle.getLoadedIDList()),
        "waiting_edges": [vehicle.getRoute(it)[0] for it in simulation.getPendingVehicles()],
        "at_stops": [it for it in vehicle.getIDList() if vehicle.isStopped(it)],
    }
    sumo.close()
    send({"final": final})


def main(pipe: str, backend: str, binary: str, sumocfg: str) -> None:
    if sys.platform == "linux":
        # A hung SUMO would never notice that nobody waits for it any more.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    for redirect in ("LIBSUMO_AS_TRACI", "LIBTRACI_AS_TRACI"):
        os.environ.pop(redirect, None)
    if backend == "libsumo":
        # This silences a warning about pyarrow, but would also turn traci into libsumo.
        os.environ["LIBSUMO_AS_TRACI"] = "quiet"
    # sumolib does without these if they are absent, and they take longer to load than a small simulation to run.
    sys.modules.update(dict.fromkeys(("numpy", "pyproj", "pandas"), cast(ModuleType, None)))
    sumo = importlib.import_module(backend)
    with os.fdopen(int(pipe), "w", buffering=1) as channel:
        try:
            command = [binary, "--configuration-file", sumocfg, "--start", "--quit-on-end"]
            simulate(sumo, command, lambda message: print(json.dumps(message), file=channel))
        except (sumo.TraCIException, sumo.FatalTraCIError) as error:
            sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
