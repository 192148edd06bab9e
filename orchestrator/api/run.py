"""Submitting a scenario, and a finished run's tables, network and series."""

import json
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, cast

import networkx as nx
import pandas as pd

from orchestrator.api.child import BadInputError, RunFailedError, ask
from orchestrator.api.series import SensorSeries

PathLike = str | os.PathLike[str]
TableName = Literal[
    "edge_metrics", "turn_counts", "population", "trips", "sensors", "count_fit", "virtual_sensors", "augmented_counts"
]


class UnhealthyRunWarning(UserWarning):
    """A simulation locked up or failed, so the run's tables may mislead or lack rows."""


class Run:
    """A finished run. Get one from `submit` or `open_run`."""

    def __init__(self, summary: dict[str, Any]) -> None:
        self.summary, self.folder = summary, Path(summary["folder"])
        self.status: Literal["healthy", "unhealthy", "failed"] = summary["status"]
        self.variants: list[str] = [it["name"] for it in summary["variants"]]
        self.notices: list[str] = summary["notices"]
        """What in it is schematic or generated."""
        self._networks: dict[str, dict[str, Any]] = {}
        if self.status != "healthy":
            warnings.warn(f"{self!r}. See its report.html.", UnhealthyRunWarning, stacklevel=3)

    def __repr__(self) -> str:
        return f"<Run {self.summary['name']!r} in {self.folder}: {self.status}>"

    def table(self, name: TableName, *, variant: str | None = None, replication: int | None = None) -> pd.DataFrame:
        """By default with the rows of all variants and replications."""
        if not (path := self.folder / f"{name}.parquet").is_file():
            raise BadInputError(
                f'The run has no table "{name}". It has {_listed(it.stem for it in self.folder.glob("*.parquet"))}.'
            )
        filters = [("variant", "=", self._variant(variant))] if variant or len(self.variants) == 1 else None
        table = pd.read_parquet(path, filters=filters)
        if replication is None or "replication" not in table:
            return table
        if replication not in (
            done := {it["replication"] for it in self.summary["simulations"] if it["status"] != "failed"}
        ):
            raise BadInputError(f"The run has no replication {replication}. It has {_listed(done)}.")
        return table[table["replication"] == replication].reset_index(drop=True)

    def network(self, variant: str | None = None) -> "nx.DiGraph[str]":
        """Its nodes are SUMO's edges, under their ids, and its arcs the turns that a car can make."""
        if (variant := self._variant(variant)) not in self._networks:
            self._networks[variant] = ask("network", f"{self.folder}:{variant}")
        return cast("nx.DiGraph[str]", nx.node_link_graph(self._networks[variant], edges="edges"))

    def series(self, *, variant: str | None = None, replication: int = 0) -> SensorSeries:
        """One simulated day of the augmented data."""
        augmented = self.table("augmented_counts", variant=self._variant(variant), replication=replication)
        if augmented.empty:
            raise BadInputError("That variant and replication have no augmented counts.")
        return SensorSeries.of(augmented, self.network(variant))

    def _variant(self, name: str | None) -> str:
        if name is None and len(self.variants) == 1:
            return self.variants[0]
        if name is None or name not in self.variants:
            raise BadInputError(f"Name one of the run's variants: {_listed(self.variants)}.")
        return name


def submit(
    scenario: PathLike,
    overrides: Mapping[str, object] | None = None,
    *,
    out: PathLike | None = None,
    priority: int = 0,
    progress: bool = True,
) -> Run:
    """Run a scenario file, on the daemon if there is one, and wait for it. `overrides` are as for `--set`."""
    options = [
        f"--set={key}={json.dumps(it, default=_plain, ensure_ascii=False)}" for key, it in (overrides or {}).items()
    ]
    options += [f"--priority={priority}", *([f"--out={os.fspath(out)}"] if out else [])]
    summary = ask("submit", "--json", *options, "--", os.fspath(scenario), progress=progress)
    if summary["status"] == "failed":
        causes = "\n".join(f"Stage {it['stage']}: {it['message']}" for it in summary["failures"][:10])
        raise RunFailedError(f"{causes}\nWhat did finish is in {summary['folder']}.")
    return Run(summary)


def open_run(run: PathLike) -> Run:
    """From its folder, its id, or a scenario's name for the latest run of it."""
    return Run(ask("summary", "--", os.fspath(run)))


def _plain(value: Any) -> object:
    """numpy's numbers and arrays, paths and dates."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _listed(names: Any) -> str:
    return ", ".join(map(str, sorted(names)))
