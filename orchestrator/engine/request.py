"""The steps that one run waits for, and the order in which they can be built."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from graphlib import TopologicalSorter

from orchestrator.cache.outcomes import Failure, Outcome, Outcomes
from orchestrator.engine.journal import Journal
from orchestrator.planning.steps import Step

MOST_LIGHT_STEPS = 6
"""More are worth the start of Ray."""


class Request:
    def __init__(self, journal: Journal, steps: Sequence[Step], outcomes: Outcomes) -> None:
        self.journal, self.outcomes, self.done = journal, outcomes, Future[None]()
        after = defaultdict[str, float](float)
        for step in reversed(steps):
            for parent in step.parents.values():
                after[parent.key] = max(after[parent.key], after[step.key] + step.effort)
        # The step with the longest chain behind it goes first, so that no long simulation is left to run alone.
        ranked = sorted(steps, key=lambda step: -after[step.key] - step.effort)
        self._steps = {step.key: (place, step) for place, step in enumerate(ranked)}
        self.is_light = len(steps) <= MOST_LIGHT_STEPS and all(step.stage.is_light for step in steps)
        self._sorter = TopologicalSorter(
            {step.key: [it.key for it in step.parents.values() if it.key in self._steps] for step in steps}
        )
        self._sorter.prepare()
        self.open: dict[str, Step] = {}
        """Those whose parents are built."""
        self.untried: list[tuple[int, str]] = []
        """A heap of those that the dispatcher has not come to."""

    def advance(self) -> None:
        while ready := self._sorter.get_ready():
            for key in ready:
                place, self.open[key] = self._steps[key]
                parents = (self.outcomes[it.key] for it in self.open[key].parents.values())
                if inherited := next((it for it in parents if isinstance(it, Failure)), None):
                    self.settle(key, inherited)
                else:
                    heapq.heappush(self.untried, (place, key))

    def settle(self, key: str, outcome: Outcome) -> None:
        self.outcomes[key] = outcome
        self.journal.finish(self.open.pop(key), outcome)
        self._sorter.done(key)
