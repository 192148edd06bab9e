"""Moving a user's SUMO files into one private folder, so that SUMO neither reads nor writes in theirs."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from models.errors import InputError
from workers.file_tree import FileTree
from workers.sumo import configuration, xml_files
from workers.sumo.configuration import Options
from workers.sumo.file_names import CONFIGURATION, NETWORK, OUTPUTS
from workers.sumo.xml_files import Element

MAX_FILES = 10_000
Links = Mapping[str, str]
"""For one file, the private name of each file that it refers to."""

XML_INPUT_OPTIONS = ("route-files", "additional-files")
OTHER_INPUT_OPTIONS = (
    "weight-files",
    "load-state",
    "fcd-output.filter-edges.input-file",
    "device.ssm.filter-edges.input-file",
    "device.fcd-replay.files",
    "astar.all-distances",
    "astar.landmark-distances",
)
GUI_INPUT_OPTIONS = ("gui-settings-file", "edgedata-files", "alternative-net-file", "selection-file")
INPUT_OPTIONS = (*XML_INPUT_OPTIONS, *OTHER_INPUT_OPTIONS, *GUI_INPUT_OPTIONS)
OUTPUT_OPTION = re.compile(
    r".*[-.]output|netstate-dump|(message-|error-)?log|save-state\.(prefix|files)"
    r"|device\.(ssm|toc)\.file|pedestrian\.jupedsim\.(wkt|py)"
)
INPUT_ATTRIBUTES = {
    ("include", "href"),
    ("calibrator", "file"),
    ("rerouter", "file"),
    ("variableSpeedSign", "file"),
    ("edgeData", "edgesFile"),
    ("laneData", "edgesFile"),
}
FILE_ATTRIBUTES = ("file", "href", "edgesFile", "dest", "output")
# A NUL byte means UTF-16, in which nothing else here would match.
MENTION = re.compile(rb"""\s(file|href|edgesFile|dest|output)\s*=|["'.]file["']|\x00""")
MENTION_HINTS = [re.compile(it) for it in (rb"""ile["'\s=]""", b"href", rb"dest\s*=", b"output", b"\x00")]
"""Each starts with fixed bytes, which are found much faster."""


@dataclass
class UserFiles:
    """The user's files under private names, and SUMO's options in terms of those names."""

    tree: FileTree
    options: Options = field(default_factory=dict)
    paths: dict[str, Path] = field(default_factory=dict)
    links: dict[str, dict[str, str]] = field(default_factory=dict)
    """Has an entry for each XML file that names other files, and so has to be rewritten."""
    followed: list[str] = field(default_factory=list)
    """The XML files that were searched for such names."""

    def add_option(self, option: str, paths: list[Path], named_in: str) -> list[str]:
        """Set an option to these input files. Returns their problems."""
        names = []
        problems: list[str] = []
        for path in paths:
            try:
                names.append(self.add(path, named_in=named_in, follow=option in XML_INPUT_OPTIONS))
            except InputError as error:
                problems += error.args
        if names:
            self.options[option] = ",".join(names)
        return problems

    def add(self, path: Path, *, named_in: str, follow: bool) -> str:
        """Take a file in, and with `follow` all that it refers to. Returns its private name."""
        self.tree.require(path, named_in)
        for name, known in self.paths.items():
            if known == path and (name in self.followed) == follow:
                return name
        if len(self.paths) >= MAX_FILES:
            raise InputError(f"{named_in}: the scenario has more than {MAX_FILES:,} files.")
        name = _safe(path.name)
        while name.casefold() in map(str.casefold, self.paths) or _is_ours(name):
            name = f"{len(self.paths)}_{name}"
        self.paths[name] = path
        if follow:
            xml_files.root_of(path)
            self.followed.append(name)
        if follow and mentions_files(path):
            self.links[name] = {}
            for child in xml_files.children(path):
                for element, attribute in references(child):
                    if (element.tag, attribute) in INPUT_ATTRIBUTES:
                        text = element.attrib[attribute]
                        self.links[name][text] = self.add(
                            _resolve(self.tree, path.parent, text),
                            named_in=f"{path.name}, line {element.sourceline}",
                            follow=attribute != "edgesFile",
                        )
        return name


def from_route_files(paths: list[Path], named_in: str, tree: FileTree) -> UserFiles:
    # Whatever SUMO has to route makes it sample the speed of every edge, by default each second, which on a large
    # network takes several times as long as the simulation. This keeps its window of three minutes.
    files = UserFiles(tree, {"device.rerouting.adaptation-interval": "30", "device.rerouting.adaptation-steps": "6"})
    problems = files.add_option("route-files", list(dict.fromkeys(paths)), named_in)
    if problems:
        raise InputError(*problems)
    for path in paths:
        if (root := xml_files.root_of(path).tag) in ("net", "osm", "configuration", "sumoConfiguration"):
            raise InputError(f"{named_in}: {path.name} holds <{root!s}>, not trips, flows or routes.")
    return files


def from_sumocfg(sumocfg: Path, tree: FileTree) -> tuple[Path, UserFiles]:
    """The configuration's network, and everything else that it needs."""
    options = configuration.read_options(sumocfg)
    if "net-file" not in options:
        raise InputError(f"{sumocfg.name} names no net-file.")
    files, problems = UserFiles(tree), []
    network = _resolve(tree, sumocfg.parent, options.pop("net-file"))
    for option, value in options.items():
        if option in INPUT_OPTIONS:
            paths = [_resolve(tree, sumocfg.parent, text) for text in value.split(",") if text.strip()]
            paths = [path for path in paths if option not in GUI_INPUT_OPTIONS or path.is_file()]
            problems += files.add_option(option, paths, f"{sumocfg.name}, {option}")
        elif OUTPUT_OPTION.fullmatch(option):
            files.options[option] = ",".join(map(_output, value.split(",") if option.endswith("files") else [value]))
        elif option == "phemlight-path":
            files.options[option] = f"{tree.original(_resolve(tree, sumocfg.parent, value))}/"
        else:
            files.options[option] = value
    if problems:
        raise InputError(*problems)
    return network, files


def mentions_files(path: Path) -> bool:
    """A quick test that may say yes in vain, and spares most large files from being parsed."""
    with xml_files.reading(path) as file:
        while block := file.read(1 << 16) + file.readline():
            if any(hint.search(block) for hint in MENTION_HINTS) and MENTION.search(block):
                return True
    return False


def copy_private(source: Path, target: Path, links: Links | None) -> None:
    """Copy a file. With `links`, point its inputs at their private names and its outputs into `outputs`."""
    if links is None:
        shutil.copyfile(source, target)
        return

    def redirect(child: Element) -> Element:
        for element, attribute in references(child):
            text = element.attrib[attribute]
            is_input = (element.tag, attribute) in INPUT_ATTRIBUTES
            element.set(attribute, links.get(text, text) if is_input else _output(text))
        return child

    xml_files.rewrite(source, target, redirect)


def references(child: Element) -> Iterator[tuple[Element, str]]:
    """Each element and attribute, in or below `child`, that names a file."""
    for element in child.iter():
        if element.tag == "param":
            parent, key = element.getparent(), element.get("key")
            of_signal = key == "file" and parent is not None and parent.tag == "tlLogic"
            if (of_signal or key in ("device.ssm.file", "device.toc.file")) and element.get("value"):
                yield element, "value"
        else:
            yield from ((element, attribute) for attribute in FILE_ATTRIBUTES if element.get(attribute))


def _resolve(tree: FileTree, folder: Path, text: str) -> Path:
    """SUMO decodes %20 and expands ${NAME} and ~ in file names."""
    return Path(os.path.normpath(tree.resolve(folder, unquote(text.strip()), variables=True)))


def _output(text: str) -> str:
    """This also turns `host:port`, which SUMO would connect to, into a file."""
    return text if text in ("NUL", "nul", "/dev/null") else f"{OUTPUTS}/{_safe(text.strip().lstrip('./'))}"


def _safe(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]", "_", name)[-200:]


def _is_ours(name: str) -> bool:
    taken = (CONFIGURATION, NETWORK, OUTPUTS)
    return name.casefold() in taken or name.casefold().startswith(("orchestrator.", "-"))
