"""Headings that staff added to an article or removed from it."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from model.errors import NotFoundError
from model.mesh.vocabulary import load_vocabulary
from pipeline.archive.bulk import id_list
from pipeline.archive.database import Archive, Cursor

TRAINING_COLUMNS = ("id", "title", "text", "health", "mesh_ui", "major_ui")


def correct(archive: Archive, article: int, ui: str, assigned: bool, now: datetime, major: bool = False) -> None:
    """Adds or removes a heading, in place of any earlier correction of it."""
    if assigned and ui not in load_vocabulary(archive.home):
        raise NotFoundError(f"MeSH has no heading {ui}.")
    with archive.write() as cursor:
        _clear(cursor, article, ui)
        cursor.execute(
            "INSERT INTO corrections VALUES (?, ?, ?, ?, ?)", [article, ui, assigned, assigned and major, now]
        )


def undo_correction(archive: Archive, article: int, ui: str) -> None:
    """Leaves the heading to the model again."""
    with archive.write() as cursor:
        _clear(cursor, article, ui)


def training_rows(archive: Archive) -> Iterator[dict[str, Any]]:
    """Each corrected article with all the headings that now count, as `train` reads them."""
    with archive.read() as cursor:
        ids = [
            article for (article,) in cursor.execute("SELECT DISTINCT article FROM corrections ORDER BY 1").fetchall()
        ]
    for start in range(0, len(ids), 500):
        batch = id_list(ids[start : start + 500])
        with archive.read() as cursor:
            # Staff who remove every heading are saying that it is not health news.
            rows = cursor.execute(
                f"""SELECT id::VARCHAR, title, text, mesh IS NOT NULL, coalesce(mesh, []), coalesce(majors, [])
                FROM articles LEFT JOIN (
                    SELECT article, list(heading ORDER BY heading) AS mesh,
                        list(heading ORDER BY heading) FILTER (major) AS majors
                    FROM headings WHERE article IN {batch} GROUP BY article
                ) ON article = id WHERE id IN {batch} ORDER BY articles.id"""
            ).fetchall()
        yield from (dict(zip(TRAINING_COLUMNS, row, strict=True)) for row in rows)


def _clear(cursor: Cursor, article: int, ui: str) -> None:
    [(found,)] = cursor.execute(
        "UPDATE articles SET revision = nextval('revisions') WHERE id = ?", [article]
    ).fetchall()
    if not found:
        raise NotFoundError(f"There is no article {article}.")
    cursor.execute("DELETE FROM corrections WHERE article = ? AND heading = ?", [article, ui])
