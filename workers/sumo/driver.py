"""The process that runs one simulation: `python -m workers.sumo.driver PIPE BACKEND BINARY SUMOCFG [MEETING_S]...`.

libsumo holds one simulation for each process and clashes with pyarrow, so this imports little else.
It writes JSON lines to the file descriptor PIPE: progress, and last the state in which the run ended.
"""

import importlib
import json
import os
import signal
import sys
from types import ModuleType
from typing import Any, cast

from workers.parentage import end_with_parent
from workers.sumo import stepping


def simulate(sumo: Any, command: list[str], meetings_s: list[float], send: stepping.Send) -> None:
    def start(*options: str) -> Any:
        sumo.start([*command, *options])
        return sumo

    final = None
    if meetings_s:
        from workers.sumo import windows

        final = windows.simulate(start, meetings_s, send)
    if final is None:
        final = stepping.finish(start(), send)
        sumo.close()
    send({"final": final})


def main(pipe: str, backend: str, binary: str, sumocfg: str, *meetings_s: str) -> None:
    # A hung SUMO would never notice that nobody waits for it any more.
    end_with_parent(signal.SIGKILL)
    for redirect in ("LIBSUMO_AS_TRACI", "LIBTRACI_AS_TRACI"):
        os.environ.pop(redirect, None)
    if backend == "libsumo":
        # This silences a warning about pyarrow, but would also turn traci into libsumo.
        os.environ["LIBSUMO_AS_TRACI"] = "quiet"
    # sumolib does without these if they are absent, and they take longer to load than a small simulation to run.
    sys.modules.update(dict.fromkeys(("numpy", "pyproj", "pandas"), cast(ModuleType, None)))
    sumo = importlib.import_module(backend)
    with os.fdopen(int(pipe), "w", buffering=1) as channel:

        def send(message: stepping.Message) -> None:
            channel.write(json.dumps(message) + "\n")

        try:
            command = [binary, "--configuration-file", sumocfg, "--start", "--quit-on-end"]
            simulate(sumo, command, list(map(float, meetings_s)), send)
        except (sumo.TraCIException, sumo.FatalTraCIError) as error:
            sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
