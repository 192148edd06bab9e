"""Which step Ray gets next. Ray has no priorities, so it is given no more steps than it has cores for."""

import heapq
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from orchestrator.cache.outcomes import Failure, Outcome, Outcomes
from orchestrator.cache.store import Artifact, Store
from orchestrator.engine import in_process
from orchestrator.engine.journal import Journal
from orchestrator.engine.request import Request
from orchestrator.planning.steps import Step
from orchestrator.queue.tallies import Tallies

if TYPE_CHECKING:
    from orchestrator.engine.tasks import Workers

RETRY_AFTER_S = 1.0
QUANTUM_S = 10.0


def seniority(journal: Journal) -> int:
    """Rises each time that a run's core time doubles. Runs with less go first, so a sweep holds up no short run."""
    return int(math.log2(1 + journal.used_s / QUANTUM_S))


@dataclass
class _Task:
    step: Step
    parents: dict[str, Artifact]
    attempts: int = 0
    stop: Callable[[], None] | None = None
    """None while it waits for its next attempt."""
    due: float = 0.0


class Dispatcher:
    """`build` and `wake` are for any thread; the rest is for the one that calls `turn`."""

    def __init__(self, store: Store, tallies: Tallies) -> None:
        self._store = store
        self.workers: Workers | None = None
        self._tallies, self._events = tallies, SimpleQueue[Callable[[], None]]()
        self._requests: list[Request] = []
        self._tasks: dict[str, _Task] = {}
        self._turned = time.monotonic()

    @property
    def needs_workers(self) -> bool:
        return self.workers is None and not all(it.is_light for it in self._requests)

    def build(self, journal: Journal, steps: Sequence[Step], outcomes: Outcomes) -> None:
        """Add the outcomes of these distinct steps, given parents first. Raises CancelledError with the run."""
        request = Request(journal, steps, outcomes)
        request.advance()
        self._events.put(lambda: self._requests.append(request))
        request.done.result()

    def wake(self) -> None:
        self._events.put(lambda: None)

    def turn(self, timeout_s: float) -> None:
        """Wait for something to happen, and act on it."""
        with suppress(Empty):
            self._events.get(timeout=timeout_s)()
            while True:
                self._events.get_nowait()()
        self._charge()
        self._retire()
        if self.workers:
            self._start_next(self.workers)
        elif not self.needs_workers:
            self.start_here()

    def show_progress(self) -> None:
        for key, report in self.workers.reports().items() if self.workers and self._tasks else ():
            for request in self._waiting_for(key):
                request.journal.show(request.open[key], *report)

    def _waiting_for(self, key: str) -> list[Request]:
        return [request for request in self._requests if key in request.open]

    def _charge(self) -> None:
        elapsed_s, self._turned = time.monotonic() - self._turned, time.monotonic()
        for key in self._tasks:
            for request in self._waiting_for(key):
                request.journal.used_s += elapsed_s

    def _retire(self) -> None:
        for request in [it for it in self._requests if it.journal.cancelled or not it.open]:
            self._requests.remove(request)
            for key in request.open.keys() & self._tasks.keys():
                if not self._waiting_for(key) and (stop := self._tasks.pop(key).stop):
                    stop()
            if request.open:
                request.done.cancel()
            else:
                request.done.set_result(None)

    def start_here(self) -> None:
        """The next step, inside this process, if it is light and no other is under way."""
        if not self._tasks:
            self._admit(1, only_light=True)
        for task in self._due():
            task.stop = in_process.start(self._store, task.step, task.parents, partial(self._post, task))

    def _start_next(self, workers: "Workers") -> None:
        self._admit(workers.cpus)
        for task in self._due() if workers.cpus else ():
            task.stop = workers.start(
                task.step, task.parents, partial(self._post, task), workers.cpus // len(self._tasks)
            )

    def _admit(self, cpus: int, *, only_light: bool = False) -> None:
        while len(self._tasks) < cpus and (candidates := [it for it in self._requests if it.untried]):
            request = min(
                candidates,
                key=lambda it: (-it.journal.run.priority, seniority(it.journal), it.journal.run.submitted_at),
            )
            step = request.open.get(key := request.untried[0][1])
            if step and key not in self._tasks:
                if only_light and not step.stage.is_light:
                    return
                parents = {role: request.outcomes[it.key] for role, it in step.parents.items()}
                self._tasks[key] = _Task(step, {role: it for role, it in parents.items() if isinstance(it, Artifact)})
            heapq.heappop(request.untried)

    def _due(self) -> list[_Task]:
        return [it for it in self._tasks.values() if it.stop is None and it.due <= time.monotonic()]

    def _post(self, task: _Task, outcome: Outcome) -> None:
        self._events.put(partial(self._ended, task, outcome))

    def _ended(self, task: _Task, outcome: Outcome) -> None:
        step, waiting = task.step, self._waiting_for(task.step.key)
        if self._tasks.get(step.key) is not task:
            return
        task.attempts += 1
        if isinstance(outcome, Failure) and outcome.attempts > 1:
            if task.attempts < outcome.attempts:
                task.stop, task.due = None, time.monotonic() + RETRY_AFTER_S * task.attempts
                self._tallies.add("retries", step.stage.name)
                for request in waiting:
                    reason = outcome.message.partition("\n")[0].removesuffix(" It said:")
                    request.journal.say(f"↻ {request.open[step.key].label}: trying again. {reason}")
                return
            outcome = replace(outcome, message=f"It was tried {task.attempts} times. {outcome.message}")
        del self._tasks[step.key]
        self._tally(step, outcome)
        for request in waiting:
            request.settle(step.key, outcome)
            request.advance()

    def _tally(self, step: Step, outcome: Outcome) -> None:
        name = step.stage.name
        if isinstance(outcome, Failure):
            self._tallies.add("failures", name)
        elif outcome.cached:
            self._tallies.add("cache_hits", name)
        else:
            self._tallies.add_duration(name, outcome.seconds)
            if account := outcome.facts.get("account"):
                self._tallies.add("vehicles", amount=account["inserted"])
                self._tallies.add("teleports", amount=account["teleports"])
                self._tallies.add(
                    "simulated_seconds", amount=outcome.facts["bounds_s"][-1] - outcome.facts["bounds_s"][0]
                )
