"""Reads NLM's large XML files one record at a time."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from lxml import etree

from model.errors import NewsmeshError

MAX_RECORD_BYTES = 64 << 20  # the longest author lists in PubMed take a few megabytes
_BLOCK = 1 << 18


def open_bytes(path: Path) -> BinaryIO:
    """The file's content, unpacked if it is gzipped."""
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    return cast(BinaryIO, gzip.open(path)) if packed else path.open("rb")


def read_elements(path: Path, tags: tuple[str, ...]) -> Iterator[etree._Element]:
    """The root's children with these tags. Each is freed when the next is asked for."""
    # The files name a DTD on NLM's server, which must not be fetched.
    parser = etree.XMLPullParser(tag=tags, resolve_entities=False, no_network=True)
    unfinished = 0
    try:
        with open_bytes(path) as file:
            while block := file.read(_BLOCK):
                parser.feed(block)
                unfinished += len(block)
                for _, element in parser.read_events():
                    unfinished = 0
                    yield element
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
                if unfinished > MAX_RECORD_BYTES:
                    raise NewsmeshError(f"{path.name} holds no {tags[0]} within {MAX_RECORD_BYTES >> 20} MB.")
        parser.close()
    except (etree.XMLSyntaxError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise NewsmeshError(f"{path.name} is damaged or incomplete ({error}). Fetch it again.") from error
