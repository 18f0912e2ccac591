"""Keeps track of the articles whose body is missing or in doubt."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields
from datetime import datetime, timedelta

from pipeline.archive.articles import read_articles
from pipeline.archive.bulk import id_list, run_with
from pipeline.archive.database import Archive
from pipeline.archive.feeds import in_utc
from pipeline.collect.records import MissingBody, RecentBody
from pipeline.intake.records import Article

MISSING = [field.name for field in fields(MissingBody)]
RECENT = [field.name for field in fields(RecentBody)]
REMEMBERED = timedelta(days=30)


def bodies_to_retry(archive: Archive, now: datetime, early: bool) -> list[MissingBody]:
    """Those that are due, the newest first. `early` adds those that have failed only once."""
    query = "FROM missing_bodies WHERE due <= ? OR (? AND due NOT NULL AND attempts <= 1) ORDER BY article DESC"
    with archive.read() as cursor:
        rows = cursor.execute(query, [now, early])
        return [MissingBody(*map(in_utc, row)) for row in rows.fetchall()]


def stored_articles(archive: Archive, ids: Iterable[int]) -> dict[int, Article]:
    with archive.read() as cursor:
        return read_articles(cursor, ids)


def save_missing(archive: Archive, missing: Sequence[MissingBody], found: Sequence[int] = ()) -> None:
    once = {body.article: body for body in missing}
    with archive.write() as cursor:
        if once or found:
            cursor.execute(f"DELETE FROM missing_bodies WHERE article IN {id_list([*once, *found])}")
        run_with(cursor, "INSERT INTO missing_bodies BY NAME FROM batch", MISSING, map(astuple, once.values()))


def body_problem(archive: Archive, article: int) -> str | None:
    """Why an article has only its feed's text."""
    with archive.read() as cursor:
        row = cursor.execute("SELECT problem FROM missing_bodies WHERE article = ?", [article]).fetchone()
    return row[0] if row else None


def commonest_body_problems(archive: Archive) -> dict[int, str]:
    with archive.read() as cursor:
        return dict(cursor.execute("SELECT feed, mode(problem) FROM missing_bodies GROUP BY feed").fetchall())


def recent_bodies(archive: Archive, digests: Iterable[str]) -> list[RecentBody]:
    query = f"SELECT {', '.join(RECENT)} FROM recent_bodies WHERE digest IN (FROM batch)"
    with archive.read() as cursor:
        return [RecentBody(*row) for row in run_with(cursor, query, ["digest"], ((digest,) for digest in digests))]


def remember_bodies(archive: Archive, bodies: Sequence[RecentBody], now: datetime) -> None:
    rows = ((body.digest, body.article, body.title, body.summary, now) for body in bodies)
    with archive.write() as cursor:
        run_with(cursor, "INSERT INTO recent_bodies BY NAME FROM batch", [*RECENT, "seen"], rows)


def mark_withdrawn(archive: Archive, articles: Iterable[int]) -> None:
    """Their rows stay, so that the body is known when it comes again."""
    with archive.write() as cursor:
        cursor.execute(f"UPDATE recent_bodies SET summary = NULL WHERE article IN {id_list(articles)}")


def forget_old_bodies(archive: Archive, now: datetime) -> None:
    with archive.write() as cursor:
        cursor.execute("DELETE FROM recent_bodies WHERE seen < ?", [now - REMEMBERED])
