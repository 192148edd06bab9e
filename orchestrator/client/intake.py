"""From an order to a run in the history: the scenario is checked, and a run that has to wait gets a snapshot."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from models.errors import InputError
from orchestrator import disk
from orchestrator.cache import keys
from orchestrator.loading.inputs import Scrutiny
from orchestrator.loading.scenario_file import load_variants
from orchestrator.machine import Machine
from orchestrator.order import Order
from orchestrator.planning.plan import Plan
from orchestrator.queue.history import History, NewRun
from orchestrator.queue.runs import folder_name, new_id
from orchestrator.results.publishing import check_target
from workers.file_tree import FileTree


@dataclass(frozen=True)
class Checked:
    """An order for a scenario among this machine's files."""

    order: Order
    plan: Plan
    tree: FileTree

    @classmethod
    def of(cls, order: Order, machine: Machine, scrutiny: Scrutiny = "usual") -> Self:
        tree = FileTree()
        plan = Plan(load_variants(order, tree, scrutiny), machine)
        return cls(order.model_copy(update={"expansions": tree.expansions}), plan, tree)

    @cached_property
    def digests(self) -> dict[Path, str]:
        known = self.plan.digests
        return {path: known.get(path) or keys.file_digest(path) for path in sorted(self.tree.required)}

    def as_run(self, home: Path, folder: Path | None = None) -> NewRun:
        run_id = new_id(self.plan.name)
        return NewRun(run_id, self.plan.name, self.order, folder or home / "runs" / run_id)


def check_all(orders: Sequence[Order], machine: Machine, scrutiny: Scrutiny = "usual") -> list[Checked]:
    """Raises one InputError with the problems of all."""
    checked, problems = [], list[str]()
    for order in orders:
        try:
            checked.append(Checked.of(order, machine, scrutiny))
        except InputError as error:
            problems += error.args
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return checked


def folders_for(checked: Sequence[Checked], out: Path | None) -> list[Path | None]:
    if out is None:
        return [None] * len(checked)
    folders = [out.resolve() / (folder_name(it.plan.name) if len(checked) > 1 else "") for it in checked]
    if len(set(folders)) < len(folders):
        raise InputError("--out: each scenario gets a folder of its own name there, so their names must differ.")
    for it, folder in zip(checked, folders, strict=True):
        check_target(folder, it.plan.fingerprint)
    return list(folders)


@contextmanager
def snapshots_of(history: History, runs: Sequence[tuple[NewRun, Checked]]) -> Iterator[None]:
    """They are dropped again if the runs cannot be added."""
    disk.require_room(history.home)
    try:
        for run, checked in runs:
            for path, digest in checked.digests.items():
                history.snapshots.copy_in(path, digest)
            history.snapshots.lay_out(run.id, checked.digests)
        yield
    except BaseException:
        for run, _ in runs:
            history.snapshots.drop(run.id)
        raise


def add_upload(history: History, machine: Machine, order: Order, files: Mapping[Path, str]) -> str:
    """Queue a scenario whose files, given by their digests, have been uploaded. Returns the run's id."""
    disk.require_room(history.home)
    run_id = new_id("upload")
    tree = history.snapshots.tree(run_id, order)
    try:
        history.snapshots.lay_out(run_id, files)
        # Planning finds the problems that only show in the settings together.
        name = Plan(load_variants(order, tree, "upload"), machine).name
        folder = history.snapshots.folder(run_id)
        folder.rename(history.snapshots.folder(run_id := new_id(name)))
        history.add([NewRun(run_id, name, order, machine.home / "runs" / run_id)], limit=machine.max_queue)
    except BaseException as error:
        history.snapshots.drop(run_id)
        if isinstance(error, InputError | OSError):
            raise InputError(tree.as_originals(str(error))) from None
        raise
    return run_id
