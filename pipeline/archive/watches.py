"""Watches, the stories that they have told of, and their deliveries."""

from collections.abc import Iterable
from dataclasses import astuple
from datetime import UTC, datetime
from typing import Any

from model.errors import NotFoundError
from pipeline.archive.database import Archive
from pipeline.watches.records import Delivery, Watch


def list_watches(archive: Archive) -> list[Watch]:
    return [Watch(*row) for row in _rows(archive, "FROM watches ORDER BY lower(name)")]


def get_watch(archive: Archive, id: int) -> Watch:
    for row in _rows(archive, "FROM watches WHERE id = ?", id):
        return Watch(*row)
    raise NotFoundError(f"There is no watch {id}.")


def new_watch_id(archive: Archive) -> int:
    with archive.write() as cursor:
        return cursor.execute("SELECT nextval('watch_ids')").fetchall()[0][0]


def put_watch(archive: Archive, watch: Watch) -> None:
    """Stores a watch. A recipient that it no longer has gets none of the messages that were waiting."""
    with archive.write() as cursor:
        cursor.execute("DELETE FROM watches WHERE id = ?", [watch.id])
        cursor.execute("INSERT INTO watches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(watch))
        cursor.execute(
            """UPDATE deliveries SET due = NULL, problem = 'The recipient was removed.'
               WHERE watch = ? AND due IS NOT NULL AND NOT list_contains(?::VARCHAR[], recipient)""",
            [watch.id, watch.recipients],
        )


def delete_watch(archive: Archive, id: int) -> None:
    with archive.write() as cursor:
        get_watch(archive, id)
        cursor.execute("DELETE FROM watches WHERE id = ?", [id])
        cursor.execute("DELETE FROM told_stories WHERE watch = ?", [id])
        cursor.execute("DELETE FROM deliveries WHERE watch = ?", [id])


def told_stories(archive: Archive, watch: int, from_story: int) -> list[int]:
    rows = _rows(archive, "SELECT story FROM told_stories WHERE watch = ? AND story >= ?", watch, from_story)
    return [story for (story,) in rows]


def add_told_stories(archive: Archive, watch: int, stories: Iterable[int]) -> None:
    with archive.write() as cursor:
        cursor.execute("INSERT INTO told_stories SELECT ?, unnest(?::INTEGER[])", [watch, list(stories)])


def add_delivery(archive: Archive, delivery: Delivery) -> None:
    with archive.write() as cursor:
        cursor.execute("INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(delivery))


def record_attempt(archive: Archive, delivery: Delivery) -> None:
    with archive.write() as cursor:
        # A delivery that was called off during the attempt stays called off.
        cursor.execute(
            "UPDATE deliveries SET attempts = ?, due = if(due IS NULL, NULL, ?), sent = ?, problem = ? WHERE id = ?",
            [delivery.attempts, delivery.due, delivery.sent, delivery.problem, delivery.id],
        )


def due_deliveries(archive: Archive, now: datetime) -> list[Delivery]:
    return [Delivery(*row) for row in _rows(archive, "FROM deliveries WHERE due <= ? ORDER BY made", now)]


def latest_deliveries(archive: Archive, each: int = 10) -> dict[int, list[Delivery]]:
    """By watch, newest first."""
    query = "FROM deliveries QUALIFY row_number() OVER (PARTITION BY watch ORDER BY made DESC) <= ? ORDER BY made DESC"
    latest: dict[int, list[Delivery]] = {}
    for delivery in (Delivery(*row) for row in _rows(archive, query, each)):
        latest.setdefault(delivery.watch, []).append(delivery)
    return latest


def failing_deliveries(archive: Archive) -> dict[int, int]:
    """For each watch that has any, the number of messages that are waiting for another attempt."""
    query = "SELECT watch, count(*) FROM deliveries WHERE due IS NOT NULL AND attempts > 0 GROUP BY watch"
    return {row[0]: row[1] for row in _rows(archive, query)}


def _rows(archive: Archive, query: str, *parameters: Any) -> list[list[Any]]:
    with archive.read() as cursor:
        rows = cursor.execute(query, parameters).fetchall()
    return [[value.replace(tzinfo=UTC) if isinstance(value, datetime) else value for value in row] for row in rows]
