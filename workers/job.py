"""What a stage is given. A stage is `def stage(job, *, settings...) -> Facts`, and sees only local folders."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Facts = dict[str, Any]
"""What a stage says about its result, as JSON. Its `notices` label that result and all made from it."""


@dataclass(frozen=True)
class Job:
    inputs: Mapping[str, Path]
    """The parents' folders, by role. Read only."""
    output: Path
    facts: Mapping[str, Facts] = field(default_factory=dict)
    """The parents' facts, by role."""
    report: Callable[[float, str], None] = lambda share, detail: None
    """Takes the share of the work that is done, and a few words."""
    checkpoints: Path | None = None
    """A place for a folder that outlives an interrupted attempt, and that the next one finds."""
    cores: int = 1
    """Those that are free for it. Its result must not depend on this."""

    def file(self, role: str) -> Path:
        """The only file of an input."""
        (path,) = self.inputs[role].iterdir()
        return path

    @property
    def notices(self) -> list[str]:
        """What is schematic or generated in the inputs."""
        return list(dict.fromkeys(text for facts in self.facts.values() for text in facts.get("notices", ())))
