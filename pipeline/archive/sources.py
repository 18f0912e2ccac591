"""What trends and signals read about feeds: what they are, and when they were being collected."""

from datetime import date

from pipeline.archive.database import Cursor


def feeds(cursor: Cursor) -> list[tuple[int, str, str, str, bool]]:
    """(id, name, origin, kind, followed), the oldest first."""
    return cursor.execute("SELECT id, name, origin, kind, followed FROM feeds ORDER BY id").fetchall()


def coverage(cursor: Cursor) -> list[tuple[int, date, date]]:
    """(feed, first, last), the earliest first."""
    return cursor.execute("SELECT feed, first, last FROM coverage ORDER BY first").fetchall()
