"""Steps as Ray tasks. Ray starts each one when its parents are done and its CPU and memory are free.

Import this only inside `embedded_ray`.
"""

import time
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import ray
from ray.exceptions import RayError

from orchestrator.outcomes import Failure, Outcome, Outcomes, run_stage
from orchestrator.progress import Progress
from orchestrator.steps import Stage, Step
from orchestrator.store import Store

POLL_S = 0.25
Report = tuple[float, str]


class Board:
    """Carries progress from the tasks to the command, which need not share a disk."""

    def __init__(self) -> None:
        self._reports: dict[str, Report] = {}

    def post(self, key: str, report: Report) -> None:
        self._reports[key] = report

    def take(self) -> dict[str, Report]:
        reports, self._reports = self._reports, {}
        return reports


@cache
def _board() -> Any:
    return ray.remote(Board).options(num_cpus=0).remote()


@ray.remote
def _task(
    store: Store,
    key: str,
    stage: Stage,
    arguments: Mapping[str, object],
    board: Any,
    roles: list[str],
    *parents: Outcome,
) -> Outcome:
    posted = 0.0

    def report(share: float, detail: str) -> None:
        nonlocal posted
        if time.monotonic() - posted > POLL_S:
            posted = time.monotonic()
            board.post.remote(key, (share, detail))

    return run_stage(store, key, stage, arguments, dict(zip(roles, parents, strict=True)), report)


def run_steps(steps: Sequence[Step], store: Store, outcomes: Outcomes, progress: Progress) -> None:
    """Add the outcome of each step that has none yet. Parents come first among `steps`."""
    board, memory = _board(), ray.cluster_resources()["memory"]
    handles: dict[str, Any] = dict(outcomes)
    running: dict[Any, Step] = {}
    for step in steps:
        if step.key not in handles:
            # A task that asks for more than the machine has would wait for ever.
            needs = {"num_cpus": step.stage.cpus, "memory": int(min(step.stage.memory_gb * 2**30, memory))}
            handles[step.key] = _task.options(name=step.label, max_retries=1, **needs).remote(
                store,
                step.key,
                step.stage,
                step.arguments,
                board,
                list(step.parents),
                *(handles[parent.key] for parent in step.parents.values()),
            )
            running[handles[step.key]] = step
    while running:
        done, _ = ray.wait(list(running), num_returns=len(running), timeout=POLL_S)
        reports = ray.get(board.take.remote())
        for handle, step in list(running.items()):
            if handle in done:
                outcomes[step.key] = _outcome(handle, running.pop(handle), outcomes)
                progress.finish(step, outcomes[step.key])
            elif step.key in reports:
                progress.show(step.key, step.label, *reports[step.key])


def _outcome(handle: Any, step: Step, outcomes: Outcomes) -> Outcome:
    try:
        outcome: Outcome = ray.get(handle)
    except RayError as error:
        inherited = [it for parent in step.parents.values() if isinstance(it := outcomes.get(parent.key), Failure)]
        return inherited[0] if inherited else Failure(step.key, f"Its process was lost. Ray says: {error}")
    return outcome
