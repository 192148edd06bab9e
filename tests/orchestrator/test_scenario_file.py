import pytest

from models.errors import InputError
from tests.support import ROOT, plan_of, variants_of, write

NAMUR = "name: n\nnetwork: {builtin: namur}\n"


def scenario_of(path, overrides=()):
    (variant,) = variants_of(path, *overrides)
    return variant.scenario


def problems_of(path, *overrides):
    with pytest.raises(InputError) as raised:
        plan_of(path, *overrides)
    return list(raised.value.args)


@pytest.mark.parametrize(
    "path", sorted(set(ROOT.glob("scenarios/*.yaml")) - {ROOT / "scenarios/nightly.yaml"}), ids=lambda path: path.name
)
def test_shipped_scenarios_are_valid_and_named_after_their_files(path):
    assert plan_of(path).name == path.stem


def test_all_problems_come_at_once_with_line_key_and_spelling(city):
    text = """\
replicatons: 2
network: {file: gird.net.xml}
demand: {vehicles: -5}
simulation: {mode: mesoo, begin: 8:00, end: 7:00}
matching: {hops: [5, 1], alhpa: 0.3}
vehicles: 10
"""
    assert sorted(problems_of(write(city / "s.yaml", text), "seed=x")) == [
        '--set: seed: should be a valid integer, not "x".',
        's.yaml, line 1: replicatons: unknown key. Did you mean "replications"?',
        f's.yaml, line 2: network.file: {city}/gird.net.xml does not exist. Did you mean "grid.net.xml"?',
        's.yaml, line 3: demand.vehicles: should be greater than or equal to 1, not "-5".',
        's.yaml, line 4: simulation.end: should be later than simulation.begin (28800), not "7:00".',
        "s.yaml, line 4: simulation.mode: should be 'meso' or 'micro', not \"mesoo\". Did you mean \"meso\"?",
        's.yaml, line 5: matching.alhpa: unknown key. Did you mean "alpha"?',
        "s.yaml, line 5: matching.hops: should be [least, greatest], not [5, 1].",
        's.yaml, line 6: vehicles: unknown key. Did you mean "demand.vehicles"?',
        "s.yaml: name: is required.",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: n", "network: is required"),
        ("name: n\nnetwork: namur", "network: should be a section with keys"),
        (NAMUR + "demand: {vehicles: 100,000}", "demand.000: unknown key"),
        (NAMUR + "seed: 1\nseed: 2", 'line 4: "seed" is already on line 3'),
        (NAMUR + "demand:\n\tvehicles: 5", "line 4: not valid YAML"),
        (NAMUR + "extends: s.yaml", "extends itself"),
        (NAMUR + "demand: {files: grid.net.xml}", "holds <net>, not trips"),
        (NAMUR + "demand: {files: s.yaml}", "is not XML"),
        (NAMUR + "demand: {files: a.xml, vehicles: 5}", "cannot be used together with demand.files"),
        (NAMUR + "simulation: {interval: 1}", "limit of 10,000 intervals"),
        (NAMUR + "simulation: {begin: 25:00}", "Set simulation.end"),
        (NAMUR + "seed: &a [*a]", "over the limit"),
        (NAMUR + "seed: " + "[" * 2000, "over the limit"),
        ("name: n\nsumocfg: s.yaml", "is not a SUMO configuration"),
        ("- a list", "should hold YAML keys and values"),
    ],
    ids=range(15),
)
def test_a_wrong_scenario_gets_its_cause(city, text, message):
    assert message in "\n".join(problems_of(write(city / "s.yaml", text)))


def test_every_missing_file_of_a_sumocfg_is_named(city):
    write(city / "a.sumocfg", '<configuration><n v="grid.net.xml"/><r v="a.xml, b.xml"/></configuration>')
    problems = problems_of(write(city / "s.yaml", "{name: n, sumocfg: a.sumocfg}"))
    assert [problem.split(" does not")[0] for problem in problems] == [
        f"a.sumocfg, route-files: {city / name}" for name in ("a.xml", "b.xml")
    ]


def test_values_mean_what_they_say(tmp_path):
    text = "name: 007\nnetwork.builtin: namur\nsimulation: {begin: 7:30, end: 100_000}"
    scenario = scenario_of(write(tmp_path / "s.yaml", text))
    assert (scenario.name, scenario.simulation.begin, scenario.simulation.end) == ("007", 27_000, 100_000)


def test_extends_merges_keys_and_keeps_each_files_paths(city, tmp_path):
    write(
        city / "base.yaml", "{name: base, seed: 4, network: {file: grid.net.xml}, matching: {alpha: 0.5, epsilon: 1}}"
    )
    child = write(tmp_path / "child.yaml", f'{{extends: "{city.name}/base.yaml", matching: {{alpha: 0.7}}}}')
    scenario = scenario_of(child, ["matching.hops=[2, 3]", "seed=null"])
    assert scenario.network.file == city / "grid.net.xml"
    assert (scenario.matching.alpha, scenario.matching.epsilon, scenario.matching.hops) == (0.7, 1, (2, 3))
    assert scenario.seed == 1


def test_one_set_swaps_the_schematic_city_for_a_file(city, monkeypatch):
    monkeypatch.chdir(city)
    scenario = scenario_of(ROOT / "scenarios/namur_100k.yaml", ["network.file=grid.net.xml"])
    assert (scenario.network.builtin, scenario.network.file) == (None, city / "grid.net.xml")


def test_large_counts_are_read_in_advance_only_when_validating(tmp_path):
    write(tmp_path / "counts.csv", "nothing,known\n" + "1,2\n" * 500_000)
    path = write(tmp_path / "s.yaml", NAMUR + "counts.file: counts.csv")
    assert len(variants_of(path)) == 1
    with pytest.raises(InputError, match="has no column"):
        variants_of(path, scrutiny="thorough")
