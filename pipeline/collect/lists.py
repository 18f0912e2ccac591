"""Lists of feeds: OPML, tables, one address a line, and the starter feeds."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lxml import etree

from model.errors import NewsmeshError
from model.tables import Column, Row, TableError, read_table
from pipeline.archive.files import KINDS
from pipeline.collect.characters import printable, unescape

STARTERS = Path(__file__).with_name("starter_feeds.txt")
LARGEST = 20_000_000  # bytes
COLUMNS = (
    Column(
        "feed url",
        ("feed address", "xml url", "rss url", "rss feed", "rss", "url", "address", "link", "website"),
        required=True,
    ),
    Column("name", ("feed name", "title", "outlet", "source")),
    Column("kind"),
)
ADDRESS = re.compile(r"(?:\w+://|feed:)\S+|(?:[\w-]+\.)+[a-z]{2,}(?:[:/]\S*)?|[\w.]+:\d{2,5}/\S*", re.IGNORECASE)
CELL_BREAK = re.compile(r"[\s\"|]+|[,;](?=\s|$|[,;\"]|\w+://)")
ATTRIBUTE = re.compile(r"""\b(\w{1,20})\s*=\s*(?:"([^"]*)"|'([^']*)')""")


@dataclass(frozen=True, slots=True)
class NewFeed:
    url: str
    name: str = ""  # if empty, the feed's own title
    kind: str = ""  # if empty, general unless it is a starter feed
    origin: str = "feed"  # "site" follows a site that has no feed, by crawling it


@cache
def _starters() -> tuple[NewFeed, ...]:
    feeds, kind = [], ""
    for line in STARTERS.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line.startswith("http"):
            url, _, name = line.partition(" ")
            feeds.append(NewFeed(url, name, kind))
    return tuple(feeds)


def starter_feeds() -> list[NewFeed]:
    return list(_starters())


def read_feed_list(path: Path, name: str | None = None) -> list[NewFeed]:
    """The format is told from the content. `name` is the file's in messages."""
    from bs4.dammit import UnicodeDammit  # slow to load, and only this needs it

    name = name or path.name
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST + 1)
    except OSError as error:
        raise NewsmeshError(f"Cannot open {name}: {error.strerror}.") from None
    if len(content) > LARGEST:
        raise NewsmeshError(f"{name} is over {LARGEST // 1_000_000} MB, which is too large for a list of feeds.")

    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        feeds = _table(path, name) or list(_addresses(_sheet_lines(path, name, content.startswith(b"PK"))))
    else:
        text = UnicodeDammit(content, user_encodings=["utf-8"]).unicode_markup or ""
        if re.search(r"<(?:opml|outline)\b", text[:10_000], re.IGNORECASE):
            feeds = list(_outlines(text))
        elif text.lstrip().startswith("<"):
            raise NewsmeshError(f"{name} is a feed or a web page, not a list of feeds. Add its address instead.")
        else:
            feeds = _table(path, name) or list(_addresses(text.splitlines()))
    if not feeds:
        raise NewsmeshError(f"{name} lists no feeds. Use OPML, a table with a column 'url', or one address a line.")
    return feeds


def as_opml(feeds: Iterable[NewFeed]) -> str:
    """The kind is both a folder, for other readers, and a category, which is read back."""
    root = etree.Element("opml", version="2.0")
    etree.SubElement(etree.SubElement(root, "head"), "title").text = "newsmesh feeds"
    body = etree.SubElement(root, "body")
    folders = {}
    for feed in sorted(feeds, key=lambda feed: KINDS.index(feed.kind)):
        if feed.kind not in folders:
            folders[feed.kind] = etree.SubElement(body, "outline", text=feed.kind.capitalize())
        name, url = printable(feed.name), printable(feed.url)
        target = {"type": "link", "url": url} if feed.origin == "site" else {"type": "rss", "xmlUrl": url}
        etree.SubElement(folders[feed.kind], "outline", {"text": name, "title": name, **target, "category": feed.kind})
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True).decode()


def _outlines(text: str) -> Iterator[NewFeed]:
    """Real exports have bare ampersands, quotes and markup in their attributes, on which parsers lose feeds."""
    uncommented = re.sub(r"<!--.*?(?:-->|$)", "", text, flags=re.DOTALL)
    for tag in re.split(r"<outline\b", uncommented, flags=re.IGNORECASE)[1:]:
        outline = {name.lower(): unescape(one or other) for name, one, other in reversed(ATTRIBUTE.findall(tag))}
        is_site = outline.get("type") == "link" and not outline.get("xmlurl")
        if url := outline.get("url" if is_site else "xmlurl", "").strip():
            kind = outline.get("category", "").lower()
            name = unescape(outline.get("text") or outline.get("title") or "")
            yield NewFeed(url, name, kind if kind in KINDS else "", "site" if is_site else "feed")


def _table(path: Path, name: str) -> list[NewFeed]:
    """Nothing, if the file has no header that names the addresses."""
    try:
        rows = list(read_table(path, COLUMNS, name=name))
    except TableError:
        return []
    return [
        NewFeed(row.values["feed url"], row.values["name"], row.values["kind"])
        if isinstance(row, Row)
        else NewFeed(f"Row {row.number}: {row.reason}")
        for row in rows
    ]


def _sheet_lines(path: Path, name: str, zipped: bool) -> list[str]:
    from model.workbooks import xls_sheets, xlsx_sheets

    try:
        sheets = (xlsx_sheets if zipped else xls_sheets)(path)
        return ["\t".join(cell for cell in row if isinstance(cell, str)) for _, rows in sheets for row in rows]
    except Exception as error:  # on a damaged file, the libraries raise errors of every kind
        raise NewsmeshError(f"{name} is damaged, locked with a password, or not an Excel file: {error}") from error


def _addresses(lines: Iterable[str]) -> Iterator[NewFeed]:
    """Lines above the first address are a title. A later one without an address is passed on, to be refused."""
    begun = False
    for line in (line.strip(' \t,;"\ufeff') for line in lines):
        if not line or line.startswith("#"):
            continue
        cells = [cell for cell in CELL_BREAK.split(line[:10_000]) if ADDRESS.fullmatch(cell)]
        addresses = [cell for cell in cells if "://" in cell] or cells
        begun = begun or bool(addresses)
        if begun:
            yield from map(NewFeed, addresses or [line])
