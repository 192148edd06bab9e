"""What an uploaded scenario's SUMO files may and may not hold."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import InputError
from tests.support import ROOT, run_steps, variants_of, write
from workers.file_tree import FileTree

TRIP = '<trip id="t" depart="0" from="left0A0" to="D2right2"/>'


@given(st.lists(st.sampled_from(["..", ".", "/", "//", "a", "~", "${HOME}", "%2e%2e", "x"])).map("/".join))
def test_no_name_leads_out_of_a_copy(name):
    tree = FileTree(ROOT / "copy", {"x": "/../../elsewhere"})
    path = tree.resolve(ROOT / "copy/deep/folder", name, variables=True)
    assert path.is_relative_to(tree.root) and ".." not in path.parts


def upload(city, option="", additional="", routes=f"<routes>{TRIP}</routes>", keys=""):
    write(city / "r.xml", routes)
    write(city / "a.xml", f"<additional>{additional}</additional>")
    write(city / "w.xml", '<meandata><include href="/outside.xml"/></meandata>')
    files = '<net-file value="grid.net.xml"/><route-files value="r.xml"/><additional-files value="a.xml"/>'
    write(city / "c.sumocfg", f"<configuration>{files}{option}</configuration>")
    return variants_of(write(city / "s.yaml", f"{{name: s, sumocfg: c.sumocfg, {keys}}}"), scrutiny="upload")


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"option": '<phemlight-path value="."/>'}, "phemlight-path"),
        ({"option": '<save-state.suffix value="/../../x"/>'}, "save-state.suffix"),
        ({"option": '<scale-suffix value="${HOME}"/>'}, "a variable"),
        ({"option": '<weight-files value="w.xml"/>'}, 'href="/outside.xml"'),
        ({"additional": '<vType id="v"><param key="device.fcd-replay.file" value="/x"/></vType>'}, 'value="/x"'),
        ({"additional": '<vType id="v"><param key="device.ssm.fil&#101;" value="/x"/></vType>'}, 'value="/x"'),
        ({"additional": '<vType id="v" emissionClass="PHEMlight/../../x"/>'}, "emissionClass"),
        ({"routes": '<!DOCTYPE routes [<!ENTITY e SYSTEM "/x">]><routes/>'}, "a DOCTYPE"),
        ({"routes": '<routes xmlns="x"/>'}, "namespace"),
        ({"routes": '<include href="/x"/>'}, 'href="/x"'),
        ({"keys": "simulation.backend: traci"}, "cannot use traci"),
    ],
    ids=range(11),
)
def test_what_could_reach_other_files_is_refused(city, parts, cause):
    with pytest.raises(InputError, match=cause):
        upload(city, **parts)


def test_a_network_may_not_include_a_file(city):
    network = city / "grid.net.xml"
    write(network, network.read_text().replace("</net>", '<include href="/x"/></net>'))
    with pytest.raises(InputError, match='href="/x"'):
        upload(city)


def test_outputs_are_allowed_and_land_in_the_simulations_own_folder(city):
    loop = f'<inductionLoop id="i" lane="left0A0_0" pos="9" period="60" file="{city}/loop.xml"/>'
    assert upload(city, f'<tripinfo-output value="{city}/trips.xml"/><end value="0:10:00"/>', loop)
    made = run_steps(city / "s.yaml", until="simulate")
    assert len(list((made.folder / "outputs").iterdir())) == 2
    assert not (city / "loop.xml").exists() and not (city / "trips.xml").exists()


@pytest.mark.parametrize("name", ["bologna", "wildau"])
def test_real_scenarios_can_be_uploaded(shared_data, tmp_path, name):
    sumocfg = min((shared_data / name).rglob("*.sumocfg"))
    assert variants_of(write(tmp_path / "s.yaml", f"{{name: s, sumocfg: '{sumocfg}'}}"), scrutiny="upload")
