"""Opening the files that a scenario names, far enough to find their problems before anything runs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from models.errors import InputError
from models.population.settings import PopulationSettings
from models.schematic.description import BUILTIN_CITIES, CityDescription
from models.sensors.settings import SensorSettings
from orchestrator.loading import yaml_file
from workers.counts.settings import CountSettings
from workers.file_tree import FileTree
from workers.sumo import confinement, user_files, xml_files
from workers.sumo.user_files import UserFiles

LARGE_COUNTS_BYTES = 2_000_000


Scrutiny = Literal["thorough", "usual", "upload", "none"]
"""How closely files are looked at before anything runs. What is not found then, their stage finds.

`thorough` reads all tables, `usual` all but large counts, and the others none. `upload` checks that SUMO's files
cannot reach outside the upload.
"""


@dataclass
class Inputs:
    tree: FileTree
    scrutiny: Scrutiny
    network: Path | CityDescription | None = None
    sumo_files: UserFiles | None = None
    population_settings: PopulationSettings | None = None
    sensor_settings: SensorSettings | None = None
    count_settings: CountSettings | None = None
    """These three say how to read their files. None if they are wrong themselves."""


Reader = Callable[[Inputs, Any, str], None]
"""Takes a key's value and where it stands. A value of the wrong type is the scenario model's to report."""


def _of_a_file(read: Callable[[Inputs, Path, str], None]) -> Reader:
    def reader(inputs: Inputs, path: Any, where: str) -> None:
        if isinstance(path, Path):
            inputs.tree.require(path, where)
            read(inputs, path, where)

    return reader


def _of_a_table(read: Callable[[Inputs, Path, str], None]) -> Reader:
    def reader(inputs: Inputs, path: Path, where: str) -> None:
        if inputs.scrutiny in ("thorough", "usual"):
            read(inputs, path, where)

    return _of_a_file(reader)


@_of_a_file
def _network(inputs: Inputs, path: Path, where: str) -> None:
    if path.suffix.lower() != ".pbf" and (root := xml_files.root_of(path).tag) not in ("net", "osm"):
        raise InputError(f"{where}: {path.name} holds <{root!s}>, not a SUMO network or an OpenStreetMap extract.")
    if inputs.scrutiny == "upload":
        confinement.check_network(path)
    inputs.network = path


def _schematic(inputs: Inputs, path: Path, where: str) -> None:
    document, problems = yaml_file.read(path), list[str]()
    inputs.network = yaml_file.validate(CityDescription, document.content, document.where, problems)
    if problems:
        raise InputError(*problems)


def _builtin(inputs: Inputs, name: Any, where: str) -> None:
    for path in BUILTIN_CITIES.glob("*.yaml"):
        if path.stem == name:
            _schematic(inputs, path, where)


@_of_a_table
def _survey(inputs: Inputs, path: Path, where: str) -> None:
    from workers.people.survey_file import read_survey  # Only a scenario with a survey waits for pandas to load.

    if settings := inputs.population_settings:
        survey = read_survey(path, settings, settings)
        if settings.diaries.file and settings.diaries.file.is_file():
            from workers.people.diaries_file import read_diaries

            read_diaries(settings.diaries.file, settings.diaries, survey, settings)


@_of_a_table
def _totals(inputs: Inputs, path: Path, where: str) -> None:
    from workers.people.totals_file import read_totals

    if inputs.population_settings:
        read_totals(path, inputs.population_settings.totals)


@_of_a_table
def _zones(inputs: Inputs, path: Path, where: str) -> None:
    from workers.people.zones_file import read_zones

    if inputs.population_settings:
        read_zones(path, inputs.population_settings.zones)


@_of_a_file
def _present(inputs: Inputs, path: Path, where: str) -> None:
    """For a file that is read with another, or only by its stage."""


@_of_a_table
def _sensors(inputs: Inputs, path: Path, where: str) -> None:
    from workers.counts.sensors_file import read_sensors

    if inputs.sensor_settings:
        read_sensors(path, inputs.sensor_settings.columns)


@_of_a_table
def _counts(inputs: Inputs, path: Path, where: str) -> None:
    from workers.counts.counts_file import read_counts

    if inputs.count_settings and (inputs.scrutiny == "thorough" or path.stat().st_size < LARGE_COUNTS_BYTES):
        read_counts(path, inputs.count_settings)


def _route_files(inputs: Inputs, paths: Any, where: str) -> None:
    if isinstance(paths, list) and all(isinstance(path, Path) for path in paths):
        inputs.sumo_files = user_files.from_route_files(paths, where, inputs.tree)
        if inputs.scrutiny == "upload":
            confinement.check_files(inputs.sumo_files)


@_of_a_file
def _sumocfg(inputs: Inputs, path: Path, where: str) -> None:
    if inputs.scrutiny == "upload":
        confinement.check_configuration(path)
    network, inputs.sumo_files = user_files.from_sumocfg(path, inputs.tree)
    if inputs.scrutiny == "upload":
        confinement.check_files(inputs.sumo_files)
    _network(inputs, network, f"{path.name}, net-file")


READERS: dict[yaml_file.Key, Reader] = {
    ("network", "file"): _network,
    ("network", "builtin"): _builtin,
    ("network", "schematic"): _of_a_file(_schematic),
    ("population", "survey"): _survey,
    ("population", "saved_model"): _present,
    ("population", "diaries", "file"): _present,
    ("population", "totals", "file"): _totals,
    ("population", "zones", "file"): _zones,
    ("demand", "files"): _route_files,
    ("sensors", "file"): _sensors,
    ("counts", "file"): _counts,
    ("sumocfg",): _sumocfg,
}
