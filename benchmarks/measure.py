"""Running the installed command under a stopwatch and a memory gauge."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import psutil

SCENARIOS = Path(__file__).parent.parent / "scenarios"


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_gb: float
    """Proportional set size, summed over the command and all its descendants."""
    summary: dict[str, Any]


@contextmanager
def scratch_home() -> Iterator[Path]:
    """An empty home, or the one that BENCHMARK_HOME names, so that benchmarks can share their simulations."""
    with TemporaryDirectory() as scratch:
        home = Path(os.environ.get("BENCHMARK_HOME", scratch)).absolute()
        home.mkdir(parents=True, exist_ok=True)
        yield home


def run_parts(parts: Mapping[str, Callable[[Path, Path], None]]) -> None:
    """For a command line of `DATA [PART]...`. Each part is given the data and a home."""
    for name in sys.argv[2:] or parts:
        print(f"\n## {name}", flush=True)
        with scratch_home() as home:
            parts[name](Path(sys.argv[1]).absolute(), home)


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def scenario(home: Path, name: str, **keys: object) -> Path:
    (home / f"{name}.yaml").write_text(json.dumps({"name": name, **keys}, default=str))
    return home / f"{name}.yaml"


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in chain([head, ["---"] * len(head)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()


def submit(scenario: Path, home: Path, *overrides: str, may_fail: bool = False, gauge: bool = True) -> Measured:
    arguments = ["submit", scenario, "--json", *(f"--set={it}" for it in overrides)]
    return command(arguments, home, may_fail=may_fail, gauge=gauge)


def command(
    arguments: Sequence[object], home: Path, *, may_fail: bool = False, gauge: bool = True, compiled: bool = False
) -> Measured:
    """The memory `gauge` takes core time, so a race against another program goes without it."""
    words = [str(it) for it in (Path(sys.executable).with_name("orchestrator"), *arguments)]
    environment = os.environ | {"ORCHESTRATOR_HOME": str(home)}
    # numba's compiled code is part of an empty cache too.
    environment |= {} if compiled else {"NUMBA_CACHE_DIR": str(home / "numba")}
    with TemporaryFile() as out, TemporaryFile() as log:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(words, env=environment, stdout=out, stderr=log)
        while process.returncode is None:
            peak = max(peak, _memory(process.pid) if gauge else 0)
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
        seconds = time.perf_counter() - started
        out.seek(0)
        log.seek(0)
        if process.returncode not in (0, 3) and not (may_fail and process.returncode == 1):
            sys.exit(log.read().decode() + out.read().decode())
        return Measured(seconds, peak / 1e9, json.load(out) if "--json" in words else {})


def _memory(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total
