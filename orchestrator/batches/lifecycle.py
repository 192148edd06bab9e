"""Beginning and closing a batch, the same for the daemon's clock and for `orchestrator batch`."""

import shutil
from collections.abc import Callable
from contextlib import nullcontext
from datetime import date
from pathlib import Path

import requests

from models.errors import InputError, RunError
from orchestrator.batches import drift
from orchestrator.batches.ledger import Batch, BatchSummary, Ledger
from orchestrator.batches.schedules import Schedule
from orchestrator.client.intake import Checked, snapshots_of
from orchestrator.machine import Machine
from orchestrator.queue import presence
from orchestrator.queue.history import IS_ACTIVE, Ending, History, NewRun
from orchestrator.queue.runs import new_id
from orchestrator.results.publishing import untouched_run
from workers import web

WEBHOOK_RETRIES, WEBHOOK_BACKOFF_S, WEBHOOK_TIMEOUT_S = 4, 1, 20


class Batches:
    def __init__(self, machine: Machine, history: History) -> None:
        self._machine, self._history, self.ledger = machine, history, Ledger(history.database)

    def begin(
        self,
        name: str,
        schedule: Schedule,
        file: Path,
        day: date,
        *,
        owner: str | None = None,
        queued: bool = True,
        also: Callable[[], None] = lambda: None,
    ) -> tuple[Batch, list[tuple[NewRun, Checked]]]:
        """Its runs go to the daemon if `queued`. `also` is part of the same transaction.

        A scenario that is wrong, such as one whose counts have not come, is refused and holds up no other.
        """
        batch, history, home = Batch(new_id(name), name, schedule, day, owner), self._history, self._machine.home
        runs, refused = list[tuple[NewRun, Checked]](), list[tuple[NewRun, str]]()
        for order in schedule.orders(file, day):
            try:
                checked = Checked.of(order, self._machine, "none")
                if any(run.name == checked.plan.name for run, _ in runs):
                    raise InputError(
                        f'{order.scenario.name}: another scenario of the batch is called "{checked.plan.name}".'
                    )
                runs.append((checked.as_run(home), checked))
            except (InputError, OSError) as error:
                run_id = new_id(order.scenario.stem)
                refused.append((NewRun(run_id, order.scenario.stem, order, home / "runs" / run_id), str(error)))
        with snapshots_of(history, runs) if queued else nullcontext(), history.database.transaction():
            for other in self.ledger.where("schedule = ? AND finished_at IS NULL", name):
                raise RunError(f"The batch {other.id} has not ended, and those of one schedule never overlap.")
            self.ledger.add(batch)
            added = [run for run, _ in (*runs, *refused)]
            history.add(added, owner=None if queued else owner, batch=batch.id)
            for run, message in refused:
                history.end(history.get(run.id), Ending("refused", message))
            also()
        return batch, runs

    def unattended(self) -> list[Batch]:
        """Those whose runs have ended, and that no command is there to close."""
        self._history.end_abandoned()
        ended = self.ledger.where(
            f"NOT announced AND id NOT IN (SELECT batch FROM runs WHERE {IS_ACTIVE} AND batch NOTNULL)"
        )
        return [it for it in ended if not (it.owner and presence.is_present(self._machine.home, it.owner))]

    def close(self, batch: Batch) -> tuple[BatchSummary, RunError | None]:
        """With the webhook's failure, if it had one. After a crash this is repeated, so it may be called twice."""
        self.ledger.close(batch, drift.summarise(batch, self._history))
        (summary,) = self.ledger.summaries(1, "id = ?", batch.id)
        self._thin_out(batch)
        problem = _announce(batch, summary)
        self.ledger.mark_announced(batch)
        return summary, problem

    def _thin_out(self, batch: Batch) -> None:
        """Failed batches push no good one out, and a folder that anyone has changed or added to stays."""
        if batch.schedule.keep is None:
            return
        kept = self.ledger.where(
            "schedule = ? AND status != 'failed' ORDER BY rowid DESC LIMIT 1 OFFSET ?",
            batch.name,
            batch.schedule.keep - 1,
        )
        older = (
            "batch IN (SELECT id FROM batches WHERE schedule = ? AND rowid < (SELECT rowid FROM batches WHERE id = ?))"
        )
        for run in self._history.where(older, batch.name, kept[0].id) if kept else ():
            if run.folder.exists() and untouched_run(run.folder):
                shutil.rmtree(run.folder)


def _announce(batch: Batch, summary: BatchSummary) -> RunError | None:
    if url := batch.schedule.webhook:
        try:
            with web.session(retries=WEBHOOK_RETRIES, backoff_s=WEBHOOK_BACKOFF_S) as client:
                client.post(str(url), json=summary, timeout=WEBHOOK_TIMEOUT_S).raise_for_status()
        except requests.RequestException as error:
            # Its address may hold a secret.
            answer = type(error).__name__ if error.response is None else f"status {error.response.status_code}"
            return RunError(f"The webhook at {url.host} did not take the summary of {batch.id}: {answer}.")
    return None
