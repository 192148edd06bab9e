"""Settings as flat entries that remember where they were written, laid over each other file by file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from models.demand.settings import TrafficSettings
from models.errors import InputError
from models.population.settings import ModelSettings
from orchestrator.loading import yaml_file
from orchestrator.loading.inputs import READERS
from orchestrator.loading.scenario import Scenario
from orchestrator.loading.yaml_file import Document, Key

SWEEP = ("sweep",)
VALID_KEYS = set(yaml_file.keys_of(Scenario))
NETWORKS = [("network", source) for source in ("file", "builtin", "schematic", "osm")]
REPLACES: dict[Key, list[Key]] = {
    ("sumocfg",): [("network",), ("population",), ("demand",)],
    ("demand", "files"): [("population",), *(("demand", name) for name in TrafficSettings.model_fields)],
    ("population", "saved_model"): [("population", name) for name in ModelSettings.model_fields],
    ("sensors", "file"): [("sensors", "sample")],
    ("counts", "file"): [("sensors", "sample")],
    **{source: [other for other in NETWORKS if other != source] for source in NETWORKS},
}
"""A key displaces these when they are inherited. Otherwise it is an error to have both."""


Locate = Callable[[str], Path]
"""From the name of a file, as it is written, to the file."""


@dataclass(frozen=True)
class Entry:
    value: Any
    where: str
    locate: Locate


Entries = dict[Key, Entry]


def entries_of(document: Document, locate: Locate) -> Entries:
    """Each value under its full key. `a.b: 1` is the same as `a: {b: 1}`."""

    def flatten(value: Any, written: Key, key: Key) -> Iterator[tuple[Key, Entry]]:
        if isinstance(value, dict):
            for name, inner in value.items():
                yield from flatten(inner, (*written, name), (*key, *name.split(".")))
            if value or key in VALID_KEYS or not key:
                return
        if key == ("demand", "files") and isinstance(value, str):
            value = [value]
        names_files = key in READERS and key[-1] != "builtin"
        yield key, Entry(_anchor(value, locate) if names_files else value, document.where(written), locate)

    return dict(flatten(document.content, (), ()))


def _from_here(name: str) -> Path:
    return Path(name).expanduser().absolute()


def from_overrides(overrides: Sequence[str], problems: list[str], locate: Locate = _from_here) -> Iterator[Entries]:
    for override in overrides:
        key, equals, text = override.partition("=")
        try:
            if not equals or not key.strip():
                raise InputError(f"--set {override}: should be KEY=VALUE, such as demand.vehicles=50000.")
            content = {key.strip(): yaml_file.parse(text, f"--set {key}").content}
            yield entries_of(Document("--set", content), locate)
        except InputError as error:
            problems += error.args


def choices_of(key: Key, swept: Entry) -> list[Entries]:
    """What each value of one of the sweep's entries sets."""
    values = swept.value if isinstance(swept.value, list) else []
    return [entries_of(Document(swept.where, {".".join(key[1:]): value}), swept.locate) for value in values]


def merge(layers: Iterable[Entries]) -> Entries:
    """A null takes a key, or a whole section, back to its default. Setting a key ends an inherited sweep over it."""
    entries: Entries = {}
    for layer in layers:
        for key, entry in layer.items():
            displaced = [key]
            if entry.value is not None:
                displaced += [other for it, others in REPLACES.items() if under(key, it) for other in others]
            for known in list(entries):
                swept = choices_of(known, entries[known]) if under(known, SWEEP) else []
                touched = [known, *(it for choice in swept for it in choice)]
                if any(under(key, it) or under(it, other) for it in touched for other in displaced):
                    del entries[known]
        entries |= {key: it for key, it in layer.items() if it.value is not None or not _has_default(key)}
    return entries


def _has_default(key: Key) -> bool:
    is_of_a_change = key[:1] == ("changes",) and (len(key) == 2 or ("changes", "*", *key[2:]) in VALID_KEYS)
    return key in VALID_KEYS or under(key, SWEEP) or is_of_a_change


def nest(entries: Entries) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    # The longest keys go first, so that a value in place of a section survives, to be reported.
    for key in sorted(entries, key=len, reverse=True):
        section = nested
        for name in key[:-1]:
            section = section.setdefault(name, {})
        section[key[-1]] = entries[key].value
    return nested


def where(entries: Entries, otherwise: str) -> Callable[[Key], str]:
    """Gives the place at which a key, or something in or around it, was written."""
    return lambda key: next((it.where for at, it in entries.items() if under(at, key) or under(key, at)), otherwise)


def under(key: Key, section: Key) -> bool:
    return key[: len(section)] == section


def _anchor(value: Any, locate: Locate) -> Any:
    if isinstance(value, list):
        return [_anchor(item, locate) for item in value]
    return locate(value) if isinstance(value, str) else value
