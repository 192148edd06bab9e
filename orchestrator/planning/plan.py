"""The steps of a whole run. Variants share a step by giving it the same key."""

from collections.abc import Sequence
from pathlib import Path

from orchestrator.cache import keys
from orchestrator.loading.scenario_file import Variant
from orchestrator.machine import Machine
from orchestrator.planning.steps import Source, Step
from orchestrator.planning.variant_plan import VariantPlan


class Plan:
    def __init__(self, variants: Sequence[Variant], machine: Machine) -> None:
        sources: dict[object, Source] = {}
        self.variants = [VariantPlan(variant, machine, sources) for variant in variants]
        self.sources = list(sources.values())
        self.name = variants[0].scenario.name

    @property
    def steps(self) -> list[Step]:
        """Each after its parents."""
        return [step for variant in self.variants for step in variant.steps]

    @property
    def digests(self) -> dict[Path, str]:
        """Of the user's files that the stages read."""
        return {source.paths[name]: digest for source in self.sources for name, digest in source.digests.items()}

    @property
    def fingerprint(self) -> str:
        """The same for two runs exactly if they make the same tables."""
        return keys.digest(
            [
                (it.name, [step.key for step in (*it.collections, it.sensors)], it.scenario.matching)
                for it in self.variants
            ]
        )
