"""One run from its plan to its folder: what the store has is taken, and the dispatcher has the rest built."""

import json
import threading
import traceback
from concurrent.futures import CancelledError
from dataclasses import dataclass

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_incrementing

from models.errors import InputError, RunError
from orchestrator import disk
from orchestrator.cache import retention
from orchestrator.cache.outcomes import Failure, Outcomes
from orchestrator.cache.store import Store
from orchestrator.engine.dispatcher import Dispatcher
from orchestrator.engine.journal import Journal
from orchestrator.loading.scenario_file import load_variants
from orchestrator.machine import Machine
from orchestrator.order import Order
from orchestrator.planning.plan import Plan
from orchestrator.planning.steps import Step
from orchestrator.queue.history import CANCELLED, Ending, History
from orchestrator.queue.tallies import Tallies
from orchestrator.results.contents import contents_of
from orchestrator.results.key_figures import key_figures
from orchestrator.results.run_folder import write_run
from orchestrator.results.summary import summarise
from workers.file_tree import FileTree

# These share one interpreter with the dispatcher, which more of them at once would only slow down.
PLANNING, WRITING = threading.Semaphore(2), threading.Semaphore(2)


@dataclass(frozen=True)
class Execution:
    machine: Machine
    history: History
    store: Store
    dispatcher: Dispatcher
    tallies: Tallies

    def carry_out(self, journal: Journal, plan: Plan | Order, tree: FileTree) -> Ending:
        """This blocks, so each run has a thread."""

        def lacks_room(error: BaseException) -> bool:
            return isinstance(error, Exception) and isinstance(
                disk.blame(error, journal.run.folder), disk.FullDiskError
            )

        # A step that fills the disk is stopped within moments, and its files are removed.
        patiently = Retrying(
            retry=retry_if_exception(lacks_room), stop=stop_after_attempt(5), wait=wait_incrementing(1, 1), reraise=True
        )
        try:
            if isinstance(plan, Order):
                with PLANNING:
                    plan = Plan(load_variants(plan, tree, "none"), self.machine)
            outcomes: Outcomes = {}
            patiently(self._build, plan, outcomes, journal)
            failed = {key for key, outcome in outcomes.items() if isinstance(outcome, Failure)}
            for variant in plan.variants:
                variant.without(failed)
            patiently(self._build, plan, outcomes, journal)
            journal.is_built = True
            self.dispatcher.wake()
            return patiently(self._write, plan, outcomes, journal, tree)
        except CancelledError:
            return CANCELLED
        except InputError as error:
            return Ending("refused", tree.as_originals(str(error)), traceback.format_exc())
        except Exception as error:
            cause = disk.blame(error, journal.run.folder)
            message = str(cause) if isinstance(cause, RunError | OSError) else f"Unexpected {error!r}."
            return Ending("failed", tree.as_originals(message), traceback.format_exc())

    def _build(self, plan: Plan, outcomes: Outcomes, journal: Journal) -> None:
        steps: dict[str, Step] = {}
        for step in plan.steps:
            steps.setdefault(step.key, step)
        if not (wanted := [step for key, step in steps.items() if key not in outcomes]):
            return
        journal.steps = journal.steps_done + len(wanted)
        with retention.cache_lock(self.history.home):
            self.history.set_needs(journal.run, {*steps, *(source.key for source in plan.sources)})
        for step in wanted:
            if found := self.store.find(step.key):
                outcomes[step.key] = found
                journal.finish(step, found)
                self.tallies.add("cache_hits", step.stage.name)
        if missing := [step for step in wanted if step.key not in outcomes]:
            disk.require_room(self.history.home)
            outcomes |= {source.key: self.store.take_in(source) for source in plan.sources}
            self.dispatcher.build(journal, missing, outcomes)

    def _write(self, plan: Plan, outcomes: Outcomes, journal: Journal, tree: FileTree) -> Ending:
        if journal.cancelled:
            return CANCELLED
        failures = {it.key: it for step in plan.steps if isinstance(it := outcomes[step.key], Failure)}.values()
        trace = "\n".join(it.trace for it in failures)
        if problems := dict.fromkeys(it.message for it in failures if it.bad_input):
            return Ending("refused", "\n".join(problems), trace)
        with WRITING:
            summary = json.loads(tree.as_originals(json.dumps(summarise(plan, outcomes), ensure_ascii=False)))
            write_run(journal.run.folder, contents_of(plan, outcomes, self.store), summary, journal.run.id)
        return Ending(summary["status"], trace=trace, figures=key_figures(summary))
