from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import small_city

from models.errors import InputError
from orchestrator.batches.clock import Clock
from orchestrator.batches.drift import has_drifted
from orchestrator.batches.ledger import Ledger
from orchestrator.batches.schedules import Schedule, read_schedules
from orchestrator.loading.dates import fill_in
from orchestrator.machine import Machine
from orchestrator.queue.history import IS_ACTIVE, Ending, History
from tests.support import ROOT, variants_of, write

BRUSSELS = ZoneInfo("Europe/Brussels")


@given(st.integers(0, 4), st.integers(0, 59), st.sampled_from([(3, 25), (10, 28)]), st.integers(300, 5000))
def test_a_nightly_batch_is_due_once_each_day_across_a_clock_change(hour, minute, start, step_s):
    schedule = Schedule(cron=f"{minute} {hour} * * *", timezone=BRUSSELS, scenarios=["s"])
    first = datetime(2027, *start, 12, tzinfo=BRUSSELS)
    handled_s, days = first.timestamp(), []
    for now_s in range(int(handled_s), int(handled_s) + 5 * 86_400, step_s):
        if due_s := schedule.last_due(handled_s, now_s):
            handled_s = due_s
            days.append(schedule.day_at(due_s))
    assert days == [first.date() + timedelta(it) for it in range(1, 6)]


def test_after_downtime_one_batch_catches_up_and_the_next_waits_for_it(tmp_path):
    small_city(tmp_path)
    file = write(tmp_path / "n.yaml", "schedules: {n: {cron: 0 2 * * *, timezone: UTC, scenarios: [small.yaml]}}")
    machine, history = Machine(home=tmp_path / "home", schedules=file), History(tmp_path / "home")
    due_s = Clock(machine, history).next_times()["n"]

    def days_begun_by(now_s):
        Clock(machine, history).tick(now_s)
        return [(it.day - datetime.fromtimestamp(due_s, ZoneInfo("UTC")).date()).days for it in ledger.where("1")]

    ledger = Ledger(history.database)
    assert days_begun_by(due_s - 1) == []
    assert days_begun_by(due_s + 3.5 * 86_400) == days_begun_by(due_s + 5 * 86_400) == [3]
    history.end(*history.where(IS_ACTIVE), Ending("healthy"))
    assert sorted(days_begun_by(due_s + 5 * 86_400)) == [3, 5]
    assert ledger.last_summary("n")["status"] == "healthy"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("cron: 0 25 * * *, timezone: UTC", "cron: should be a cron expression"),
        ("cron: 0 2 * * *, timezone: Europe/Namur", "Europe/Namur"),
        ("cron: 0 2 * * *", "timezone: is required"),
    ],
)
def test_a_wrong_schedule_gets_its_cause(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        read_schedules(write(tmp_path / "n.yaml", f"schedules: {{n: {{{keys}, scenarios: [s.yaml]}}}}"))


def test_the_shipped_batch_runs_brussels_both_ways_and_the_sweep_with_a_fresh_seed():
    file = ROOT / "scenarios/nightly.yaml"
    orders = read_schedules(file)["nightly"].orders(file, date(2027, 3, 1))
    loaded = [variants_of(it.folder / it.scenario, *it.overrides, date=it.date, scrutiny="none") for it in orders]
    assert [len(it) for it in loaded] == [1, 1, 9]
    assert {variant.scenario.seed for it in loaded for variant in it} == {20270301}


def test_dates_are_filled_in_and_other_variables_are_left():
    assert (
        fill_in("${date} ${date-1:%d/%m} ${date+365} ${HOME}", date(2028, 3, 1))
        == "2028-03-01 29/02 2029-03-01 ${HOME}"
    )


def test_a_change_within_the_noise_or_the_tolerance_is_no_drift():
    def figure(mean, half=None):
        return {"mean": mean, "high": half and mean + half}

    assert has_drifted(figure(100), figure(111), 0.1) and not has_drifted(figure(100), figure(109), 0.1)
    assert not has_drifted(figure(100, 15), figure(120, 15), 0.1) and has_drifted(figure(100, 5), figure(120, 5), 0.1)
