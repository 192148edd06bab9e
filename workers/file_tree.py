"""Where the file names in a scenario lead: into this machine's files, or into a copy of those that it needs."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from models.errors import InputError, did_you_mean

MAX_BYTES = 10_000_000_000


@dataclass
class FileTree:
    root: Path | None = None
    """Of a copy, in which each file has its original's whole path. No name leads out of it."""
    expansions: dict[str, str] = field(default_factory=dict)
    """What the names with `~` or a variable meant where they were first read. A copy goes by these alone."""
    required: set[Path] = field(default_factory=set)

    def resolve(self, folder: Path, name: str, *, variables: bool = False) -> Path:
        if "\0" in name:
            raise InputError(f"{name!r} is not the name of a file.")
        if self.root:
            return self.place(self.original(folder) / self.expansions.get(name, name))
        expanded = os.path.expanduser(os.path.expandvars(name) if variables else name)  # noqa: PTH111
        if expanded != name:
            self.expansions[name] = expanded
        return folder / expanded

    def place(self, original: Path) -> Path:
        return self.root / os.path.normpath("/" / original).lstrip("/") if self.root else original

    def original(self, path: Path) -> Path:
        return "/" / path.relative_to(self.root) if self.root else path

    def as_originals(self, text: str) -> str:
        """With every path in it as the user knows it."""
        return text.replace(str(self.root), "") if self.root else text

    def require(self, path: Path, named_in: str) -> None:
        require_file(path, named_in)
        self.required.add(path.absolute())


def require_file(path: Path, named_in: str) -> None:
    if not path.is_file():
        neighbours = [it.name for it in path.parent.glob("*")]
        problem = "is a folder." if path.is_dir() else f"does not exist.{did_you_mean(path.name, neighbours)}"
        raise InputError(f"{named_in}: {path} {problem}")
    if not os.access(path, os.R_OK):
        raise InputError(f"{named_in}: {path} may not be read by this user.")
    require_size(path, MAX_BYTES)


def require_size(path: Path, most_bytes: int) -> None:
    if path.stat().st_size > most_bytes:
        raise InputError(f"{path} is larger than the limit of {most_bytes // 10**6:,} MB.")
