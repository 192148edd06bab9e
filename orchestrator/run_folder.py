"""Writing a run's folder, which appears whole or not at all."""

import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from models import tables
from models.errors import InputError
from orchestrator.contents import Contents, Part
from orchestrator.report.page import REPORT, render
from orchestrator.store import file_sizes
from orchestrator.summary import FORMAT_VERSION, Summary
from workers.stages.simulate import BULKY

SUMMARY = "summary.json"


def check_target(folder: Path, fingerprint: str) -> None:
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
        same = summary["fingerprint"] == fingerprint and sizes.items() <= summary["files"].items()
    except (OSError, ValueError, KeyError, TypeError):
        same = False
    if not same:
        raise InputError(f"--out: {folder} already holds other files or other results. Choose a new folder.")


def write_run(folder: Path, contents: Contents, summary: Summary) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent) as scratch:
        draft = Path(scratch, "run")
        draft.mkdir()
        for name, parts in contents.tables.items():
            _join(draft, name, parts, summary["notices"])
        _copy(draft, contents.copies)
        (draft / REPORT).write_text(render(summary, contents), encoding="utf-8")
        summary["files"] = file_sizes(draft)
        (draft / SUMMARY).write_text(json.dumps(summary, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
        try:
            check_target(folder, summary["fingerprint"])
        except InputError as error:
            raise InputError(f"{error} Nothing has to be simulated again for that.") from None
        if folder.exists():
            folder.rename(Path(scratch, "replaced"))
        draft.rename(folder)


def _copy(folder: Path, copies: dict[Path, Path]) -> None:
    """What variants share is copied once, and linked to from its other places."""
    first_copy: dict[Path, Path] = {}
    for place, source in copies.items():
        target = folder / place
        target.parent.mkdir(parents=True, exist_ok=True)
        if first_copy.setdefault(source.resolve(), target) != target:
            target.symlink_to(os.path.relpath(first_copy[source.resolve()], target.parent))
        elif source.is_dir():
            shutil.copytree(source, target, ignore=shutil.ignore_patterns(*BULKY))
        else:
            shutil.copyfile(source, target)


def _join(folder: Path, name: str, parts: list[Part], notices: list[str]) -> None:
    """One table from those of several simulations. pandas shows its metadata as `DataFrame.attrs`."""
    columns = {"variant": pa.string()} | ({} if parts[0].replication is None else {"replication": pa.int64()})
    for part in parts:
        for column in pq.read_schema(part.folder / f"{name}.parquet"):
            # The surveys of two variants may have other columns, or one column with other types.
            columns[column.name] = column if columns.get(column.name, column) == column else pa.string()
    fields = [it if isinstance(it, pa.Field) else pa.field(label, it) for label, it in columns.items()]
    attributes = json.dumps({"format_version": FORMAT_VERSION, "notices": notices})
    with pq.ParquetWriter(folder / f"{name}.parquet", pa.schema(fields, {"PANDAS_ATTRS": attributes})) as writer:
        for part in parts:
            table, labels = tables.read(part.folder, name), {"variant": part.variant, "replication": part.replication}
            values = [
                table[it.name] if it.name in table.schema.names else pa.repeat(labels.get(it.name), len(table))
                for it in fields
            ]
            writer.write_table(pa.table(values, schema=writer.schema))
