"""Reads and writes feeds, and what polling has learnt about them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, fields, replace
from datetime import UTC, datetime
from typing import Any

from model.errors import NotFoundError
from pipeline.archive.articles import delete_articles
from pipeline.archive.bulk import id_list, run_with
from pipeline.archive.database import Archive
from pipeline.collect.records import Feed, FeedState
from pipeline.intake.coverage import Span

FEED = [field.name for field in fields(Feed)]
STATE = [field.name for field in fields(FeedState)]


def read_feeds(archive: Archive, ids: Iterable[int] | None = None) -> list[tuple[Feed, FeedState]]:
    where = "" if ids is None else f"WHERE id IN {id_list(ids)}"
    with archive.read() as cursor:
        rows = cursor.execute(
            f"SELECT {', '.join(FEED + STATE)}, feed FROM feeds LEFT JOIN feed_states ON feed = id {where} ORDER BY id"
        ).fetchall()
    return [
        (Feed(*row[: len(FEED)]), FeedState(*map(in_utc, row[len(FEED) : -1])) if row[-1] else FeedState())
        for row in rows
    ]


def next_polls(archive: Archive) -> dict[int, datetime | None]:
    """For each followed feed that still exists at its publisher's. None means at once."""
    query = "SELECT id, next_poll FROM feeds LEFT JOIN feed_states ON feed = id WHERE followed AND gone IS NOT true"
    with archive.read() as cursor:
        return {feed: in_utc(due) for feed, due in cursor.execute(query).fetchall()}


def article_counts(archive: Archive) -> dict[int, tuple[int, int]]:
    """For each feed: how many articles it brought, and how many of them have their body."""
    with archive.read() as cursor:
        rows = cursor.execute("SELECT feed, count(*), count_if(whole) FROM articles GROUP BY feed").fetchall()
    return {feed: (articles, whole) for feed, articles, whole in rows}


def article_addresses(archive: Archive, feed: int) -> list[str]:
    with archive.read() as cursor:
        rows = cursor.execute(f"SELECT url FROM articles WHERE feed = {int(feed)} AND url NOT NULL").fetchall()
    return [url for (url,) in rows]


def new_feed_ids(archive: Archive, count: int) -> list[int]:
    with archive.write() as cursor:
        return sorted(row[0] for row in cursor.execute(f"SELECT nextval('feed_ids') FROM range({count})").fetchall())


def save_feeds(archive: Archive, feeds: Sequence[Feed]) -> None:
    with archive.write() as cursor:
        cursor.execute(f"DELETE FROM feeds WHERE id IN {id_list(feed.id for feed in feeds)}")
        run_with(cursor, "INSERT INTO feeds BY NAME FROM batch", FEED, map(astuple, feeds))


def save_states(archive: Archive, states: Mapping[int, FeedState]) -> None:
    with archive.write() as cursor:
        cursor.execute(f"DELETE FROM feed_states WHERE feed IN {id_list(states)}")
        run_with(
            cursor,
            "INSERT INTO feed_states BY NAME FROM batch WHERE feed IN (SELECT id FROM feeds)",
            ["feed", *STATE],
            ((feed, *(getattr(state, name) for name in STATE)) for feed, state in states.items()),
        )


def name_feed(archive: Archive, feed: Feed, title: str) -> Feed:
    """Gives a feed its own title, unless the user has named it."""
    if feed.named or not title:
        return feed
    with archive.write() as cursor:
        cursor.execute("UPDATE feeds SET name = ?, named = true WHERE id = ? AND NOT named", [title[:200], feed.id])
    return replace(feed, name=title[:200], named=True)


def latest_spans(archive: Archive) -> dict[int, Span]:
    """The last stretch of days on which each feed was collected."""
    with archive.read() as cursor:
        rows = cursor.execute("SELECT feed, max(first), max(last) FROM coverage GROUP BY feed").fetchall()
    return {feed: (first, last) for feed, first, last in rows}


def extend_latest_spans(archive: Archive, spans: Mapping[int, Span]) -> None:
    """Moves the ends of many feeds' last stretches in one statement, as the first round of each day needs."""
    with archive.write() as cursor:
        run_with(
            cursor,
            "UPDATE coverage SET last = batch.last FROM batch WHERE coverage.feed = batch.feed "
            "AND coverage.first = batch.first AND coverage.last < batch.last",
            ["feed", "first", "last"],
            ((feed, *span) for feed, span in spans.items()),
        )


def unfollow(archive: Archive, feed: int, with_articles: bool) -> None:
    with archive.write() as cursor:
        if not cursor.execute("UPDATE feeds SET followed = false WHERE id = ?", [feed]).fetchall()[0][0]:
            raise NotFoundError(f"There is no feed {feed}.")
        cursor.execute("UPDATE missing_bodies SET due = NULL WHERE feed = ?", [feed])
        if with_articles or not cursor.execute("SELECT 1 FROM articles WHERE feed = ? LIMIT 1", [feed]).fetchall():
            delete_articles(archive, feed)
            cursor.execute("DELETE FROM feeds WHERE id = ?", [feed])
            cursor.execute("DELETE FROM feed_states WHERE feed = ?", [feed])
            for table in ("missing_bodies", "recent_bodies"):
                cursor.execute(f"DELETE FROM {table} WHERE article NOT IN (SELECT id FROM articles)")


def in_utc(value: Any) -> Any:
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) else value
