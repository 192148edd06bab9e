"""What Prometheus reads. Labels are states, stages, and the schedules' names and scenarios, so they are bounded."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from statistics import fmean
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from orchestrator.batches.ledger import Ledger
from orchestrator.daemon.context import Context
from orchestrator.planning import stages
from orchestrator.planning.steps import Stage
from orchestrator.queue import tallies
from orchestrator.queue.runs import ACTIVE, State

STAGES = sorted({it.name for it in vars(stages).values() if isinstance(it, Stage)})
BY_STAGE = {
    "cache_hits": "Steps that the cache answered.",
    "retries": "Steps that were tried again after a crash.",
    "failures": "Steps that failed for good.",
}
OF_SIMULATIONS = {
    "simulated_seconds": "Simulated time.",
    "vehicles": "Vehicles that were simulated.",
    "teleports": "Teleports in all simulations.",
}
FIGURES = {
    "count_rmse": ("calibration_rmse", "Error against the counts, held out if any are, in vehicles an interval."),
    "virtual_sensor_rmse": ("virtual_sensor_rmse", "Held-out error of the virtual sensors, in vehicles an interval."),
    "mean_time_loss_s": ("time_loss_seconds", "Mean time loss of a trip."),
}
Values = Mapping[tuple[str, ...], float]


class Metrics(Collector):
    def __init__(self, daemon: Context) -> None:
        self._daemon, self._history = daemon, daemon.desk.history
        self._ledger = Ledger(self._history.database)

    def collect(self) -> Iterator[Metric]:
        for part in (self._machine, self._runs, self._stages, self._schedules, self._figures):
            yield from part()

    def _machine(self) -> Iterator[Metric]:
        keeper, usage = self._daemon.keeper, shutil.disk_usage(self._history.home)
        yield _gauge("ready", "Whether Ray takes work.", {(): keeper.ready is not None})
        yield _counter("engine_restarts", "Times that Ray had to be started again.", {(): keeper.restarts})
        yield _gauge("disk_free_bytes", "On the home's disk.", {(): usage.free})
        yield _gauge("disk_size_bytes", "Of the home's disk.", {(): usage.total})

    def _runs(self) -> Iterator[Metric]:
        self._history.end_abandoned()
        found = self._history.counts()
        counts: Values = {(state,): found.get(state, 0) for state in get_args(State)}
        yield _gauge("queue_depth", "Runs that wait.", {(): counts["queued",]})
        yield _gauge("runs", "Runs in the history.", counts, "state")
        ended = {state: count for state, count in counts.items() if state[0] not in ACTIVE}
        yield _counter("runs_ended", "Runs that have ended.", ended, "state")
        latest = self._history.database.execute(
            "SELECT max(progressed_at) FROM (SELECT progressed_at FROM runs WHERE state = 'running')"
        )[0][0]
        yield _gauge("progress_timestamp_seconds", "When a running run last moved.", {(): latest} if latest else {})

    def _stages(self) -> Iterator[Metric]:
        saved = tallies.saved(self._history.database)
        durations = HistogramMetricFamily("orchestrator_stage_duration_seconds", "Of built steps.", labels=["stage"])
        for stage in STAGES:
            counts = accumulate(saved[tallies.bucket_name(it), stage] for it in tallies.DURATION_BOUNDS_S)
            buckets = list(zip(map(floatToGoString, tallies.DURATION_BOUNDS_S), counts, strict=True))
            durations.add_metric([stage], buckets, saved["stage_seconds", stage])
        yield durations
        for name, text in BY_STAGE.items():
            yield _counter(name, text, {(stage,): saved[name, stage] for stage in STAGES}, "stage")
        for name, text in OF_SIMULATIONS.items():
            yield _counter(name, text, {(): saved[name, ""]})

    def _schedules(self) -> Iterator[Metric]:
        due = self._daemon.clock.next_times()
        last = {(name,): summary for name in self._names() if (summary := self._ledger.last_summary(name))}
        gauges: dict[str, tuple[str, Values]] = {
            "due_timestamp_seconds": ("When its next batch should start.", {(k,): it for k, it in due.items()}),
            "last_success_timestamp_seconds": (
                "When a batch last ended healthy; 0 if none has.",
                {(name,): self._ledger.last_success(name) for name in self._names()},
            ),
            "last_failed": ("Whether its last batch failed.", {k: it["status"] == "failed" for k, it in last.items()}),
            "last_drifts": ("Figures that drifted in its last batch.", {k: len(it["drift"]) for k, it in last.items()}),
        }
        for name, (text, values) in gauges.items():
            yield _gauge(f"schedule_{name}", text, values, "schedule")

    def _figures(self) -> Iterator[Metric]:
        """Means over the variants of each schedule's last batch, and of the latest run outside any."""
        latest = self._history.where("batch IS NULL AND figures != '{}' ORDER BY finished_at DESC LIMIT 1")
        runs = {("", ""): latest[0]} if latest else {}
        for name in self._names():
            if summary := self._ledger.last_summary(name):
                runs |= {(name, run.name): run for run in self._history.where("batch = ?", summary["id"])}
        figures = {labels: self._history.figures_of(run).values() for labels, run in runs.items()}
        for figure, (name, text) in FIGURES.items():
            means = {labels: [it[figure]["mean"] for it in own if figure in it] for labels, own in figures.items()}
            yield _gauge(name, text, {labels: fmean(it) for labels, it in means.items() if it}, "schedule", "scenario")

    def _names(self) -> Iterable[str]:
        return list(self._daemon.clock.schedules)


def _gauge(name: str, text: str, values: Values, *labels: str) -> Metric:
    return _filled(GaugeMetricFamily(f"orchestrator_{name}", text, labels=labels), values)


def _counter(name: str, text: str, values: Values, *labels: str) -> Metric:
    return _filled(CounterMetricFamily(f"orchestrator_{name}", text, labels=labels), values)


def _filled(family: GaugeMetricFamily | CounterMetricFamily, values: Values) -> Metric:
    for labels, value in values.items():
        family.add_metric(labels, float(value))
    return family
