"""Scenario files in, run folders out."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from models.errors import InputError
from orchestrator.contents import contents_of
from orchestrator.execution import execute
from orchestrator.machine import Machine
from orchestrator.outcomes import Failure
from orchestrator.plan import Plan
from orchestrator.progress import Progress
from orchestrator.run_folder import check_target, write_run
from orchestrator.store import Store
from orchestrator.summary import Summary, summarise


@dataclass(frozen=True)
class Run:
    folder: Path
    summary: Summary
    failures: list[Failure]

    @property
    def bad_input(self) -> list[str]:
        """What a stage found wrong with the input. Such a run has no folder."""
        return list(dict.fromkeys(it.message for it in self.failures if it.bad_input))


def submit(plans: Sequence[Plan], out: Path | None, machine: Machine) -> list[Run]:
    """Run all the plans side by side, so that they share their cores and the steps that they have in common."""
    folders = [_folder(plan, out, machine, alone=len(plans) == 1) for plan in plans]
    if len(set(folders)) < len(folders):
        raise InputError("--out: each scenario gets a folder of its own name there, so their names must differ.")
    for plan, folder in zip(plans, folders, strict=True):
        check_target(folder, plan.fingerprint)
    store = Store(machine.home / "store")
    with Progress() as progress:
        outcomes = execute(plans, store, machine, progress)
    runs = []
    for plan, folder in zip(plans, folders, strict=True):
        failures = {it.key: it for step in plan.steps if isinstance(it := outcomes[step.key], Failure)}
        runs.append(Run(folder, summarise(plan, outcomes), list(failures.values())))
        if not runs[-1].bad_input:
            write_run(folder, contents_of(plan, outcomes, store), runs[-1].summary)
    return runs


def _folder(plan: Plan, out: Path | None, machine: Machine, *, alone: bool) -> Path:
    name = re.sub(r"[^\w-]", "_", plan.name)
    if out is None:
        return machine.home / "runs" / f"{name}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    return out.resolve() if alone else out.resolve() / name
