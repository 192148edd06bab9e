"""Building a light step inside the command, while Ray is not there: to spare its start, or to use that time."""

import threading
from collections.abc import Callable, Mapping

from orchestrator.cache.outcomes import Outcome, run_stage
from orchestrator.cache.store import Artifact, Store
from orchestrator.planning.steps import Step


def start(
    store: Store, step: Step, parents: Mapping[str, Artifact], ended: Callable[[Outcome], None]
) -> Callable[[], None]:
    """Like `Workers.start`. It cannot be stopped, but takes seconds and ends with the command."""

    def build() -> None:
        ended(run_stage(store, step.key, step.stage, step.arguments, parents, lambda share, detail: None))

    threading.Thread(target=build, daemon=True).start()
    return lambda: None
