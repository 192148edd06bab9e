import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from models.errors import InputError, RunError
from orchestrator.batches.ledger import Ledger
from orchestrator.cache import retention
from orchestrator.cache.store import MANIFEST, Store
from orchestrator.machine import Machine
from orchestrator.order import Order
from orchestrator.queue import database, logs, presence, tallies
from orchestrator.queue.history import MOST_RESTARTS, Ending, History, NewRun
from tests.support import ROOT, write


def add(history, name, priority=0, folder=None, **options):
    order = Order(scenario="s.yaml", priority=priority)
    history.add([NewRun(name, name, order, folder or history.home / "runs" / name)], **options)
    return history.get(name)


def test_the_queue_goes_by_priority_and_then_by_age_and_outlives_its_process(tmp_path):
    for name, priority in (("late", -1), ("first", 0), ("second", 0), ("urgent", 5), ("cancelled", 9)):
        add(History(tmp_path), name, priority)
    history, started = History(tmp_path), []
    assert history.cancel("cancelled").state == "cancelled"
    while run := history.next_in_queue():
        started += [run.id] * history.start(run)
    assert started == ["urgent", "first", "second", "late"]


def test_a_run_that_keeps_taking_the_engine_down_fails(tmp_path):
    history, states = History(tmp_path), []
    run = add(history, "run")
    while history.start(run):
        history.requeue()
        states.append(history.get("run").state)
    assert states == ["queued"] * MOST_RESTARTS + ["failed"]


def test_the_run_of_a_command_that_is_gone_is_interrupted_and_frees_its_folder(tmp_path):
    history = History(tmp_path)
    with presence.being(tmp_path, "command"):
        add(history, "run", folder=tmp_path / "out", owner="command")
        history.end_abandoned()
        assert history.next_in_queue() is None
        with pytest.raises(InputError, match="is taken by run"):
            add(history, "other", folder=tmp_path / "out")
    history.end_abandoned()
    assert history.get("run").state == "interrupted" and add(history, "other", folder=tmp_path / "out").is_active


def test_a_database_of_format_1_opens_whole_also_through_a_further_migration(tmp_path, monkeypatch):
    with sqlite3.connect(tmp_path / database.FILE) as connection:
        connection.executescript((ROOT / "tests/data/history_format_1.sql").read_text())
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, "ALTER TABLE runs ADD note TEXT"])
    history = History(tmp_path)
    assert history.order_of(history.next_in_queue()).overrides == ["seed=2"]
    assert history.figures_of(history.get("nightly_run"))["base"]["vehicles"]["mean"] == 60
    assert Ledger(history.database).where("1")[0].schedule.keep == 30
    monkeypatch.undo()
    with pytest.raises(RunError, match="written by a later release"):
        History(tmp_path)


def test_gc_takes_the_least_recently_used_and_spares_what_an_unfinished_run_needs(tmp_path):
    history, store = History(tmp_path), Store(tmp_path / "store")
    for age, key in enumerate(("new", "old", "found", "needed")):
        store.build(key, lambda folder: {"bytes": (folder / "data").write_bytes(bytes(100_000))})
        os.utime(store.root / key / MANIFEST, (0, 1000 - age))
    store.find("found")
    waiting, ended = add(history, "waiting"), add(history, "ended")
    history.set_needs(waiting, ["needed"])
    history.end(ended, Ending("healthy"))
    logs.append(tmp_path, "waiting", "a line")
    for name in ("waiting", "ended"):
        digest = shutil.copy(write(tmp_path / "file", name), write(history.snapshots.content(name), "")).name
        history.snapshots.lay_out(name, {Path("/s.yaml"): digest})
    result = write(ended.folder / "summary.json", "{}")
    for path in (*tmp_path.glob("logs/*"), *tmp_path.glob("inputs/*/*"), result):
        os.utime(path, (0, 0))

    assert retention.collect(Machine(home=tmp_path, cache_gb=0.00031), history).removed == 1
    assert not store.find("old") and store.find("new")
    retention.collect(Machine(home=tmp_path, cache_gb=0), history)
    assert {it.name for it in store.root.iterdir()} == {"needed", "drafts"}
    assert {it.stem for it in (*tmp_path.glob("logs/*"), *tmp_path.glob("inputs/*/*"))} == {"waiting"}
    assert result.exists()


def test_tallies_outlive_a_transaction_that_fails(tmp_path):
    database, counted = History(tmp_path).database, tallies.Tallies()
    counted.add("retries", "simulate", 2)
    with pytest.raises(sqlite3.OperationalError), counted.saving(database):
        database.execute("SELECT * FROM nowhere")
    counted.add("retries", "simulate")
    with counted.saving(database):
        pass
    assert tallies.saved(database) == {("retries", "simulate"): 3} and not counted
