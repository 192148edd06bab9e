"""How a step ended, and running one step against the store."""

import importlib
import shutil
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from models.errors import CrashError, InputError, RunError
from orchestrator import disk, garbage
from orchestrator.cache.store import Artifact, Store
from orchestrator.planning.steps import Stage
from workers.job import Facts, Job


@dataclass(frozen=True)
class Failure:
    """A step that fails passes its failure on to the steps that needed it."""

    key: str
    message: str
    bad_input: bool = False
    trace: str = ""
    attempts: int = 1
    """How many it is worth in all."""


Outcome = Artifact | Failure
Outcomes = dict[str, Outcome]
"""By key."""


def run_stage(
    store: Store,
    key: str,
    stage: Stage,
    arguments: Mapping[str, object],
    parents: Mapping[str, Artifact],
    report: Callable[[float, str], None],
    cores: int = 1,
) -> Outcome:
    def report_with_room(share: float, detail: str) -> None:
        disk.require_room(store.root)
        report(share, detail)

    def fill(output: Path) -> Facts:
        folders = {role: it.folder for role, it in parents.items()}
        facts = {role: it.facts for role, it in parents.items()}
        job = Job(folders, output, facts, report_with_room, store.checkpoints(key), cores)
        made: Facts = getattr(importlib.import_module(stage.module), stage.function)(job, **arguments)
        disk.require_room(store.root)
        return made | {"notices": list(dict.fromkeys(job.notices + made.get("notices", [])))}

    report(0, "")
    garbage.collect_less_often()
    try:
        return store.build(key, fill)
    except Exception as error:
        return failure_of(error, key, store)


def failure_of(error: Exception, key: str, store: Store) -> Failure:
    trace = "".join(traceback.format_exception(error))
    if isinstance(error := disk.blame(error, store.root), disk.FullDiskError):
        shutil.rmtree(store.draft(key).parent, ignore_errors=True)
    if isinstance(error, InputError | RunError | OSError):
        attempts = error.attempts if isinstance(error, CrashError) else 1
        return Failure(key, str(error), isinstance(error, InputError), trace, attempts)
    return Failure(key, f"Unexpected {error!r}. Run with --debug for the traceback.", trace=trace)
