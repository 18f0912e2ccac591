"""Walks a site breadth first from one page, staying on the site and within a number of pages."""

import asyncio
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from pipeline.archive.feeds import article_addresses
from pipeline.clock import utc_now
from pipeline.collect.addresses import site_of, without_credentials
from pipeline.collect.delivery import Delivery, Tally
from pipeline.collect.errors import DownloadError, PausedError
from pipeline.collect.filing import Arrival
from pipeline.collect.records import Feed, Page
from pipeline.intake.dates import date_article
from pipeline.intake.identity import canonical_url
from pipeline.intake.records import Incoming
from pipeline.intake.store import sift

DEPTH = 2
LIMIT = 200
FILE = re.compile(
    r"\.(?:pdf|jpe?g|png|gif|webp|svg|ico|css|js|zip|gz|mp[34]|mov|docx?|xlsx?|pptx?|csv|xml|rss|atom|json|ics)$", re.I
)


async def walk(
    delivery: Delivery, start: str, depth: int, limit: int, tally: Tally, known: Collection[str] = ()
) -> list[Page]:
    """The start page and then the others that have a text. At the last depth, `known` addresses are passed over."""
    home = await delivery.reader.page(without_credentials(start), start, crawling=True)
    if home.not_before:
        raise PausedError(home.not_before)
    if home.url is None:
        raise DownloadError(home.problem or "")
    site = site_of(home.url)
    asked = {canonical_url(without_credentials(start)), canonical_url(home.url)}
    skipped = set(map(canonical_url, known))
    pages, level, left = {canonical_url(home.url): home}, [home], limit - 1
    at_once = asyncio.Semaphore(delivery.pages_at_once)

    async def visit(url: str) -> Page:
        async with at_once:
            page = await delivery.reader.page(url, start, crawling=True, site=site)
        tally.advance()
        return page

    for remaining in reversed(range(depth)):
        links: dict[str, str] = {}
        for link in (link for page in level for link in page.links):
            if len(links) < left and site_of(link) == site and not FILE.search(urlsplit(link).path):
                key = canonical_url(link)
                if key not in asked and (remaining or key not in skipped):
                    links.setdefault(key, link)
        asked.update(links)
        left -= len(links)
        tally.total += len(links)
        level = await asyncio.gather(*map(visit, links.values()))
        for page in level:
            if page.url:
                pages.setdefault(canonical_url(page.url), replace(page, links=()))
    return [home, *(page for page in list(pages.values())[1:] if page.text)]


def as_entries(pages: Sequence[Page], source: str) -> list[Incoming]:
    return [
        Incoming(page.title or page.url or "", page.text, page.url, source, page.published, whole=not page.problem)
        for page in pages
        if page.text
    ]


async def store_pages(delivery: Delivery, feed: Feed, entries: Sequence[Incoming], first: bool, tally: Tally) -> None:
    """A page that gives no date could be of any age, however recently it was linked, so it is always history."""
    now = utc_now()
    # A front page's text changes all the time, which does not make it another article.
    known = set(map(canonical_url, await delivery.call(article_addresses, feed.id)))
    fresh = [entry for entry in entries if entry.claimed or canonical_url(entry.url or "") not in known]
    wanted = await delivery.call(sift, feed.id, fresh)
    tally.total += len(wanted)
    arrivals = [
        Arrival(feed, entry, first or not date_article(entry.claimed, now, backlog=True).dated, fetch=False)
        for entry in wanted
    ]
    await delivery.deliver(arrivals, tally)
