from collections import Counter

import pytest

from models.errors import InputError
from tests.support import ROOT, plan_of, variants_of, write

SWEEP = ROOT / "scenarios/namur_sweep.yaml"
NAMUR = "name: n\nnetwork: {builtin: namur}\n"


def names(path, *overrides):
    return [variant.name for variant in variants_of(path, *overrides)]


def test_a_variant_is_the_scenario_with_its_values_set():
    plan = plan_of(SWEEP)
    assert len(plan.variants) == 9 and plan.variants[6].name == "vehicles-150000_pattern-balanced"
    assert plan.variants[6].values == {"demand.vehicles": 150_000, "demand.pattern": "balanced"}
    alone = plan_of(ROOT / "scenarios/namur_150k.yaml")
    assert [step.key for step in plan.variants[6].steps] == [step.key for step in alone.steps]


def test_variants_share_every_step_that_they_have_in_common():
    steps = {step.key: step.stage.name for step in plan_of(SWEEP, "sweep.matching.alpha=[0, 1]").steps}
    built = Counter(steps.values())
    assert [built[it] for it in ("network", "train", "simulate", "map", "match")] == [1, 1, 18, 9, 18]


def test_setting_a_swept_key_ends_the_sweep_over_it():
    assert names(SWEEP, "demand.vehicles=5") == [
        f"pattern-{it}" for it in ("balanced", "morning_heavy", "evening_heavy")
    ]
    assert names(SWEEP, "sweep.demand.pattern=null", "sweep.demand.vehicles=[5]") == ["vehicles-5"]
    assert names(SWEEP, "sweep=null") == ["base"]


def test_sections_lists_files_and_defaults_can_be_swept(city):
    text = "sweep: {network: [{builtin: brussels}, {file: grid.net.xml}], matching: {hops: [[2, 3], null]}}"
    variants = variants_of(write(city / "s.yaml", NAMUR + text))
    assert [it.name for it in variants[1:3]] == ["network-brussels_hops-default", "network-grid.net.xml_hops-2-3"]
    assert (variants[3].scenario.network.file, variants[3].scenario.network.builtin) == (city / "grid.net.xml", None)
    assert [it.scenario.matching.hops for it in variants[:2]] == [(2, 3), (1, 5)]


def test_values_that_give_one_name_are_numbered(city):
    for folder in ("a", "b"):
        write(city / folder / "my, trips.xml", "<routes/>")
    path = write(city / "s.yaml", NAMUR + 'sweep: {demand.files: ["a/my, trips.xml", "b/my, trips.xml"]}')
    assert names(path) == ["1_files-my-trips.xml", "2_files-my-trips.xml"]


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("{demand.vehicels: [1, 2]}", 'line 3: demand.vehicels: unknown key. Did you mean "vehicles"?'),
        ("{demand.vehicles: [5, -1]}", 'line 3: demand.vehicles: should be greater than or equal to 1, not "-1".'),
        ("{demand.vehicles: 5}", "sweep.demand.vehicles: should be a list"),
        ("{seed: []}", "should be a list"),
        ("{seed: [1, 1]}", "has the same value twice"),
        ("{name: [a, b]}", "cannot be swept"),
        ("[seed]", "should give keys with lists"),
        ("{network.file: [nowhere.xml]}", "nowhere.xml does not exist"),
        (f"{{seed: {list(range(100))}, demand.vehicles: {list(range(1, 12))}}}", "1,100 variants; the limit is 1,000"),
        (f"{{seed: {list(range(11))}, replications: [1000]}}", "11,000 simulations; the limit is 10,000"),
    ],
    ids=range(10),
)
def test_a_wrong_sweep_gets_its_cause_once(tmp_path, sweep, message):
    with pytest.raises(InputError) as raised:
        variants_of(write(tmp_path / "s.yaml", f"{NAMUR}sweep: {sweep}"))
    assert len(raised.value.args) == 1 and message in raised.value.args[0]
