"""How a step ended, and running one step against the store."""

import importlib
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from models.errors import InputError, RunError
from orchestrator.steps import Stage
from orchestrator.store import Artifact, Store
from workers.job import Facts, Job


@dataclass(frozen=True)
class Failure:
    """A step that fails passes its failure on to the steps that needed it."""

    key: str
    message: str
    bad_input: bool = False
    trace: str = ""


Outcome = Artifact | Failure
Outcomes = dict[str, Outcome]
"""By key."""


def run_stage(
    store: Store,
    key: str,
    stage: Stage,
    arguments: Mapping[str, object],
    parents: Mapping[str, Outcome],
    report: Callable[[float, str], None],
) -> Outcome:
    inputs = {}
    for role, parent in parents.items():
        if isinstance(parent, Failure):
            return parent
        inputs[role] = parent

    def fill(output: Path) -> Facts:
        folders, facts = (
            {role: it.folder for role, it in inputs.items()},
            {role: it.facts for role, it in inputs.items()},
        )
        job = Job(folders, output, facts, report, store.checkpoints(key))
        made: Facts = getattr(importlib.import_module(stage.module), stage.function)(job, **arguments)
        return made | {"notices": list(dict.fromkeys(job.notices + made.get("notices", [])))}

    report(0, "")
    try:
        return store.build(key, fill)
    except (InputError, RunError, OSError) as error:
        return Failure(key, str(error), isinstance(error, InputError), traceback.format_exc())
    except Exception as error:
        return Failure(key, f"Unexpected {error!r}. Run with --debug for the traceback.", trace=traceback.format_exc())
