"""From a scenario file, those that it extends and `--set`, to a checked scenario and its inputs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from models.demand.settings import TrafficSettings
from models.errors import InputError
from models.sensors.settings import SensorSettings
from orchestrator import yaml_file
from orchestrator.inputs import READERS, Inputs
from orchestrator.scenario import Scenario
from orchestrator.yaml_file import Document, Key
from workers.counts.settings import CountSettings
from workers.sumo.user_files import require_file

MAX_EXTENDS = 20
VALID_KEYS = set(yaml_file.keys_of(Scenario))
NETWORKS = [("network", source) for source in ("file", "builtin", "schematic", "osm")]
REPLACES: dict[Key, list[Key]] = {
    ("sumocfg",): [("network",), ("population",), ("demand",)],
    ("demand", "files"): [("population",), *(("demand", name) for name in TrafficSettings.model_fields)],
    ("sensors", "file"): [("sensors", "sample")],
    ("counts", "file"): [("sensors", "sample")],
    **{source: [other for other in NETWORKS if other != source] for source in NETWORKS},
}
"""A key displaces these when they are inherited. Otherwise it is an error to have both."""


@dataclass(frozen=True)
class Entry:
    value: Any
    where: str


Entries = dict[Key, Entry]


def load_scenario(path: Path, overrides: Sequence[str] = ()) -> tuple[Scenario, Inputs]:
    """Raises one InputError with all the problems of the scenario and its files."""
    problems: list[str] = []
    entries: Entries = {}
    for document, folder in [*_chain(path, "scenario"), *_overrides(overrides, problems)]:
        _lay_over(entries, dict(_flatten(document, document.content, (), (), folder)))

    def where(key: Key) -> str:
        related = [entry for known, entry in entries.items() if _under(known, key) or _under(key, known)]
        return related[0].where if related else path.name

    scenario = None
    try:
        scenario = Scenario.model_validate(_nest(entries))
    except ValidationError as error:
        problems += yaml_file.explain(error, Scenario, where)
    problems += _conflicts(entries, path)
    inputs = Inputs()
    with suppress(ValidationError):
        inputs.sensor_settings = SensorSettings.model_validate(_nest(entries).get("sensors"))
    with suppress(ValidationError):
        inputs.count_settings = CountSettings.model_validate(_nest(entries).get("counts"))
    for key, read in READERS.items():
        if key in entries:
            try:
                read(inputs, entries[key].value, f"{where(key)}: {'.'.join(key)}")
            except InputError as error:
                problems += error.args
    if problems or scenario is None:
        raise InputError(*problems)
    return scenario, inputs


def _chain(path: Path, named_in: str, extended_by: tuple[Path, ...] = ()) -> list[tuple[Document, Path]]:
    """The file and those that it extends, the most basic first, each with the folder of its paths."""
    require_file(path, named_in)
    if path.resolve() in extended_by or len(extended_by) > MAX_EXTENDS:
        raise InputError(f"{named_in}: {path.name} extends itself, or more than {MAX_EXTENDS} files.")
    document = yaml_file.read(path)
    chain = [(document, path.absolute().parent)]
    if (base := document.content.pop("extends", None)) is None:
        return chain
    named_in = f"{document.where(('extends',))}: extends"
    if not isinstance(base, str):
        raise InputError(f"{named_in}: should be one file name.")
    return _chain(path.parent / Path(base).expanduser(), named_in, (*extended_by, path.resolve())) + chain


def _overrides(overrides: Sequence[str], problems: list[str]) -> Iterator[tuple[Document, Path]]:
    for override in overrides:
        key, equals, text = override.partition("=")
        try:
            if not equals or not key.strip():
                raise InputError(f"--set {override}: should be KEY=VALUE, such as demand.vehicles=50000.")
            yield Document("--set", {key.strip(): yaml_file.parse(text, f"--set {key}").content}), Path.cwd()
        except InputError as error:
            problems += error.args


def _flatten(document: Document, value: Any, written: Key, key: Key, folder: Path) -> Iterator[tuple[Key, Entry]]:
    """Each value under its full key. `a.b: 1` is the same as `a: {b: 1}`."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flatten(document, inner, (*written, name), (*key, *name.split(".")), folder)
        if value or key in VALID_KEYS or not key:
            return
    if key == ("demand", "files") and isinstance(value, str):
        value = [value]
    yield (
        key,
        Entry(
            _anchor(value, folder) if key in READERS and key[-1] != "builtin" else value,
            document.where(written),
        ),
    )


def _anchor(value: Any, folder: Path) -> Any:
    if isinstance(value, list):
        return [_anchor(item, folder) for item in value]
    return folder / Path(value).expanduser() if isinstance(value, str) else value


def _under(key: Key, section: Key) -> bool:
    return key[: len(section)] == section


def _lay_over(entries: Entries, layer: Entries) -> None:
    """A null takes a key, or a whole section, back to its default."""
    for key, entry in layer.items():
        displaced = [key]
        if entry.value is not None:
            displaced += [other for it, others in REPLACES.items() if _under(key, it) for other in others]
        for known in [it for it in entries if _under(key, it) or any(_under(it, other) for other in displaced)]:
            del entries[known]
    entries.update({key: it for key, it in layer.items() if it.value is not None or key not in VALID_KEYS})


def _nest(entries: Entries) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    # The longest keys go first, so that a value in place of a section survives, to be reported.
    for key in sorted(entries, key=len, reverse=True):
        section = nested
        for name in key[:-1]:
            section = section.setdefault(name, {})
        section[key[-1]] = entries[key].value
    return nested


def _conflicts(entries: Entries, path: Path) -> list[str]:
    clashes = {
        frozenset((key, other)): f"{entry.where}: {'.'.join(other)}: cannot be used together with {'.'.join(key)}."
        for key, sections in REPLACES.items()
        for other, entry in entries.items()
        if any(_under(it, key) for it in entries) and any(_under(other, section) for section in sections)
    }
    problems = list(clashes.values())
    if not any(key[0] in ("sumocfg", "network") for key in entries):
        problems.append(f"{path.name}: network: is required, with a file, builtin, schematic or osm; or give sumocfg.")
    return problems
