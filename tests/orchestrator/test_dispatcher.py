"""The order of steps, on two cores that finish one step whenever the test says so."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from orchestrator.cache.store import Artifact
from orchestrator.engine.dispatcher import Dispatcher
from orchestrator.engine.journal import Journal
from orchestrator.planning import stages
from orchestrator.planning.steps import Step
from orchestrator.queue.tallies import Tallies


class Cores:
    cpus = 2

    def __init__(self, home, threads):
        self.dispatcher, self.home, self.threads = Dispatcher(None, Tallies()), home, threads
        self.dispatcher.workers, self.started, self.running = self, [], []

    def start(self, step, parents, ended, cores):
        self.started.append(step.settings["name"])
        self.running.append(ended)
        return lambda: self.running.remove(ended)

    def add(self, names, priority=0, *, chained=False):
        steps = []
        for name in names:
            steps.append(
                Step(
                    stages.MAP,
                    "s",
                    "v",
                    None,
                    {"before": steps[-1]} if chained and steps else {},
                    {"name": name},
                    effort=9 if name.isupper() else 1,
                )
            )
        journal = Journal(SimpleNamespace(id="run", priority=priority, submitted_at=len(self.started)), self.home)
        done = self.threads.submit(self.dispatcher.build, journal, steps, {})
        self.dispatcher.turn(5)
        return journal, done

    def finish_all(self):
        while self.running:
            self.running.pop()(Artifact(Path(), {}, 1, "", cached=False))
            self.dispatcher.turn(5)


@pytest.fixture
def cores(tmp_path):
    with ThreadPoolExecutor(4) as threads:
        yield Cores(tmp_path, threads)


def test_a_short_run_keeps_a_core_from_a_sweep_that_has_had_its_share(cores):
    sweep, _ = cores.add("abcdef")
    sweep.used_s = 100
    cores.add("123", chained=True)
    cores.finish_all()
    assert "".join(cores.started) == "ab123cdef"


def test_the_longest_step_starts_first(cores):
    cores.add("abcD")
    assert cores.started == ["D", "a"]
    cores.finish_all()


def test_priority_beats_fairness(cores):
    urgent, _ = cores.add("abcd", priority=1)
    urgent.used_s = 1000
    cores.add("12")
    cores.finish_all()
    assert "".join(cores.started) == "abcd12"


def test_two_runs_share_a_step_and_cancelling_one_leaves_it_to_the_other(cores):
    first, cancelled = cores.add("ab")
    _, second = cores.add("ac")
    first.cancelled = True
    cores.dispatcher.turn(0)
    assert len(cores.running) == 2
    cores.finish_all()
    assert "".join(cores.started) == "abc" and second.result() is None and cancelled.exception()
