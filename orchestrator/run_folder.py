"""A run's folder, which appears whole or not at all."""

import json
import os
import shutil
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from models import tables
from models.errors import InputError
from orchestrator.outcomes import Outcomes
from orchestrator.plan import Plan
from orchestrator.steps import Step
from orchestrator.store import Artifact, Store, file_sizes
from orchestrator.summary import FORMAT_VERSION, Summary, fingerprint
from workers.stages.simulate import BULKY

SUMMARY = "summary.json"
TABLES = {
    "population": ["population"],
    "trips": ["trips"],
    "draw": ["trips"],
    "score": ["count_fit"],
    "collect": ["edge_metrics", "turn_counts"],
    "sensors": ["sensors"],
    "match": ["virtual_sensors"],
}
"""What each stage gives to the folder. `match` also has a folder for each replication."""


def check_target(folder: Path, plan: Plan) -> None:
    """A folder may be replaced only if it is empty, or holds this very run and nothing else."""
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"--out: {existing} is not a folder.")
    if not os.access(existing.parent if existing == folder else existing, os.W_OK):
        raise InputError(f"--out: this user may not create {folder}.")
    if existing != folder or not any(folder.iterdir()):
        return
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        sizes = {name: size for name, size in file_sizes(folder).items() if name != SUMMARY}
        same = summary["fingerprint"] == fingerprint(plan) and sizes.items() <= summary["files"].items()
    except (OSError, ValueError, KeyError, TypeError):
        same = False
    if not same:
        raise InputError(f"--out: {folder} already holds other files or other results. Choose a new folder.")


def write_run(folder: Path, plan: Plan, outcomes: Outcomes, store: Store, summary: Summary) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
        draft = Path(scratch, "run")
        draft.mkdir()
        parts: dict[str, list[tuple[Path, Step, int | None]]] = defaultdict(list)
        for step in plan.steps:
            if isinstance(made := outcomes[step.key], Artifact) and not step.is_interim:
                for name in TABLES.get(step.stage.name, ()):
                    parts[name].append((made.folder, step, step.replication))
                for role in filter(str.isdigit, step.parents):
                    parts["augmented_counts"].append((made.folder / role, step, int(role)))
        for name, sources in parts.items():
            _join(draft, name, sources, summary["notices"])
        for step in plan.simulations:
            made = outcomes[step.key]
            # A failed simulation's folder is kept too, so that the failure can be repeated in plain SUMO.
            source = made.folder if isinstance(made, Artifact) else store.draft(step.key)
            if isinstance(made, Artifact) or (made.key == step.key and source.exists()):
                target = draft / "sumo" / step.variant / str(step.replication)
                shutil.copytree(source, target, ignore=shutil.ignore_patterns(*BULKY))
        summary["files"] = file_sizes(draft)
        (draft / SUMMARY).write_text(json.dumps(summary, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
        try:
            check_target(folder, plan)
        except InputError as error:
            raise InputError(f"{error} The results are in the cache, so submitting again is quick.") from None
        if folder.exists():
            folder.rename(Path(scratch, "replaced"))
        draft.rename(folder)


def _join(folder: Path, name: str, sources: list[tuple[Path, Step, int | None]], notices: list[str]) -> None:
    """One table from those of several simulations. pandas shows its metadata as `DataFrame.attrs`."""
    metadata = {"PANDAS_ATTRS": json.dumps({"format_version": FORMAT_VERSION, "notices": notices})}
    writer = None
    for source, step, replication in sources:
        table = tables.read(source, name)
        if replication is not None:
            table = table.add_column(0, "replication", pa.repeat(replication, len(table)))
        table = table.add_column(0, "variant", pa.repeat(step.variant, len(table))).replace_schema_metadata(metadata)
        writer = writer or pq.ParquetWriter(folder / f"{name}.parquet", table.schema)
        writer.write_table(table)
    if writer:
        writer.close()
