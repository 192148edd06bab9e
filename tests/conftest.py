import shutil

import numpy as np
import pytest
from hypothesis import settings

from models.population.demonstration import demonstration_survey
from models.schematic.city import draw_city
from models.schematic.description import BUILTIN_CITIES, CityDescription
from orchestrator.loading import yaml_file
from tests.support import SHARED_DATA, sumo
from workers.sumo.netconvert import build_network
from workers.sumo.network_file import read_network

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def grid_file(tmp_path_factory):
    """4 × 4 signalled junctions A0 to D3, 150 m apart, with a dead end on each side. No car can reach D3top3."""
    folder = tmp_path_factory.mktemp("grid")
    layout = ["--grid", "--grid.number=4", "--grid.length=150", "--grid.attach-length=150"]
    sumo("netgenerate", *layout, "--tls.guess", "--tls.guess.threshold=1", "-o", "whole.net.xml", folder=folder)
    (folder / "closed.edg.xml").write_text('<edges><edge id="D3top3" allow="bus"/></edges>')
    sumo("netconvert", "-s", "whole.net.xml", "-e", "closed.edg.xml", "-o", "grid.net.xml", folder=folder)
    return folder / "grid.net.xml"


@pytest.fixture
def city(tmp_path, grid_file):
    """A user's folder with the grid in it."""
    (tmp_path / "my city, é").mkdir()
    shutil.copy(grid_file, tmp_path / "my city, é")
    return tmp_path / "my city, é"


@pytest.fixture(scope="session")
def namur_layout():
    return draw_city(CityDescription(**yaml_file.read(BUILTIN_CITIES / "namur.yaml").content))


@pytest.fixture(scope="session")
def namur_file(tmp_path_factory, namur_layout):
    path = tmp_path_factory.mktemp("namur") / "namur.net.xml.gz"
    build_network(namur_layout, path)
    return path


@pytest.fixture(scope="session")
def namur(namur_file):
    return read_network(namur_file)[0]


@pytest.fixture(scope="session")
def survey():
    return demonstration_survey(np.random.default_rng(0))


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the folder of real data is absent; ORCHESTRATOR_TEST_DATA names it")
    return SHARED_DATA
