"""A scenario's stages one after another, each alone in a new process, for their own time and memory."""

import multiprocessing
from collections.abc import Container
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd
import psutil

from orchestrator.cache.outcomes import Failure, run_stage
from orchestrator.cache.store import Store
from orchestrator.loading.scenario_file import load_variants
from orchestrator.machine import Machine
from orchestrator.order import Order
from orchestrator.planning.plan import Plan
from workers.file_tree import FileTree


def costs(scenario: Path, home: Path, *, until: Container[str] = ()) -> pd.DataFrame:
    """By stage, up to the first of `until`: `seconds` with its imports, and `peak_gb` without SUMO's process."""
    plan, store = Plan(load_variants(Order(scenario=scenario), FileTree(), "none"), Machine()), Store(home / "store")
    made, rows = {source.key: store.take_in(source) for source in plan.sources}, {}
    for step in plan.steps:
        parents = {role: made[it.key] for role, it in step.parents.items()}
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as alone:
            made[step.key], peak_gb = alone.submit(_run, store, step.key, step.stage, step.arguments, parents).result()
        assert not isinstance(made[step.key], Failure), made[step.key]
        rows[step.stage.name] = {"seconds": made[step.key].seconds, "peak_gb": peak_gb}
        if step.stage.name in until:
            break
    return pd.DataFrame(rows).T


def _run(*arguments):
    outcome = run_stage(*arguments, lambda share, detail: None, psutil.cpu_count())
    peak_kb = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return outcome, int(peak_kb) / 1e6
