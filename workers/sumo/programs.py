"""Finding and running the SUMO programs that come with the pinned wheels."""

import os
import re
import signal
import subprocess
from importlib.metadata import distribution
from pathlib import Path

from models.errors import CrashError, KilledError, RunError

SUMO_HOME = Path(str(distribution("eclipse-sumo").locate_file("sumo")))
SYSTEM_LIBRARIES = (
    "On Debian or Ubuntu: apt-get install libgl1 libx11-6 libxext6 libxrender1 libatomic1. "
    "On Fedora or RHEL: dnf install libglvnd-glx libX11 libXext libXrender libatomic."
)


def program(name: str) -> str:
    return str(SUMO_HOME / "bin" / name)


def environment() -> dict[str, str]:
    """Points SUMO at its own schemas and projections, whatever other SUMO the machine has."""
    projections = str(SUMO_HOME / "data" / "proj")
    return os.environ | {
        "SUMO_HOME": str(SUMO_HOME),
        "PROJ_DATA": projections,
        "PROJ_LIB": projections,
    }


class ProgramError(RunError):
    """A SUMO program ran and refused its input."""


def run(executable: str, *arguments: str, folder: Path | None = None) -> str:
    """Run a program to its end and return what it printed."""
    done = subprocess.run(
        [executable, *arguments],
        cwd=folder,
        env=environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if missing := re.search(r"error while loading shared libraries: ([^:]+)", done.stderr):
        raise RunError(f"SUMO needs the system library {missing[1]}, which is missing. {SYSTEM_LIBRARIES}")
    if done.returncode < 0:
        raise crash_of(-done.returncode)(f"{Path(executable).name} crashed ({signal.Signals(-done.returncode).name}).")
    if done.returncode:
        raise ProgramError(f"{Path(executable).name} failed:\n{quote_errors(done.stderr)}")
    return done.stdout


def crash_of(signal_number: int) -> type[CrashError]:
    return KilledError if signal_number in (signal.SIGKILL, signal.SIGTERM) else CrashError


def check_installation() -> None:
    """Fail now, and with advice, if SUMO cannot start on this machine."""
    run(program("sumo"), "--version")


def quote_errors(log: str, *, lines: int = 8) -> str:
    """SUMO's own words for a failure: its first errors or, after a crash, the last that it said."""
    said = log.strip().splitlines()
    first = next((index for index, line in enumerate(said) if line.startswith("Error:")), None)
    quoted = said[-lines:] if first is None else said[first : first + lines]
    return "\n".join(f"  > {line[:400]}" for line in quoted if line.strip()) or "  (it printed nothing)"
