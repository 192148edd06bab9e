"""Writing a run's folder: its tables, its SUMO folders, its report and its summary."""

import json
import os
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from models import tables
from orchestrator.report.page import render
from orchestrator.results.contents import Contents, Part
from orchestrator.results.publishing import REPORT, publishing, write_summary
from orchestrator.results.summary import FORMAT_VERSION, Summary
from workers.sumo.file_names import BULKY


def write_run(folder: Path, contents: Contents, summary: Summary, writer: str | None = None) -> None:
    with publishing(folder, summary["fingerprint"], writer) as draft:
        for name, parts in contents.tables.items():
            _join(draft, name, parts, summary["notices"])
        _copy(draft, contents.copies)
        (draft / REPORT).write_text(render(summary, contents), encoding="utf-8")
        write_summary(draft, summary)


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
