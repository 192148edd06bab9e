"""One variant's steps while they are being planned."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.loading.scenario import Scenario, seed_for
from orchestrator.planning import stages
from orchestrator.planning.steps import Source, Stage, Step

Parents = Mapping[str, Step | Source]
VEHICLES_A_SECOND = 4000


@dataclass
class StepList:
    scenario: Scenario
    variant: str
    sources: dict[object, Source]
    """This is added to, and shared with the other variants so that each file is hashed once."""
    steps: list[Step] = field(default_factory=list)
    """Each after its parents."""
    network: Step | None = None

    def add(
        self,
        stage: Stage,
        parents: Parents,
        part: int | str | None = None,
        *,
        limits: Mapping[str, object] = {},
        engine: str = "",
        **settings: object,
    ) -> Step:
        if stage.needs_network:
            assert self.network
            parents = {"network": self.network, **parents}
        effort = self.scenario.demand.vehicles / VEHICLES_A_SECOND if stage is stages.SIMULATE else 1
        self.steps.append(
            Step(stage, self.scenario.name, self.variant, part, parents, settings, limits, engine, effort)
        )
        return self.steps[-1]

    def source(self, paths: Mapping[str, Path]) -> Source:
        return self.sources.setdefault(tuple(paths.items()), Source(paths))

    def files(self, **paths: Path | None) -> Parents:
        return {role: self.source({path.name: path}) for role, path in paths.items() if path}

    def seed(self, purpose: str, part: int | str = 0) -> int:
        return seed_for(self.scenario.seed, purpose, part)
