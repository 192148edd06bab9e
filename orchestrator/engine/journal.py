"""What the engine knows of a run while it carries it out, and the log that it keeps of it."""

from pathlib import Path

from orchestrator.cache.outcomes import Failure, Outcome
from orchestrator.planning.steps import Step
from orchestrator.queue import logs
from orchestrator.queue.runs import Activity, Run

MOST_ACTIVITIES = 20


class Journal:
    def __init__(self, run: Run, home: Path) -> None:
        self.run, self._home = run, home
        self.steps, self.steps_done = 0, 0
        self.used_s = 0.0
        """Core time that its steps have had."""
        self.cancelled = False
        self.is_built = False
        """Whether only its folder is left to write."""
        self.changes = self.changes_recorded = 0
        self._activity: dict[str, Activity] = {}

    def say(self, text: str) -> None:
        logs.append(self._home, self.run.id, text)

    def show(self, step: Step, share: float, detail: str) -> None:
        self._activity[step.key] = Activity(label=step.label, share=share, detail=detail)
        self.changes += 1

    def finish(self, step: Step, outcome: Outcome) -> None:
        self._activity.pop(step.key, None)
        self.steps_done += 1
        self.changes += 1
        if not isinstance(outcome, Failure):
            self.say(f"✓ {step.label}: {'cached' if outcome.cached else f'{outcome.seconds:.1f} s'}")
        elif outcome.key == step.key:
            self.say(f"✗ {step.label}: failed" + ("" if outcome.bad_input else f". {outcome.message}"))
        else:
            self.say(f"✗ {step.label}: skipped")

    def as_run(self) -> Run:
        activity = list(self._activity.values())[:MOST_ACTIVITIES]
        return self.run.model_copy(update={"steps": self.steps, "steps_done": self.steps_done, "activity": activity})
