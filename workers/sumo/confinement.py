"""Refusing an uploaded scenario's SUMO files if they could make SUMO reach outside its private folder.

`user_files` points every file name that it knows of into that folder. This refuses whatever else may name a file.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from models.errors import InputError
from workers.sumo import user_files, xml_files
from workers.sumo.user_files import INPUT_ATTRIBUTES, UserFiles
from workers.sumo.xml_files import Element

LOADED_AS_THEY_ARE = ("weight-files", "load-state", "device.fcd-replay.files")
"""XML inputs whose own references are not redirected."""
ONLY_DRAWN = ("imgFile", "osgFile")
NAMES_A_FILE = re.compile(r"((?<!pro)files?|path|output)$", re.IGNORECASE)
LEAVES_THE_FOLDER = re.compile(r"[/\\:$~%]|\.\.")
CLOCK = re.compile(r"\d+(:\d\d){2,3}")
SUMO_SCHEMA = re.compile(r"https?://[\w.-]+/[\w/-]+\.xsd")
SCHEMA_ATTRIBUTE = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"


def check_configuration(sumocfg: Path) -> None:
    """Before SUMO is let read it."""
    _refuse(sumocfg, _problems(sumocfg, redirected=(), is_configuration=True))


def check_network(path: Path) -> None:
    if path.suffix.lower() != ".pbf":
        _refuse(path, _problems(path, redirected=("outputs",) if user_files.mentions_files(path) else ()))


def check_files(files: UserFiles) -> None:
    for option, value in files.options.items():
        if option in user_files.INPUT_OPTIONS or user_files.OUTPUT_OPTION.fullmatch(option):
            continue
        if LEAVES_THE_FOLDER.search(CLOCK.sub("", value)):
            raise InputError(f'An uploaded scenario may not set SUMO\'s option {option} to "{value}".')
    for name in files.followed:
        redirected = ("inputs", "outputs") if name in files.links else ()
        _refuse(files.paths[name], _problems(files.paths[name], redirected))
    for option in LOADED_AS_THEY_ARE:
        for name in filter(None, files.options.get(option, "").split(",")):
            _refuse(files.paths[name], _problems(files.paths[name], redirected=()))


def _refuse(path: Path, problems: Iterator[str]) -> None:
    for problem in problems:
        raise InputError(f"{path.name}: an uploaded scenario may not have {problem}, which could reach other files.")


def _problems(path: Path, redirected: tuple[str, ...], *, is_configuration: bool = False) -> Iterator[str]:
    with xml_files.reading(path) as file:
        _, root = next(etree.iterparse(file, events=("start",), resolve_entities=False))
        if root.getroottree().docinfo.doctype:
            yield "a DOCTYPE"
    # SUMO goes by an element's name, wherever it stands, but only what is below the root is redirected.
    yield from _of_element(xml_files.root_of(path), ())
    for child in xml_files.children(path):
        known = {
            (element, attribute)
            for element, attribute in user_files.references(child)
            if ("inputs" if (element.tag, attribute) in INPUT_ATTRIBUTES else "outputs") in redirected
        }
        for element in child.iter():
            yield from _of_element(element, tuple(attribute for it, attribute in known if it is element))
            if is_configuration and "${" in "".join([element.text or "", *element.values()]):
                yield f"a variable in <{element.tag!s}>"


def _of_element(element: Element, redirected: tuple[str, ...]) -> Iterator[str]:
    if str(element.tag).startswith("{"):
        yield "an XML namespace"
    for attribute, value in element.items():
        if attribute in redirected or not value:
            continue
        if attribute.startswith("{"):
            reaches = attribute != SCHEMA_ATTRIBUTE or not SUMO_SCHEMA.fullmatch(value)
        elif element.tag == "param" and attribute == "value":
            reaches = bool(NAMES_A_FILE.search(element.get("key", "")))
        else:
            reaches = (
                attribute in user_files.FILE_ATTRIBUTES
                or (attribute.endswith("File") and attribute not in ONLY_DRAWN)
                or (attribute == "projParameter" and "/" in value)
                or (attribute == "emissionClass" and (".." in value or "//" in value))
            )
        if reaches:
            yield f'{etree.QName(attribute).localname}="{value[:80]}" in <{element.tag!s}>'
