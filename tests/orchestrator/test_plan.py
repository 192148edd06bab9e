import shutil

import pytest

from orchestrator.cache import keys
from tests.support import ROOT, plan_of, write

NAMUR = ROOT / "scenarios/namur_100k.yaml"
FROM_SIMULATION = {"simulate", "collect", "sensors", "map", "match"}


def changed(before, after):
    return {step.stage.name for step in after.steps if step.key not in {it.key for it in before.steps}}


@pytest.mark.parametrize(
    ("override", "stages"),
    [
        ("name=other", set()),
        ("health.max_share=0.5", set()),
        ("simulation.timeout=5", set()),
        ("matching.alpha=0.5", {"match"}),
        ("sensors.sample=5", {"sensors", "match"}),
        ("simulation.mode=micro", FROM_SIMULATION),
        ("demand.routing=free_flow", {"routes"} | FROM_SIMULATION),
        ("demand.vehicles=5", {"population", "trips", "routes"} | FROM_SIMULATION),
        ("replications=3", {"trips", "routes", "simulate", "collect", "match"}),
        ("seed=2", {"train", "population", "trips", "routes"} | FROM_SIMULATION),
    ],
)
def test_a_setting_reruns_only_the_stages_that_depend_on_it(override, stages):
    assert changed(plan_of(NAMUR), plan_of(NAMUR, override)) == stages


def test_keys_follow_the_content_of_files_and_not_their_place(city, tmp_path):
    write(city / "trips.xml", '<routes><include href="more.xml"/></routes>')
    write(city / "more.xml", "<routes/>")
    before = plan_of(write(city / "s.yaml", "{name: n, network: {file: grid.net.xml}, demand: {files: trips.xml}}"))
    moved = shutil.copytree(city, tmp_path / "moved")
    assert changed(before, plan_of(moved / "s.yaml")) == set()
    write(moved / "more.xml", "<routes> </routes>")
    assert changed(before, plan_of(moved / "s.yaml")) == {"routes"} | FROM_SIMULATION


def test_a_key_follows_the_code_that_the_stage_imports_and_no_other(tmp_path):
    for package in ("models", "workers"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "models/routing/delays.py").open("a") as file:
        file.write("YIELD_S = 3.0\n")
    modules = {step.stage.module for step in plan_of(NAMUR).steps}
    assert {it for it in modules if keys.code_digest(it, tmp_path) != keys.code_digest(it)} == {"workers.stages.routes"}
