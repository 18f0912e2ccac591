"""What the search indexes and result pages read from the archive."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import Any

import numpy as np

from pipeline.archive.database import Cursor

Groups = dict[str, np.ndarray]  # the article ids under each heading, place or source

_BATCH = 2_000  # articles


@dataclass(frozen=True)
class Changes:
    """The articles that were written or deleted since a revision, without their texts."""

    revision: int
    deleted: np.ndarray
    columns: dict[str, np.ndarray]
    groups: dict[str, Groups]


def latest_revision(cursor: Cursor) -> int:
    return cursor.execute(
        """SELECT greatest(0, (SELECT max(revision) FROM articles), (SELECT max(revision) FROM deleted_articles))"""
    ).fetchall()[0][0]


def count_articles(cursor: Cursor) -> int:
    return cursor.execute("SELECT count(*) FROM articles").fetchall()[0][0]


def deleted_since(cursor: Cursor, revision: int) -> np.ndarray:
    return cursor.execute(f"SELECT id FROM deleted_articles WHERE revision > {revision:d}").fetchnumpy()["id"]


def changes_since(cursor: Cursor, revision: int) -> Changes:
    changed = f"articles WHERE revision > {revision:d}"
    of_changed = f"article IN (SELECT id FROM {changed})"
    columns = cursor.execute(
        f"""SELECT id, story, feed, dated, health, backlog, epoch_us(published) // 1000000 AS published,
                   epoch_us(stored) // 1000000 AS stored
            FROM {changed}"""
    ).fetchnumpy()
    pairs = {
        "headings": f"SELECT heading, article FROM headings WHERE {of_changed}",
        "majors": f"SELECT heading, article FROM headings WHERE major AND {of_changed}",
        "places": f"SELECT place, article FROM places WHERE {of_changed}",
        "sources": f"SELECT source, id FROM {changed}",
        "languages": f"SELECT language, id FROM {changed}",
        "models": f"SELECT model, id FROM {changed}",
    }
    groups = {}
    for kind, query in pairs.items():
        found = cursor.execute(f"SELECT key, list(id) AS ids FROM ({query}) pairs(key, id) GROUP BY key").fetchnumpy()
        groups[kind] = dict(zip(found["key"], found["ids"], strict=True))
    return Changes(latest_revision(cursor), deleted_since(cursor, revision), dict(columns), groups)


def ids_since(cursor: Cursor, revision: int) -> list[int]:
    return (
        cursor.execute(f"SELECT id FROM articles WHERE revision > {revision:d} ORDER BY id").fetchnumpy()["id"].tolist()
    )


def texts_since(cursor: Cursor, revision: int) -> Iterator[tuple[int, str, str, str, list[str]]]:
    """(id, title, text, source, headings) of every article written since the revision."""
    ids = ids_since(cursor, revision)
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        within = f"BETWEEN {batch[0]} AND {batch[-1]}"
        headings = dict(
            cursor.execute(
                f"SELECT article, list(heading) FROM headings WHERE article {within} GROUP BY ALL"
            ).fetchall()
        )
        for article, title, text, source in cursor.execute(
            f"SELECT id, title, text, source FROM articles WHERE id {within} AND revision > {revision:d}"
        ).fetchall():
            yield article, title, text, source, headings.get(article, [])


def texts(cursor: Cursor, ids: Sequence[int], with_body: bool) -> Iterator[tuple[int, str, str]]:
    """(id, title, text) of these articles."""
    body = "text" if with_body else "''"
    for start in range(0, len(ids), _BATCH):
        batch = _among(ids[start : start + _BATCH])
        yield from cursor.execute(f"SELECT id, title, {body} FROM articles WHERE id {batch}").fetchall()


def article_rows(cursor: Cursor, ids: Sequence[int]) -> list[dict[str, Any]]:
    columns = "id, story, url, title, text, published, source, language, whole, dated, health"
    return _records(cursor, f"SELECT {columns} FROM articles WHERE id {_among(ids)}")


def copy_rows(cursor: Cursor, ids: Sequence[int]) -> list[dict[str, Any]]:
    return _records(cursor, f"SELECT id, source, url, title, published FROM articles WHERE id {_among(ids)}")


def heading_rows(cursor: Cursor, ids: Sequence[int]) -> list[tuple[int, str, float, bool, bool]]:
    """(article, heading, score, major, corrected)"""
    return cursor.execute(f"SELECT * FROM headings WHERE article {_among(ids)}").fetchall()


def removed_headings(cursor: Cursor, article: int) -> list[tuple[str, float]]:
    """The headings that staff took off the article, with the model's score if it still assigns them."""
    return cursor.execute(
        f"""SELECT heading, coalesce(score, 0)
            FROM (FROM corrections WHERE article = {article:d} AND NOT assigned)
            LEFT JOIN (FROM tags WHERE article = {article:d}) USING (heading) ORDER BY heading"""
    ).fetchall()


def feed_name(cursor: Cursor, feed: int) -> str:
    return cursor.execute("SELECT coalesce(min(name), '') FROM feeds WHERE id = ?", [feed]).fetchall()[0][0]


def _records(cursor: Cursor, query: str) -> list[dict[str, Any]]:
    rows = cursor.execute(query).fetchall()
    names = [column[0] for column in cursor.description]
    records = [dict(zip(names, row, strict=True)) for row in rows]
    return [record | {"published": record["published"].replace(tzinfo=UTC)} for record in records]


def _among(ids: Sequence[int]) -> str:
    # Written out, so that DuckDB uses the primary key. `bulk.id_list` would make every search import pyarrow.
    return f"IN ({', '.join(f'{article:d}' for article in ids) or 'NULL'})"
