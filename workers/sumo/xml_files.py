"""Streaming through SUMO's XML files, plain or gzipped, in constant memory."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from lxml import etree

from models.errors import InputError

Element = etree._Element


def is_zipped(path: Path) -> bool:
    """Like SUMO, this goes by a file's content and not by its name."""
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if is_zipped(path) else path.open("rb")


@contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes. Whatever goes wrong in unpacking or parsing them is blamed on the file."""
    try:
        with open_bytes(path) as file:
            yield file
    except (etree.XMLSyntaxError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path.name} is damaged or is not XML: {error}") from None


def looks_like_xml(path: Path) -> bool:
    with reading(path) as file:
        return file.read(200).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def is_closed(path: Path) -> bool:
    """Whether a plain file that SUMO wrote goes on to its root's closing tag, the only one that is not indented."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 100))
        return re.search(rb"\n</\w+>\n$|\.xsd\"/>\n$", file.read()) is not None


def root_of(path: Path) -> Element:
    """The root's tag and attributes, without its content."""
    with reading(path) as file:
        _, root = next(etree.iterparse(file, events=("start",)))
        return etree.Element(root.tag, dict(root.attrib), nsmap=root.nsmap)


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
def writing(path: Path, root: str | Element, notices: Sequence[str] = ()) -> Iterator[Callable[[Element], None]]:
    """Gives a function that appends an element to a new file. A name that ends in .gz is compressed."""
    root = etree.Element(root) if isinstance(root, str) else root
    comments = [etree.Comment(f" {notice.replace('--', '–')} ") for notice in notices]
    # A fixed time stamp keeps the bytes the same from run to run.
    zipped = path.suffix == ".gz"
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) if zipped else path.open("wb") as file:

        def write(element: Element) -> None:
            file.write(b"    " + etree.tostring(element, encoding="utf-8", with_tail=False) + b"\n")

        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write(etree.tostring(root, encoding="utf-8").removesuffix(b"/>") + b">\n")
        for comment in comments:
            write(comment)
        yield write
        file.write(f"</{etree.QName(root).localname}>\n".encode())


def rewrite(source: Path, target: Path, change: Callable[[Element], Element | None]) -> None:
    """Copy a file, passing each child of the root through `change`. None leaves the child out."""
    with writing(target, root_of(source)) as write:
        for child in children(source):
            if (changed := change(child)) is not None:
                write(changed)
