"""Finds the stored articles that an incoming one may be, or may be a copy of."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date, timedelta
from typing import NamedTuple

from model.errors import NotFoundError
from pipeline.archive.bulk import id_list, run_with
from pipeline.archive.database import Cursor
from pipeline.intake.records import Keys

# A key that very many articles have, such as that of a cookie notice, must not make each new one cost more.
ARTICLES_PER_KEY = 8
# For each feed. One that makes up new GUIDs at every poll must not grow the archive for ever.
SIGHTINGS_PER_ARTICLE = 12


class Lister(NamedTuple):
    """The feed that is listing articles."""

    id: int
    name: str
    is_file: bool


def read_lister(cursor: Cursor, feed: int) -> Lister:
    rows = cursor.execute("SELECT id, name, origin = 'file' FROM feeds WHERE id = ?", [feed]).fetchall()
    if not rows:
        raise NotFoundError(f"Feed {feed} has been removed.")
    return Lister(*rows[0])


def entries_seen(cursor: Cursor, feed: int, entries: Collection[int]) -> set[int]:
    """Those of the entry keys that this feed has listed before."""
    query = f"SELECT entry FROM sightings WHERE feed = {int(feed)} AND entry IN (FROM batch)"
    return {entry for (entry,) in run_with(cursor, query, ["entry"], ((entry,) for entry in entries))}


def articles_by_key(cursor: Cursor, keys: Iterable[Keys]) -> list[tuple[str, int, list[int]]]:
    """For each key that is known: its field's name, its value, and the latest articles that have it."""
    query = " UNION ALL ".join(
        f"SELECT '{field}', {field}, max(article, {ARTICLES_PER_KEY}) FROM sightings "
        f"WHERE {field} IN (SELECT {field}::BIGINT FROM batch) GROUP BY {field}"
        for field in Keys._fields
    )
    return run_with(cursor, query, Keys._fields, keys)


def record_sightings(cursor: Cursor, feed: int, sightings: Iterable[tuple[int, Keys]]) -> None:
    run_with(
        cursor,
        f"""INSERT INTO sightings FROM batch WHERE article NOT IN (
            SELECT article FROM sightings WHERE feed = {feed:d} AND article IN (SELECT article FROM batch)
            GROUP BY article HAVING count(*) >= {SIGHTINGS_PER_ARTICLE})""",
        ["article", "feed", *Keys._fields],
        ((article, feed, *keys) for article, keys in sightings),
    )


def claim_for_general(cursor: Cursor, feed: int, articles: Collection[int]) -> None:
    """A share over general feeds needs all that they carry, including what a health feed happened to bring first."""
    if articles:
        cursor.execute(
            f"""UPDATE articles SET feed = $1, revision = nextval('revisions')
            WHERE id IN {id_list(articles)} AND feed NOT IN (SELECT id FROM feeds WHERE kind = 'general')
                AND $1 IN (SELECT id FROM feeds WHERE kind = 'general')""",
            [feed],
        )


def articles_by_band(
    cursor: Cursor, bands: Collection[tuple[date, int]], window: timedelta
) -> list[tuple[int, list[int]]]:
    """For each band that is known within the window around its day: the latest articles that have it."""
    if not bands:
        return []
    days = [day for day, _ in bands]
    # The constant range lets DuckDB skip the rest of the archive.
    query = f"""SELECT band, max(article, {ARTICLES_PER_KEY}) FROM bands JOIN batch USING (band)
        WHERE bands.day BETWEEN '{min(days) - window}' AND '{max(days) + window}'
            AND abs(bands.day - batch.day) <= {window.days}
        GROUP BY band, batch.day"""
    return run_with(cursor, query, ["day", "band"], bands)


def record_bands(cursor: Cursor, bands: Mapping[int, tuple[date, list[int]]]) -> None:
    run_with(
        cursor,
        "INSERT INTO bands SELECT day, unnest(bands), article FROM batch",
        ["article", "day", "bands"],
        ((article, day, values) for article, (day, values) in bands.items() if values),
    )


def stories_with_copies(cursor: Cursor, stories: Iterable[int]) -> set[int]:
    query = "SELECT story FROM articles WHERE story IN (FROM batch) GROUP BY story HAVING count(*) > 1"
    return {story for (story,) in run_with(cursor, query, ["story"], ((story,) for story in stories))}
