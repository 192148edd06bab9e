import json
import re
from importlib.metadata import version

import jsonschema
import pytest
from ruamel.yaml import YAML

from models.errors import InputError
from orchestrator.loading.schema import json_schema, reference
from tests.support import ROOT, orchestrator, run_steps, write


def test_init_writes_valid_scenarios_and_overwrites_nothing(tmp_path):
    mine = write(tmp_path / "é x/scenarios/namur_50k.yaml", "{name: mine, network.builtin: namur}")
    assert f"Kept {mine}" in orchestrator("init", tmp_path / "é x", home=tmp_path).stdout
    assert mine.read_text().startswith("{name: mine") and json.loads(mine.with_name("scenario.schema.json").read_text())
    checked = orchestrator("validate", *mine.parent.glob("*.yaml"), home=tmp_path)
    assert checked.returncode == 0 and checked.stdout.count(": valid") == len(list(ROOT.glob("scenarios/*.yaml")))


def test_the_schema_takes_the_shipped_scenarios_and_the_manuals_and_finds_a_mistake():
    texts = [it.read_text() for it in ROOT.glob("scenarios/*.yaml")]
    texts += [
        it for page in ROOT.glob("docs/*.md") for it in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
    ]
    scenarios = [it for it in map(YAML(typ="safe", pure=True).load, texts) if not {"schedules", "districts"} & set(it)]
    assert len(scenarios) > 10
    for scenario in scenarios:
        jsonschema.validate(scenario, json_schema())
    for wrong in ({"demand": {"vehicle": 5}}, {"simulation": {"mode": "macro"}}, {"replications": 0}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, json_schema())


def test_the_reference_is_what_the_models_give_and_explains_every_key():
    assert (ROOT / "docs/reference.md").read_text() == reference() + "\n" and "|  |\n" not in reference()


def test_version_and_completion(tmp_path):
    assert orchestrator("--version", home=tmp_path).stdout == f"orchestrator {version('orchestrator')}\n"
    asked = {"_ORCHESTRATOR_COMPLETE": "complete_bash", "COMP_WORDS": "orchestrator sub", "COMP_CWORD": "1"}
    assert orchestrator(home=tmp_path, **asked).stdout.split() == ["submit"]


def test_doctor_names_what_is_broken_and_checks_the_rest(tmp_path):
    write(tmp_path / "libraries/torch.py", "raise ImportError('libtorch.so is missing')")
    done = orchestrator("doctor", home=tmp_path / "home", PYTHONPATH=str(tmp_path / "libraries"))
    assert done.returncode == 1 and [it[0] for it in done.stdout.splitlines()] == list("✓✓✗✓✓✓")
    assert "`import torch` fails: ImportError: libtorch.so is missing" in done.stdout


@pytest.mark.parametrize("size", ['number="1e12"', 'period="0.0001"', 'number="inf"'])
def test_a_demand_over_the_limit_is_refused_before_it_is_simulated(city, size):
    write(city / "f.xml", f'<routes><flow id="f" end="3600" {size} from="A0B0" to="B0C0"/></routes>')
    with pytest.raises(InputError, match="limit of 10,000,000 vehicles"):
        run_steps(write(city / "s.yaml", "{name: s, network.file: grid.net.xml, demand.files: f.xml}"), until="routes")
