"""Streaming through SUMO's XML files, plain or gzipped, in constant memory."""

import gzip
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from lxml import etree

from models.errors import InputError

Element = etree._Element


def open_bytes(path: Path) -> IO[bytes]:
    """Like SUMO, this goes by a file's content and not by its name."""
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if zipped else path.open("rb")


@contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes. Whatever goes wrong in unpacking or parsing them is blamed on the file."""
    try:
        with open_bytes(path) as file:
            yield file
    except (etree.XMLSyntaxError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path.name} is damaged or is not XML: {error}") from None


def root_tag(path: Path) -> str:
    with reading(path) as file:
        _, root = next(etree.iterparse(file, events=("start",)))
        return etree.QName(root).localname


def children(path: Path) -> Iterator[Element]:
    """Each child of the root, whole. It is gone once the next one is asked for."""
    with reading(path) as file:
        root = None
        for _, element in etree.iterparse(file, remove_comments=True, remove_pis=True):
            if root is None:
                root = element.getroottree().getroot()
            if element.getparent() is root:
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del root[0]


def elements(path: Path, *tags: str) -> Iterator[Element]:
    """Each element with one of these tags, whole. Faster than `children`, as it skips all others."""
    with reading(path) as file:
        for _, element in etree.iterparse(file, tag=tags):
            yield element
            element.clear()
            parent = element.getparent()
            while parent is not None and element.getprevious() is not None:
                del parent[0]


@contextmanager
def writing(path: Path, root: str, notices: Sequence[str] = ()) -> Iterator[Callable[[Element], None]]:
    """Gives a function that appends an element to a new file. A name that ends in .gz is compressed."""
    # A fixed time stamp keeps the bytes the same from run to run.
    zipped = path.suffix == ".gz"
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) if zipped else path.open("wb") as file:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        for notice in notices:
            file.write(etree.tostring(etree.Comment(f" {notice.replace('--', '–')} "), encoding="utf-8") + b"\n")

        def write(element: Element) -> None:
            file.write(b"    " + etree.tostring(element, encoding="utf-8", with_tail=False) + b"\n")

        file.write(f"<{root}>\n".encode())
        yield write
        file.write(f"</{root}>\n".encode())
