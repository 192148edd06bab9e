"""Checks of a set-up. Each imports what it checks, since any import may be what is broken."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import requires, version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile

from models.errors import RunError

REINSTALL = "Install orchestrator again, into an environment of its own."
LEAST_MEMORY_GB = 3


def findings() -> Iterator[tuple[str, bool, str]]:
    """Each subject, whether it is well, and what was found."""
    checks = {"Packages": _packages, "SUMO": _sumo, "Libraries": _libraries, "Machine": _machine}
    for subject, check in (checks | {"Daemon": _daemon, "Ray": _ray}).items():
        try:
            yield subject, True, check()
        except Exception as error:
            yield subject, False, str(error) or repr(error)


def _packages() -> str:
    from packaging.requirements import Requirement

    needed = [it for it in map(Requirement, requires("orchestrator") or ()) if not it.marker]
    problems = [
        f"{it.name} is {version(it.name)}, not {it.specifier}."
        for it in needed
        if not it.specifier.contains(version(it.name), prereleases=True)
    ]
    for name in ("models", "workers"):
        origin = (spec := find_spec(name)) and spec.origin
        if not origin or Path(origin).parent != Path(__file__).parents[2] / name:
            problems.append(f"{origin} hides our package {name}. Check PYTHONPATH.")
    if problems:
        raise RunError(" ".join([*problems, REINSTALL]))
    return f"orchestrator {version('orchestrator')} on Python {sys.version.split()[0]}"


def _sumo() -> str:
    from workers.sumo import programs

    return programs.run(programs.program("sumo"), "--version").splitlines()[0]


def _libraries() -> str:
    """In separate processes, as when they are used."""
    for name in ("libsumo", "torch", "pandas, pyarrow, numba, pyproj, shapely"):
        done = subprocess.run([sys.executable, "-P", "-c", f"import {name}"], capture_output=True, text=True)
        if done.returncode:
            raise RunError(
                f"`import {name}` fails: {' '.join(done.stderr.splitlines()[-1:]) or 'it crashes'}. {REINSTALL}"
            )
    return f"libsumo, torch {version('torch')} and the others load"


def _machine() -> str:
    import psutil

    from orchestrator import disk
    from orchestrator.machine import read_machine

    home, memory_gb = read_machine().home, psutil.virtual_memory().total / 1e9
    try:
        home.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=home).close()
    except OSError as error:
        raise RunError(
            f"{home} cannot be written ({error.strerror}). Set ORCHESTRATOR_HOME to another folder."
        ) from None
    disk.require_room(home)
    if memory_gb < LEAST_MEMORY_GB:
        raise RunError(f"It has {memory_gb:.1f} GB of memory, and the shipped scenarios need {LEAST_MEMORY_GB}.")
    free_gb = shutil.disk_usage(home).free / 1e9
    return f"{psutil.cpu_count()} cores, {memory_gb:.0f} GB of memory, {free_gb:.0f} GB free in {home}"


def _daemon() -> str:
    from orchestrator.client.desk import desk_for
    from orchestrator.display import status_screen
    from orchestrator.machine import read_machine

    desk = desk_for(read_machine())
    counts = status_screen.counts(desk.overview(1))
    return f"{'running' if desk.has_daemon() else 'none, so submit starts its own Ray'}. {counts}"


def _ray() -> str:
    from orchestrator.client.desk import desk_for
    from orchestrator.engine.cluster import ray_session
    from orchestrator.machine import read_machine

    if desk_for(machine := read_machine()).has_daemon():
        return "the daemon has its own"
    with ray_session(machine, meanwhile=lambda: None):
        import ray

        ray.get(ray.remote(num_cpus=0)(lambda: None).remote(), timeout=60)
    return "starts and runs a task"
