"""Following feeds, and collecting from them."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from app.api.service import TheMonitor
from pipeline.classifying import NamedHeading, named
from pipeline.collect import subscriptions
from pipeline.collect.lists import NewFeed
from pipeline.collect.records import PollOutcome
from pipeline.collect.subscriptions import Added, FeedStatus
from pipeline.search.headings import find_heading

router = APIRouter()


@dataclass(frozen=True)
class FeedChange:
    name: str | None = None
    kind: str | None = None
    zone: str | None = None


@dataclass(frozen=True)
class Crawl:
    url: str
    depth: Annotated[int, Field(ge=0)] = 2
    heading: str | None = None
    limit: Annotated[int, Field(ge=1)] = 200


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    headings: list[NamedHeading]


@router.get("/feeds")
def list_feeds(monitor: TheMonitor) -> list[FeedStatus]:
    return subscriptions.list_feeds(monitor.archive)


@router.post("/feeds")
def add_feeds(monitor: TheMonitor, feeds: list[NewFeed]) -> list[Added]:
    """A running server polls them within seconds. A bad address is refused, and the others are kept."""
    return subscriptions.add_feeds(monitor.archive, feeds)


@router.patch("/feeds")
def change_feed(monitor: TheMonitor, feed: str, change: FeedChange) -> FeedStatus:
    """`feed` is a feed's number, address or name."""
    id = subscriptions.find_feed(monitor.archive, feed).id
    return subscriptions.update_feed(monitor.archive, id, name=change.name, kind=change.kind, zone=change.zone)


@router.delete("/feeds")
def remove_feed(monitor: TheMonitor, feed: str, delete_articles: bool = False) -> FeedStatus:
    """`feed` is a feed's number, address or name."""
    found = subscriptions.find_feed(monitor.archive, feed)
    subscriptions.remove_feed(monitor.archive, found.id, delete_articles)
    return found


@router.get("/feeds.opml", response_class=Response)
def export_feeds(monitor: TheMonitor) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="feeds.opml"'}
    return Response(subscriptions.export_opml(monitor.archive), media_type="text/x-opml", headers=headers)


@router.post("/poll")
def poll(monitor: TheMonitor) -> list[PollOutcome]:
    """Polls every feed now, and answers when the articles are searchable."""
    with monitor.activities.track("Polling feeds") as progress:
        outcomes = monitor.collector.poll_all(progress)
    monitor.searcher.refresh()
    return outcomes


@router.post("/crawl")
def crawl(monitor: TheMonitor, site: Crawl) -> list[Page]:
    """Stores a site's pages or, given a heading, only lists the pages on that topic."""
    wanted = None
    if site.heading:
        ui = find_heading(monitor.searcher, site.heading).ui
        wanted = frozenset({ui, *monitor.searcher.vocabulary.descendants(ui)})
    with monitor.activities.track("Crawling") as progress:
        pages = monitor.collector.crawl(site.url, site.depth, wanted, site.limit, progress)
    return [Page(page.url, page.title, named(page.headings, monitor.searcher.vocabulary)) for page in pages]
