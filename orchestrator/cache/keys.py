"""What an artifact's key is made of: the stage's code, its engines, its settings and its inputs."""

import ast
import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pydantic_core import to_jsonable_python

SOURCE_ROOT = Path(__file__).parents[2]
STAGE_PACKAGES = ("models", "workers")
LIBRARIES = ("numba", "numpy", "pandas", "pyarrow", "pyproj", "scipy", "shapely", "torch")
ENGINES = {name: (name,) for name in LIBRARIES} | {"workers.sumo.programs": ("eclipse-sumo", "libsumo", "traci")}
"""For a module that a stage may import, the distributions whose version can change its result."""


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(to_jsonable_python(parts)).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(module: str, root: Path = SOURCE_ROOT) -> str:
    """Changes with the module, with those of ours that it imports however indirectly, and with their engines."""
    reached, waiting = {module}, [module]
    while waiting:
        found = _read(waiting.pop(), root)[1] - reached
        reached |= found
        waiting += found
    sources = [_read(name, root)[0] for name in sorted(reached)]
    engines = {it for name in reached for it in ENGINES.get(name, ())}
    return digest(list(filter(None, sources)), [(name, engine_versions()[name]) for name in sorted(engines)])


@cache
def engine_versions() -> dict[str, str]:
    return {name: version(name) for names in ENGINES.values() for name in names}


@cache
def _read(module: str, root: Path) -> tuple[str, frozenset[str]]:
    """The digest of one of our modules, and what it imports. Nothing for any other name."""
    path = root.joinpath(*module.split(".")).with_suffix(".py")
    if module.partition(".")[0] not in STAGE_PACKAGES or not path.is_file():
        return "", frozenset()
    imported = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            imported |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return file_digest(path), frozenset(imported | {name.partition(".")[0] for name in imported})
