"""Writes articles with their headings and places, and deletes them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from datetime import UTC
from operator import attrgetter
from typing import Any

from pipeline.archive.bulk import id_list, run_with
from pipeline.archive.database import Archive, Cursor
from pipeline.intake.records import Article, Tagged

COLUMNS = [field.name for field in fields(Article)]
TIMES = ("published", "claimed", "stored")


def read_articles(cursor: Cursor, ids: Iterable[int]) -> dict[int, Article]:
    wanted = sorted(set(ids))
    if not wanted:
        return {}
    rows = cursor.execute(f"SELECT {', '.join(COLUMNS)} FROM articles WHERE id IN {id_list(wanted)}").fetchall()
    return {row[0]: _article(row) for row in rows}


def new_ids(cursor: Cursor, count: int) -> list[int]:
    return sorted(
        number for (number,) in cursor.execute(f"SELECT nextval('article_ids') FROM range({count})").fetchall()
    )


def insert_articles(cursor: Cursor, articles: Sequence[Article], tagged: Mapping[int, Tagged]) -> None:
    values = attrgetter(*COLUMNS)
    run_with(
        cursor,
        "INSERT INTO articles BY NAME SELECT *, nextval('revisions') AS revision FROM batch",
        [*COLUMNS, "language", "health", "model"],
        ((*values(article), *_verdict(tagged[article.id])) for article in articles),
    )
    _insert_tags(cursor, {article.id: tagged[article.id] for article in articles})


def rewrite_articles(cursor: Cursor, articles: Sequence[Article]) -> None:
    """Saves changed titles and texts. Their tags are out of date until `replace_tags` or a retag renews them."""
    columns = ["id", "title", "text", "whole", "story"]
    run_with(
        cursor,
        "UPDATE articles SET title = batch.title, text = batch.text, whole = batch.whole, story = batch.story, "
        "model = '', revision = nextval('revisions') FROM batch "
        f"WHERE articles.id = batch.id AND articles.id IN {id_list(article.id for article in articles)}",
        columns,
        map(attrgetter(*columns), articles),
    )


def replace_tags(cursor: Cursor, tagged: Mapping[int, Tagged]) -> None:
    if not tagged:
        return
    ids = id_list(tagged)
    cursor.execute(f"DELETE FROM tags WHERE article IN {ids}")
    cursor.execute(f"DELETE FROM places WHERE article IN {ids}")
    run_with(
        cursor,
        "UPDATE articles SET language = batch.language, health = batch.health, model = batch.model, "
        f"revision = nextval('revisions') FROM batch WHERE articles.id = batch.id AND articles.id IN {ids}",
        ["id", "language", "health", "model"],
        ((article, *_verdict(result)) for article, result in tagged.items()),
    )
    _insert_tags(cursor, tagged)


def keep_tags(cursor: Cursor, ids: Collection[int], model: str) -> None:
    """Lets the present tags stand for this model."""
    if ids:
        query = f"UPDATE articles SET model = ?, revision = nextval('revisions') WHERE id IN {id_list(ids)}"
        cursor.execute(query, [model])


def outdated_ids(cursor: Cursor, model: str) -> list[int]:
    """The articles that another model tagged, newest first."""
    query = "SELECT id FROM articles WHERE model != ? ORDER BY published DESC, id DESC"
    return cursor.execute(query, [model]).fetchnumpy()["id"].tolist()


def delete_articles(archive: Archive, feed: int) -> int:
    """Deletes a feed's articles and coverage, and says how many. Those that another feed listed move to that feed."""
    with archive.write() as cursor:
        cursor.execute("DELETE FROM sightings WHERE feed = ?", [feed])
        cursor.execute("DELETE FROM coverage WHERE feed = ?", [feed])
        cursor.execute(
            """UPDATE articles SET feed = heir, revision = nextval('revisions')
            FROM (SELECT article, arg_min(id, (kind != 'general', id)) AS heir FROM sightings JOIN feeds ON id = feed
                  WHERE article IN (SELECT id FROM articles WHERE feed = $1) GROUP BY article)
            WHERE id = article""",
            [feed],
        )
        cursor.execute(
            "INSERT INTO deleted_articles SELECT id, nextval('revisions') FROM articles WHERE feed = ?", [feed]
        )
        # Bands stay, and lead nowhere: deleting a few rows all over so long a table would pin hundreds of megabytes.
        for table in ("tags", "corrections", "places", "sightings"):
            cursor.execute(f"DELETE FROM {table} WHERE article IN (SELECT id FROM articles WHERE feed = ?)", [feed])
        return cursor.execute("DELETE FROM articles WHERE feed = ?", [feed]).fetchall()[0][0]


def _article(row: tuple[Any, ...]) -> Article:
    values = dict(zip(COLUMNS, row, strict=True))
    return Article(**values | {name: values[name].replace(tzinfo=UTC) for name in TIMES if values[name]})


def _verdict(tagged: Tagged) -> tuple[str, bool, str]:
    return tagged.tagging.language, tagged.tagging.health, tagged.model


def _insert_tags(cursor: Cursor, tagged: Mapping[int, Tagged]) -> None:
    run_with(
        cursor,
        "INSERT INTO tags FROM batch",
        ["article", "heading", "score", "major"],
        (
            (article, heading.ui, float(heading.score), bool(heading.major))
            for article, result in tagged.items()
            for heading in result.tagging.headings
        ),
    )
    run_with(
        cursor,
        "INSERT INTO places FROM batch",
        ["article", "place"],
        ((article, place) for article, result in tagged.items() for place in result.tagging.places),
    )
