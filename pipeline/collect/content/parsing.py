"""Reads the items of RSS, Atom, JSON Feed and WHO's outbreak service."""

import codecs
import io
import json
import re
from dataclasses import dataclass
from datetime import UTC
from typing import Any, NamedTuple
from urllib.parse import quote
from zoneinfo import ZoneInfo

import feedparser

from model.dates import day_comes_first, read_date
from pipeline.collect.addresses import publisher_address, resolve_link, site_of
from pipeline.collect.content.discovery import feeds_of_page
from pipeline.collect.content.markup import plain_text, plain_title
from pipeline.collect.records import Listing, NoFeed, Response
from pipeline.collect.repeats import digest
from pipeline.intake.records import Incoming

WHO_PAGE = "https://www.who.int/emergencies/disease-outbreak-news/item/"
WHO_SECTIONS = ("Summary", "Overview", "Epidemiology", "Response", "Assessment", "Advice")
FULL_TEXT = 1500  # characters of a feed's content that save us from fetching the page
CUT_SHORT = re.compile(r"(?:…|\.\.\.|read (?:more|on|the (?:full|rest)[\w ]*)|continue reading.*)\W*$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Item:
    """An item's fields as the feed spells them."""

    title: str
    link: str
    guid: str
    dates: tuple[str, ...]  # the first that can be read counts
    content: str
    summary: str = ""
    publisher: str = ""
    whole: bool = False


class _Feed(NamedTuple):
    title: str
    items: list[_Item]


def parse_feed(response: Response, zone: str | None = None) -> Listing | NoFeed:
    is_json = response.body[:200].removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
    feed = _json(response.body) if is_json else _xml(response)
    if feed is None:
        return NoFeed(feeds_of_page(response))
    day_first = day_comes_first(text for item in feed.items for text in item.dates)
    entries = [_entry(item, response.url, zone, day_first) for item in feed.items]
    usable = [entry for entry in entries if entry.url or (entry.guid and (entry.title or entry.text))]
    return Listing(plain_title(feed.title), usable, len(entries) - len(usable), digest(repr(entries)))


def _entry(item: _Item, base: str, zone: str | None, day_first: bool | None) -> Incoming:
    link = resolve_link(item.link, base)
    url = link and publisher_address(link)
    title, publisher = plain_title(item.title), plain_title(item.publisher)
    content = plain_text(item.content)
    text = content if item.summary == item.content else max(content, plain_text(item.summary), key=len)
    if publisher:
        title = title.removesuffix(f" - {publisher}")
        if item.summary.lstrip().startswith(("<a ", "<ol>")) and title in plain_title(item.summary):
            text = ""  # Google News repeats the headline, and lists those of other outlets
    elif url and url != link:
        publisher = site_of(url)
    dates = (read_date(text, ZoneInfo(zone) if zone else UTC, day_first) for text in item.dates)
    return Incoming(
        title=title or _opening(text),
        text=text,
        url=url,
        source=publisher,
        claimed=next(filter(None, dates), None),
        guid=plain_title(item.guid) or None,
        whole=item.whole or (len(content) >= FULL_TEXT and not CUT_SHORT.search(content[-200:])),
    )


def _opening(text: str) -> str:
    line = text.partition("\n")[0]
    return line if len(line) <= 100 else line[:100].rpartition(" ")[0] + "…"


def _xml(response: Response) -> _Feed | None:
    # Without a charset the XML declaration decides, which feedparser allows only for this media type.
    media_type = "application/xml" + (f"; charset={response.charset}" if response.charset else "")
    parsed = feedparser.parse(
        io.BytesIO(response.body.lstrip()),
        response_headers={"content-type": media_type},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.get("version") or (parsed.bozo and not parsed.entries and _is_cut_off(response.body)):
        return None
    return _Feed(parsed.feed.get("title", ""), [_xml_item(entry) for entry in parsed.entries])


def _is_cut_off(body: bytes) -> bool:
    return not re.search(rb"</(?:rss|feed|rdf:RDF)>", body)


def _xml_item(entry: feedparser.FeedParserDict) -> _Item:
    """Dates stay text: feedparser takes unknown zones for UTC, and misreads odd spellings without a word."""
    link = entry.get("feedburner_origlink") or entry.get("link", "")
    if entry.get("guidislink") and link == entry.get("id") and not link.startswith(("http", "/")):
        link = ""  # feedparser takes any GUID for a link unless the feed says that it is none
    return _Item(
        title=entry.get("title", ""),
        link=link,
        guid=entry.get("id", ""),
        dates=tuple(dict.get(entry, name) or "" for name in ("published", "created", "updated")),
        content=max((part.get("value", "") for part in entry.get("content", [])), key=len, default=""),
        summary=entry.get("summary", ""),
        publisher=entry.get("source", {}).get("title") or entry.get("news_source", ""),
    )


def _json(body: bytes) -> _Feed | None:
    try:
        document = json.loads(body, strict=False)
    except (ValueError, RecursionError):
        return None
    if isinstance(document.get("items"), list) and "jsonfeed.org" in _field(document, "version"):
        return _Feed(_field(document, "title"), [_json_item(item) for item in document["items"]])
    reports = document.get("value")
    if isinstance(reports, list) and (not reports or any(_field(report, "UrlName", "Title") for report in reports)):
        return _Feed("WHO Disease Outbreak News", [_who_item(report) for report in reports])
    return None


def _json_item(item: Any) -> _Item:
    guid = _field(item, "id")
    return _Item(
        title=_field(item, "title"),
        link=_field(item, "url", "external_url") or (guid if guid.startswith("http") else ""),
        guid=guid,
        dates=(_field(item, "date_published"), _field(item, "date_modified")),
        content=_field(item, "content_html", "content_text"),
        summary=_field(item, "summary"),
    )


def _who_item(report: Any) -> _Item:
    name = _field(report, "UrlName")
    sections = (_field(report, section) for section in WHO_SECTIONS)
    return _Item(
        title=_field(report, "Title"),
        link=WHO_PAGE + quote(name.strip("/"), errors="replace") if name else "",
        guid=_field(report, "Id", "UrlName"),
        dates=(_field(report, "PublicationDateAndTime"), _field(report, "PublicationDate")),
        content="".join(f"<div>{section}</div>" for section in sections if section),
        whole=True,  # the page holds no more than the service
    )


def _field(record: Any, *names: str) -> str:
    """The first of the fields that has a value. In a stranger's JSON, anything may be of any type."""
    values = (record.get(name) for name in names) if isinstance(record, dict) else ()
    return next((str(value) for value in values if isinstance(value, str | int) and value != ""), "")
