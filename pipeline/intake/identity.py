"""Decides whether two sightings are of one article. No single thing that a feed says is trusted alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, timedelta
from hashlib import blake2b
from urllib.parse import unquote, urlsplit

from pipeline.intake.records import Article, Incoming, Keys
from pipeline.intake.wording import contained, figures, keywords, only_respelt, text_overlap, words

TRACKER = re.compile(
    r"(utm|at|ns|mc|pk|mtm|itm|hsa)_\w+|fbclid|gclid|gbraid|wbraid|dclid|msclkid|yclid|twclid|igshid|mkt_tok|_hsenc|"
    r"_hsmi|_ga|_gl|ncid|ocid|icid|cmpid|cmp|ito|xtor|smid|smtyp|srnd|ref_src|ftag|sr_share|traffic_source|wt\.mc_id",
    re.IGNORECASE,
)
# These names can also select a page, so only their value shows them to be trackers.
REFERRER = re.compile(r"(ref|src|source|from|origin|via|mod|cid)=(rss|atom|feed|twitter|facebook)\S*", re.IGNORECASE)
# A page that comes back with other content after this long is a new edition, such as a weekly report.
EDITION = timedelta(days=3)
# Shorter texts, such as a programme's standing description, recur under new dates without being the same article.
DISTINCTIVE_WORDS = 40


def without_trackers(url: str) -> str:
    rest, _, fragment = url.strip().partition("#")
    address, _, query = rest.partition("?")
    query = "&".join(pair for pair in query.split("&") if pair and not _is_tracker(pair))
    return address + (f"?{query}" if query else "") + (f"#{fragment}" if fragment and not _is_tracker(fragment) else "")


def canonical_url(url: str) -> str:
    """A key that is equal for the spellings of one address. It is not itself an address."""
    try:
        parts = urlsplit(without_trackers(url))
    except ValueError:
        return url
    host = parts.netloc.lower().removeprefix("www.").removesuffix(":80").removesuffix(":443")
    query = "&".join(sorted(unquote(pair) for pair in parts.query.split("&")))
    # Most fragments name a spot on the page; these name the page.
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return host + unquote(parts.path).rstrip("/") + (f"?{query}" if query else "") + (f"#{route}" if route else "")


def host_of(url: str | None) -> str:
    return re.split(r"[/?#]", canonical_url(url), maxsplit=1)[0] if url else ""


def keys_of(article: Incoming, feed: int) -> Keys:
    address = canonical_url(article.url) if article.url else ""
    host = host_of(article.url)
    outlet = article.source.casefold()
    title, text = " ".join(article.title.split()), " ".join(article.text.split())
    day = article.claimed.astimezone(UTC).date() if article.claimed else None
    # A page's summary may change at every poll, with its count of comments for example. A body is content.
    content = text if article.whole or address == host else ""
    keys = Keys(
        entry=_hash(article.guid, address, title, day, content, "" if address else outlet),
        url=_hash(address) if address != host else None,  # a link to the home page identifies nothing
        guid=_hash(feed, article.guid) if article.guid else None,
        headline=_hash(outlet, title.casefold(), day) if title else None,
        body=_hash(outlet, text) if text else None,
    )
    if article.listed:  # what the listing showed to be untrustworthy stays so
        return keys._replace(guid=article.listed.guid, url=article.listed.url and keys.url)
    return keys


def as_listed(entries: Sequence[Incoming], feed: int, from_file: bool) -> list[Incoming]:
    """The entries of one response with their keys, less any GUID or link that several different items carry."""
    keys = [keys_of(entry, feed) for entry in entries]

    def shared(key: Callable[[Keys], int | None]) -> set[int | None]:
        titles = defaultdict(set)
        for entry, its in zip(entries, keys, strict=True):
            titles[key(its)].add(entry.title)
        return {value for value, seen in titles.items() if len(seen) > 1}

    guids = shared(lambda its: its.guid)
    # A file is read in batches, and may hold an article's earlier and later title side by side.
    urls = set() if from_file else shared(lambda its: its.url)
    return [
        replace(
            entry,
            listed=its._replace(guid=None if its.guid in guids else its.guid, url=None if its.url in urls else its.url),
        )
        for entry, its in zip(entries, keys, strict=True)
    ]


def same_article(new: Incoming, old: Article, shared: set[str], from_file: bool) -> bool:
    """`shared` names the fields of `Keys` in which the two agree."""
    if "entry" in shared:
        return True
    if from_file and "url" not in shared and new.url and old.url and canonical_url(new.url) != canonical_url(old.url):
        return False  # feeds change their addresses, but a file that lists two means two
    apart = abs(new.claimed - old.claimed) if new.claimed and old.claimed else None
    later_edition = apart is not None and apart >= EDITION
    same_title = words(new.title) == words(old.title)
    same_figures = figures(new.title) == figures(old.title)
    related_titles = same_title or contained(keywords(new.title), keywords(old.title)) >= 0.6
    overlap = text_overlap(new.text, old.text)
    distinctive = len(words(new.text, DISTINCTIVE_WORDS)) >= DISTINCTIVE_WORDS
    same_text = distinctive and overlap >= 0.9

    if "url" in shared:
        if later_edition:
            rewritten = new.whole and old.whole and overlap < 0.5
            return (related_titles and same_figures and not rewritten) or (same_text and same_figures)
        if from_file:  # its address may be only that of a section, and a row that is passed over is gone
            alike = overlap >= 0.5 or (related_titles and not old.whole)
            return same_text or only_respelt(new.title, old.title) or (same_figures and alike)
        return related_titles or overlap >= 0.5 or "guid" in shared or apart == timedelta(0)

    if "guid" in shared:
        # Some feeds number their items by position, so a GUID needs a second witness.
        if only_respelt(new.title, old.title):
            return not later_edition or same_text
        return related_titles and (same_text or (apart == timedelta(0) and overlap >= 0.5))

    # What is left is the same outlet with the same title and day, or with the same text.
    if new.url and old.url and host_of(new.url) != host_of(old.url):
        return False
    same_day = "headline" in shared and apart is not None
    if "body" in shared:
        close = same_day or apart is None or apart < timedelta(hours=12)
        if from_file:
            return same_title and close
        # A text that is about neither title is a cookie notice or the like, and proves nothing.
        about = all(contained(keywords(title), keywords(new.text)) >= 0.6 for title in (new.title, old.title))
        reworded = distinctive and about and related_titles and same_figures and close
        return reworded or (only_respelt(new.title, old.title) and (close or distinctive))
    if not new.text or not old.text:
        return same_day or (apart is None and not new.text and not old.text)
    return overlap >= 0.8 and new.whole != old.whole


def _is_tracker(pair: str) -> bool:
    name, equals, _ = pair.partition("=")
    return bool(equals and (TRACKER.fullmatch(name) or REFERRER.fullmatch(pair)))


def _hash(*parts: object) -> int:
    joined = "\0".join(map(str, parts)).encode(errors="replace")
    return int.from_bytes(blake2b(joined, digest_size=8).digest(), signed=True)
