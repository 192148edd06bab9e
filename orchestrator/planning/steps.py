"""The nodes of a plan: the user's files, and stages applied to them and to each other."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from orchestrator.cache import keys


@dataclass(frozen=True, eq=False)
class Source:
    """Files of the user's, under the names that a stage sees."""

    paths: Mapping[str, Path]

    @cached_property
    def digests(self) -> dict[str, str]:
        return {name: keys.file_digest(path) for name, path in self.paths.items()}

    @cached_property
    def key(self) -> str:
        return keys.digest(sorted(self.digests.items()))


@dataclass(frozen=True)
class Stage:
    """The function is named and not imported, so that planning loads no engine."""

    name: str
    file: str
    function: str
    memory_gb: float = 1
    needs_network: bool = True
    is_light: bool = False
    """Whether it may run inside the command: it takes seconds, and neither simulates nor trains."""

    @property
    def module(self) -> str:
        return f"workers.stages.{self.file}"


@dataclass(frozen=True, eq=False)
class Step:
    stage: Stage
    scenario: str
    variant: str
    part: int | str | None
    """A replication, or the name of a step towards calibration whose result is not the run's."""
    parents: Mapping[str, "Step | Source"]
    settings: Mapping[str, object]
    limits: Mapping[str, object] = field(default_factory=dict)
    """Arguments that cannot change a result, and so are no part of the key."""
    engine: str = ""
    """The version of an engine that is not one of our dependencies."""
    effort: float = 1
    """Roughly in seconds. It only decides what starts first."""

    @cached_property
    def key(self) -> str:
        parents = {role: parent.key for role, parent in self.parents.items()}
        return keys.digest(
            keys.code_digest(self.stage.module), self.stage.function, self.settings, parents, self.engine
        )

    @property
    def arguments(self) -> dict[str, object]:
        return {**self.settings, **self.limits}

    @property
    def label(self) -> str:
        return f"{self.scenario}/{self.variant}/{self.stage.name}{'' if self.part is None else f'/{self.part}'}"

    @property
    def replication(self) -> int | None:
        return self.part if isinstance(self.part, int) else None

    @property
    def is_interim(self) -> bool:
        return isinstance(self.part, str)
