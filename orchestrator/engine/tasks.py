"""Steps as Ray tasks. Import this only inside `ray_session`."""

import socket
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from models.errors import KilledError, RunError
from models.settings import HOUR_S
from orchestrator.cache import keys, retention
from orchestrator.cache.outcomes import Failure, Outcome, failure_of, run_stage
from orchestrator.cache.store import Artifact, Store
from orchestrator.engine.depot import Depot, Report, deliver, fetch
from orchestrator.machine import Machine
from orchestrator.planning.steps import Stage, Step

REPORT_EVERY_S = 0.25
DEPOT_THREADS = 8
TRIM_EVERY_S = 600


@dataclass(frozen=True)
class Base:
    """Where the engine is."""

    node: str
    store: Store
    depot: Any


@ray.remote(max_retries=0)
def _task(
    base: Base,
    key: str,
    stage: Stage,
    code: str,
    arguments: Mapping[str, object],
    parents: Mapping[str, Artifact],
    cores: int,
) -> Outcome:
    posted = 0.0

    def report(share: float, detail: str) -> None:
        nonlocal posted
        if time.monotonic() - posted > REPORT_EVERY_S:
            posted = time.monotonic()
            base.depot.post.remote(key, (share, detail))

    if keys.code_digest(stage.module) != code:
        return Failure(
            key,
            f"The node {socket.gethostname()} has another release of orchestrator or of a library. "
            "Install the same everywhere, and after an upgrade start the daemon and its workers again.",
        )
    if ray.get_runtime_context().get_node_id() == base.node:
        return run_stage(base.store, key, stage, arguments, parents, report, cores)
    store = _own_store(time.monotonic() // TRIM_EVERY_S)
    try:
        copies = {role: fetch(base.depot, it, store) for role, it in parents.items()}
        made = run_stage(store, key, stage, arguments, copies, report, cores)
        return deliver(base.depot, made) if isinstance(made, Artifact) else made
    except RayError as error:
        cause = error.cause if isinstance(error, RayTaskError) else error
        return failure_of(KilledError(f"An artifact could not travel between the nodes. {cause}"), key, store)
    except (RunError, OSError) as error:
        return failure_of(error, key, store)


@lru_cache(1)
def _own_store(period: float) -> Store:
    """The node's cache, trimmed once in each period. It does not know what runs need, so it spares what is recent."""
    machine = Machine(cpus=None)
    store = Store(machine.home / "store")
    store.root.mkdir(parents=True, exist_ok=True)
    retention.trim(store, machine.cache_gb, (), spare_s=HOUR_S)
    return store


class Workers:
    """The cluster, as the dispatcher sees it."""

    def __init__(self, store: Store) -> None:
        node = ray.get_runtime_context().get_node_id()
        depot = ray.remote(Depot).options(
            num_cpus=0,
            max_concurrency=DEPOT_THREADS,
            max_restarts=-1,
            max_task_retries=-1,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False),
        )
        self._base = Base(node, store, depot.remote(store))
        self._asked: Future[dict[str, Report]] = self._base.depot.take.remote().future()
        self.cpus, self._smallest_node, self._memory = 0, 1, 0.0
        self.measure()

    def measure(self) -> None:
        """Nodes come and go."""
        nodes = [it["Resources"] for it in ray.nodes() if it["Alive"] and it["Resources"].get("CPU")]  # type: ignore[no-untyped-call]
        self.cpus, self._memory = sum(int(it["CPU"]) for it in nodes), max((it["memory"] for it in nodes), default=0)
        self._smallest_node = min((int(it["CPU"]) for it in nodes), default=1)

    def start(
        self, step: Step, parents: Mapping[str, Artifact], ended: Callable[[Outcome], None], cores: int
    ) -> Callable[[], None]:
        """`ended` is called on one of Ray's threads. `cores` are its share. Returns a function that stops it."""
        stage, cores = step.stage, max(1, min(cores, self._smallest_node))
        # A task that asks for more than any machine has would wait for ever.
        needs = {"num_cpus": 1, "memory": int(min(stage.memory_gb * 2**30, self._memory))}
        handle = _task.options(name=step.label, **needs).remote(
            self._base, step.key, stage, keys.code_digest(stage.module), step.arguments, parents, cores
        )

        def hand_over(future: Future[Outcome]) -> None:
            error = future.exception()
            lost = Failure(step.key, f"Its process was lost. Ray says: {error}", attempts=KilledError.attempts)
            ended(lost if error else future.result())

        handle.future().add_done_callback(hand_over)
        return lambda: ray.cancel(handle, force=True)

    def reports(self) -> dict[str, Report]:
        """The progress of the tasks, as far as it has arrived. This does not wait."""
        if not self._asked.done():
            return {}
        answered, self._asked = self._asked, self._base.depot.take.remote().future()
        return {} if answered.exception() else answered.result()
