"""Adds, lists, changes and removes feeds. Nothing here touches the network."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal
from zoneinfo import available_timezones

from model.errors import NewsmeshError, NotFoundError
from pipeline.archive import feeds as rows
from pipeline.archive.bodies import commonest_body_problems
from pipeline.archive.database import Archive
from pipeline.archive.files import KINDS
from pipeline.clock import utc_now
from pipeline.collect.addresses import clean_address, shown, site_of
from pipeline.collect.characters import printable
from pipeline.collect.lists import NewFeed, as_opml, starter_feeds
from pipeline.collect.records import Feed, FeedState
from pipeline.intake.identity import canonical_url

SILENCE = timedelta(days=30)
LONGEST_NAME = 200


@dataclass(frozen=True, slots=True)
class Added:
    url: str
    status: Literal["added", "known", "refused"]
    feed: int | None = None
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class FeedStatus:
    id: int
    url: str
    name: str
    kind: str
    origin: str
    followed: bool
    zone: str | None
    articles: int
    extracted: float | None  # the share of its articles that have their body
    last_success: datetime | None
    last_article: datetime | None
    next_poll: datetime | None
    problem: str | None
    failing: bool  # the last poll failed; any other problem is only a remark


def add_feeds(archive: Archive, entries: Iterable[NewFeed], followed: bool = True) -> list[Added]:
    """One result for each entry. Adding a known feed again has it polled afresh."""
    entries = list(entries)
    starters = {_key(starter.url): starter for starter in starter_feeds()}
    results: list[Added] = []
    changed: dict[int, Feed] = {}
    with archive.write():
        stored = {feed.id: (feed, state) for feed, state in rows.read_feeds(archive) if feed.origin != "file"}
        known = {_key(state.address): feed for feed, state in stored.values() if state.address and feed.followed}
        known |= {_key(shown(feed.url)): feed for feed, _ in stored.values()}  # as an export has it
        known |= {_key(feed.url): feed for feed, _ in stored.values()}
        for entry in entries:
            try:
                url, kind = clean_address(entry.url), entry.kind.strip() and _kind(entry.kind)
                if entry.origin not in ("feed", "site"):
                    raise NewsmeshError(f"“{entry.origin}” is neither 'feed' nor 'site'.")
            except NewsmeshError as error:
                results.append(Added(shown(entry.url)[:200], "refused", problem=str(error)))
                continue
            old = known.get(_key(url))
            if old is None:
                starter = starters.get(_key(url), NewFeed(url, kind="general"))
                [number] = rows.new_feed_ids(archive, 1)
                name = _name(entry.name) or starter.name
                feed = Feed(number, entry.origin, url, name or site_of(url), kind or starter.kind, followed, bool(name))
            else:
                feed = _again(old, replace(entry, url=url, kind=kind)) if followed else old
            known[_key(url)] = changed[feed.id] = feed
            results.append(Added(shown(url), "known" if old and old.followed else "added", feed.id))
        rows.save_feeds(archive, list(changed.values()))
        rows.save_states(archive, {feed: _afresh(stored[feed][1]) for feed in changed.keys() & stored.keys()})
    return results


def list_feeds(archive: Archive) -> list[FeedStatus]:
    counts, body_problems, now = rows.article_counts(archive), commonest_body_problems(archive), utc_now()
    statuses = []
    for feed, state in rows.read_feeds(archive):
        articles, whole = counts.get(feed.id, (0, 0))
        remark = _remark(state, body_problems.get(feed.id) if whole < articles / 2 else None, now)
        statuses.append(
            FeedStatus(
                id=feed.id,
                url=feed.url if feed.origin == "file" else shown(feed.url),
                name=feed.name,
                kind=feed.kind,
                origin=feed.origin,
                followed=feed.followed,
                zone=feed.zone,
                articles=articles,
                extracted=whole / articles if articles else None,
                last_success=state.last_success,
                last_article=state.last_article,
                next_poll=state.next_poll if feed.followed and not state.gone else None,
                problem=(state.problem or remark) if feed.followed else None,
                failing=feed.followed and state.problem is not None,
            )
        )
    return statuses


def find_feed(archive: Archive, reference: str) -> FeedStatus:
    """By its number, its address or its name."""
    wanted = reference.strip()
    statuses = list_feeds(archive)
    address = canonical_url(shown(wanted if "://" in wanted else f"//{wanted}"))
    for found in (
        [status for status in statuses if str(status.id) == wanted],
        [status for status in statuses if status.url == wanted or canonical_url(status.url) == address],
        [status for status in statuses if status.name.casefold() == wanted.casefold()],
    ):
        if len(found) > 1:
            numbers = ", ".join(str(status.id) for status in found[:20])
            raise NewsmeshError(f"“{shown(wanted)}” fits several feeds. Give one of their numbers: {numbers}.")
        if found:
            return found[0]
    raise NotFoundError(f"No feed has the number, address or name “{shown(wanted)}”.")


def update_feed(
    archive: Archive, id: int, *, name: str | None = None, kind: str | None = None, zone: str | None = None
) -> FeedStatus:
    """An empty zone clears it. A zone applies to the articles that arrive from now on."""
    with archive.write():
        found = rows.read_feeds(archive, [id])
        if not found:
            raise NotFoundError(f"There is no feed {id}.")
        [(feed, _)] = found
        if name is not None:
            if not _name(name):
                raise NewsmeshError("A feed's name cannot be empty.")
            feed = replace(feed, name=_name(name), named=True)
        if kind is not None:
            feed = replace(feed, kind=_kind(kind))
        if zone is not None:
            feed = replace(feed, zone=_zone(zone))
        rows.save_feeds(archive, [feed])
    return find_feed(archive, str(id))


def remove_feed(archive: Archive, id: int, delete_articles: bool = False) -> None:
    rows.unfollow(archive, id, delete_articles)


def export_opml(archive: Archive) -> str:
    followed = (feed for feed, _ in rows.read_feeds(archive) if feed.followed)
    return as_opml(NewFeed(shown(feed.url), feed.name, feed.kind, feed.origin) for feed in followed)


def _key(url: str) -> str:
    """Two keys to one service are two feeds, but a new password is not."""
    scheme, _, rest = url.partition("://")
    return canonical_url(f"{scheme}://{site_of(url)}/{rest.partition('/')[2]}")


def _again(old: Feed, entry: NewFeed) -> Feed:
    """What the user has set stays, unless the feed had been removed. A password or https is never given up."""
    renewed = not old.followed
    name = _name(entry.name) if renewed or not old.named else ""
    loses = (shown(old.url) != old.url and shown(entry.url) == entry.url) or entry.url[:5] < old.url[:5]
    return replace(
        old,
        url=old.url if _key(entry.url) != _key(old.url) or (loses and not renewed) else entry.url,
        origin=entry.origin if renewed or entry.origin == "site" else old.origin,
        name=name or old.name,
        named=old.named or bool(name),
        kind=entry.kind if renewed and entry.kind else old.kind,
        followed=True,
    )


def _afresh(state: FeedState) -> FeedState:
    return replace(state, next_poll=None, gone=False, failures=0)


def _remark(state: FeedState, body_problem: str | None, now: datetime) -> str | None:
    if state.skipped:
        items = "1 item was" if state.skipped == 1 else f"{state.skipped} items were"
        return f"{items} skipped for having neither a link nor an id."
    if body_problem:
        return f"Most of its articles have only the feed's summary. {body_problem}"
    if state.last_article and now - state.last_article > SILENCE:
        return f"It has had no new article for {(now - state.last_article).days} days."
    return None


def _name(typed: str) -> str:
    return " ".join(printable(typed).split())[:LONGEST_NAME]


def _kind(typed: str) -> str:
    kind = typed.strip().lower()
    if kind not in KINDS:
        raise NewsmeshError(f"“{typed[:50]}” is not a kind of feed. The kinds are general, specialist and official.")
    return kind


def _zone(typed: str) -> str | None:
    zones = {zone.lower(): zone for zone in available_timezones()}
    wanted = "_".join(typed.lower().split())
    if wanted and wanted not in zones:
        raise NewsmeshError(f"“{typed[:50]}” is not a time zone. Use a name such as Europe/Dublin or Asia/Kolkata.")
    return zones.get(wanted)
