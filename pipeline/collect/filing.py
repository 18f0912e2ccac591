"""Joins entries with their pages, tags them, and stores them with a note of each body that is still missing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from model.classifiers.base import Text
from model.errors import NotFoundError
from pipeline.archive import bodies
from pipeline.archive.database import Archive
from pipeline.archive.feeds import read_feeds
from pipeline.collect.records import Feed, MissingBody, Page, RecentBody
from pipeline.collect.repeats import describe_body, repeated
from pipeline.collect.schedule import next_attempt
from pipeline.intake.identity import canonical_url
from pipeline.intake.records import Incoming, Outcome, Tagged
from pipeline.intake.store import replace_text, store
from pipeline.workers import Workers

REPEATED = "The site shows the same text under unrelated headlines."


@dataclass(frozen=True, slots=True)
class Arrival:
    feed: Feed
    entry: Incoming
    backlog: bool = False
    fetch: bool = True  # false for a crawled page, whose entry is all that the page has
    page: Page | None = None
    retry: MissingBody | None = None  # for an article that is stored already

    @property
    def link(self) -> str | None:
        """The page to fetch, if one is needed."""
        return self.entry.url if self.fetch and not self.entry.whole else None


def file_arrivals(
    archive: Archive, workers: Workers, arrivals: Sequence[Arrival], now: datetime
) -> list[bool | Exception]:
    """One transaction. Says of each arrival whether it was a new article."""
    prints = {
        index: describe_body(arrival.page.text, arrival.entry.title, arrival.entry.text)
        for index, arrival in enumerate(arrivals)
        if arrival.page and not arrival.page.problem
    }
    earlier = bodies.recent_bodies(archive, {body.digest for body in prints.values()})
    false = repeated([*earlier, *prints.values()])
    arrivals = [
        replace(arrival, page=Page(problem=REPEATED)) if prints.get(index) in false else arrival
        for index, arrival in enumerate(arrivals)
    ]
    withdrawn = [body for body in earlier if body in false]
    articles = [_with_page(arrival.entry, arrival.page) for arrival in arrivals]
    changed = [index for index, arrival in enumerate(arrivals) if not arrival.retry or articles[index] != arrival.entry]
    texts = [articles[index].as_text() for index in changed] + [Text(old.title, old.summary or "") for old in withdrawn]
    tagged = workers.tag(texts)

    with archive.write():
        outcomes = _store(archive, arrivals, articles, dict(zip(changed, tagged, strict=False)), now)
        _withdraw(archive, withdrawn, tagged[len(changed) :], now)
        seen = [
            replace(body, article=outcomes[index].id, summary=None if body in false else body.summary)
            for index, body in prints.items()
            if index in outcomes
        ]
        bodies.remember_bodies(archive, seen, now)
        missing = [_missing(arrivals[at], outcome.id, now) for at, outcome in outcomes.items() if not outcome.whole]
        found = [outcome.id for outcome in outcomes.values() if outcome.whole and not outcome.new]
        bodies.save_missing(archive, list(filter(None, missing)), found)
    removed = NotFoundError("The feed has been removed.")
    return [outcomes[index].new if index in outcomes else removed for index in range(len(arrivals))]


def _with_page(entry: Incoming, page: Page | None) -> Incoming:
    if page is None:
        return entry
    text = max(page.text, entry.text, key=len)
    if page.problem:
        return replace(entry, text=text)
    moved = page.url and canonical_url(page.url) != canonical_url(entry.url or "")
    return replace(entry, title=entry.title or page.title, text=text, url=page.url if moved else entry.url, whole=True)


def _store(
    archive: Archive, arrivals: list[Arrival], articles: list[Incoming], tagged: dict[int, Tagged], now: datetime
) -> dict[int, Outcome]:
    """By position. What belongs to a feed that was removed meanwhile is left out."""
    followed = {feed.id: feed.followed for feed, _ in read_feeds(archive, {arrival.feed.id for arrival in arrivals})}
    outcomes, groups = {}, defaultdict(list)
    for index, (arrival, article) in enumerate(zip(arrivals, articles, strict=True)):
        if arrival.feed.id not in followed or (arrival.feed.followed and not followed[arrival.feed.id]):
            continue
        if arrival.retry is None:
            groups[arrival.feed.id, arrival.backlog].append(index)
            continue
        if index in tagged:
            replace_text(archive, arrival.retry.article, article.title, article.text, tagged[index], article.whole)
        outcomes[index] = Outcome(arrival.retry.article, False, article.whole)
    for (feed, backlog), group in groups.items():
        stored = store(archive, feed, [articles[at] for at in group], [tagged[at] for at in group], now, backlog)
        outcomes.update(zip(group, stored, strict=True))
    return outcomes


def _withdraw(archive: Archive, false: list[RecentBody], tagged: list[Tagged], now: datetime) -> None:
    """The first article to get a notice for its body shows as such only when a second one does."""
    if not false:
        return
    stored = bodies.stored_articles(archive, [body.article for body in false])
    for body, tags in zip(false, tagged, strict=True):
        if old := stored.get(body.article):
            replace_text(archive, old.id, old.title, body.summary or "", tags, whole=False)
            bodies.save_missing(
                archive, [MissingBody(old.id, old.feed, old.url or "", REPEATED, 1, next_attempt(1, now))]
            )
    bodies.mark_withdrawn(archive, stored)


def _missing(arrival: Arrival, article: int, now: datetime) -> MissingBody | None:
    page, retry = arrival.page, arrival.retry
    if page is None or page.problem is None or arrival.entry.url is None:
        return None
    attempts = retry.attempts if retry else 0
    if page.not_before:
        due: datetime | None = page.not_before
    elif retry and retry.due and retry.due > now:
        due = retry.due  # a user asked early, which uses up no attempt
    else:
        attempts += 1
        due = next_attempt(attempts, now)
    due = None if page.lasting else due
    return MissingBody(article, arrival.feed.id, arrival.entry.url, page.problem, attempts, due)
