"""From a scenario file, those that it extends and `--set`, to checked variants and their inputs."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from models.errors import InputError
from models.population.settings import PopulationSettings
from models.sensors.settings import SensorSettings
from orchestrator.loading import dates, sweep, yaml_file
from orchestrator.loading.entries import REPLACES, Entries, entries_of, from_overrides, merge, nest, under, where
from orchestrator.loading.inputs import READERS, Inputs, Scrutiny
from orchestrator.loading.scenario import Scenario
from orchestrator.order import Order
from workers.counts.settings import CountSettings
from workers.file_tree import FileTree

MAX_EXTENDS = 20
MAX_SIMULATIONS = 10_000
ON_READING = ("population", "sensors", "counts")
"""The sections that say how their files are read."""


@dataclass(frozen=True)
class Variant:
    name: str
    values: sweep.Values
    scenario: Scenario
    inputs: Inputs


def load_variants(order: Order, tree: FileTree, scrutiny: Scrutiny = "usual") -> list[Variant]:
    """Raises one InputError with all the problems of the scenario and its files."""
    problems: list[str] = []
    folder = tree.place(order.folder)
    path = tree.place(order.folder / order.scenario)
    overrides = [dates.fill_in(it, order.date) for it in order.overrides]
    layers = _chain(path, "scenario", tree, order.date)
    layers += from_overrides(overrides, problems, partial(tree.resolve, folder))
    loaded, opened = [], dict[str, Inputs]()
    for values, entries in sweep.expand(merge(layers)):
        scenario = yaml_file.validate(Scenario, nest(entries), where(entries, path.name), problems)
        problems += _conflicts(entries, path)
        reading = repr([(key, it.value) for key, it in entries.items() if key in READERS or key[0] in ON_READING])
        if reading not in opened:
            opened[reading] = _open_inputs(entries, problems, Inputs(tree, scrutiny))
        if scenario and scrutiny == "upload" and scenario.simulation.backend == "traci":
            problems.append(
                f"{path.name}: simulation.backend: an upload cannot use traci, which starts another program."
            )
        if scenario:
            loaded.append((sweep.typed(values, scenario), scenario, opened[reading]))
    if (count := sum(scenario.replications for _, scenario, _ in loaded)) > MAX_SIMULATIONS:
        problems.append(f"{path.name}: sweep: gives {count:,} simulations; the limit is {MAX_SIMULATIONS:,}.")
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return [Variant(name, *it) for name, it in zip(sweep.names_of([it[0] for it in loaded]), loaded, strict=True)]


def _chain(path: Path, named_in: str, tree: FileTree, day: date, extended_by: tuple[Path, ...] = ()) -> list[Entries]:
    """The file and those that it extends, the most basic first."""
    tree.require(path, named_in)
    if path.resolve() in extended_by or len(extended_by) > MAX_EXTENDS:
        raise InputError(f"{named_in}: {path.name} extends itself, or more than {MAX_EXTENDS} files.")
    document = yaml_file.read(path, day)
    if "schedules" in document.content:
        raise InputError(f"{path.name} holds schedules. Give it to `orchestrator batch`, or to `serve --schedules`.")
    base = document.content.pop("extends", None)
    chain = [entries_of(document, partial(tree.resolve, path.parent))]
    if base is None:
        return chain
    named_in = f"{document.where(('extends',))}: extends"
    if not isinstance(base, str):
        raise InputError(f"{named_in}: should be one file name.")
    return _chain(tree.resolve(path.parent, base), named_in, tree, day, (*extended_by, path.resolve())) + chain


def _open_inputs(entries: Entries, problems: list[str], inputs: Inputs) -> Inputs:
    with suppress(ValidationError):
        inputs.population_settings = PopulationSettings.model_validate(nest(entries).get("population"))
    with suppress(ValidationError):
        inputs.sensor_settings = SensorSettings.model_validate(nest(entries).get("sensors"))
    with suppress(ValidationError):
        inputs.count_settings = CountSettings.model_validate(nest(entries).get("counts"))
    for key, read in READERS.items():
        if key in entries:
            try:
                read(inputs, entries[key].value, f"{entries[key].where}: {'.'.join(key)}")
            except InputError as error:
                problems += error.args
    return inputs


def _conflicts(entries: Entries, path: Path) -> list[str]:
    clashes = {
        frozenset((key, other)): f"{entry.where}: {'.'.join(other)}: cannot be used together with {'.'.join(key)}."
        for key, sections in REPLACES.items()
        if any(under(it, key) for it in entries)
        for other, entry in entries.items()
        if any(under(other, section) for section in sections)
    }
    problems = list(clashes.values())
    if not any(key[0] in ("sumocfg", "network") for key in entries):
        problems.append(f"{path.name}: network: is required, with a file, builtin, schematic or osm; or give sumocfg.")
    return problems
