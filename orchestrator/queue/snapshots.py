"""A waiting run's own copy of its files, so that editing them changes nothing. Each content is stored once."""

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from models.errors import InputError
from orchestrator.cache import keys
from orchestrator.order import Order
from workers.file_tree import FileTree


@dataclass(frozen=True)
class Snapshots:
    home: Path

    def content(self, digest: str) -> Path:
        return self.home / "inputs" / "contents" / digest

    def folder(self, run_id: str) -> Path:
        return self.home / "inputs" / "runs" / run_id

    def tree(self, run_id: str, order: Order) -> FileTree:
        return FileTree(self.folder(run_id), order.expansions)

    def has(self, digest: str) -> bool:
        """This also spares it from `gc` for a while."""
        with suppress(FileNotFoundError):
            os.utime(self.content(digest))
            return True
        return False

    @contextmanager
    def adding(self) -> Iterator[Path]:
        """Gives a path to write a content to, for `keep`."""
        draft = self.content(f"{secrets.token_hex(8)}.part")
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)

    def keep(self, draft: Path, digest: str) -> None:
        if keys.file_digest(draft) != digest:
            raise InputError("A file changed while it was being read: it does not have its SHA-256. Submit again.")
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(self.content(digest))

    def copy_in(self, path: Path, digest: str) -> None:
        if not self.has(digest):
            with self.adding() as draft:
                self.keep(shutil.copyfile(path, draft), digest)

    def lay_out(self, run_id: str, files: Mapping[Path, str]) -> None:
        """`files` has each original's digest, whose content must be here."""
        tree = FileTree(self.folder(run_id))
        for original, digest in {Path(os.path.normpath("/" / path)): it for path, it in files.items()}.items():
            if not self.has(digest):
                raise InputError(f"{original} has not been uploaded.")
            try:
                tree.place(original).parent.mkdir(parents=True, exist_ok=True)
                tree.place(original).hardlink_to(self.content(digest))
            except (FileExistsError, NotADirectoryError, ValueError):
                raise InputError(f"{original} is named twice, or is not the name of a file.") from None

    def drop(self, run_id: str) -> None:
        shutil.rmtree(self.folder(run_id), ignore_errors=True)
