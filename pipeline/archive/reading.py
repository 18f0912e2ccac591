"""What the search indexes and result pages read from the archive."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipeline.archive.database import Cursor

Groups = dict[str, np.ndarray]  # the article ids under each heading, place or source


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


def texts_since(cursor: Cursor, revision: int) -> Iterator[tuple[int, str, str]]:
    """(id, title, text) of every article written since the revision."""
    cursor.execute(f"SELECT id, title, text FROM articles WHERE revision > {revision:d}")
    while batch := cursor.fetchmany(2000):
        yield from batch
