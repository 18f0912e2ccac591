"""Stars, notes and dismissals."""

from dataclasses import astuple, dataclass, replace

from model.errors import NewsmeshError, NotFoundError
from pipeline.archive.database import Archive

LONGEST_NOTE = 5000


@dataclass(frozen=True)
class Mark:
    story: int
    starred: bool = False
    dismissed: bool = False
    note: str = ""


def all_marks(archive: Archive) -> dict[int, Mark]:
    with archive.read() as cursor:
        return {row[0]: Mark(*row) for row in cursor.execute("FROM marks").fetchall()}


def mark_story(
    archive: Archive, story: int, starred: bool | None = None, dismissed: bool | None = None, note: str | None = None
) -> Mark:
    """Changes what is given, and keeps the rest."""
    if note and len(note) > LONGEST_NOTE:
        raise NewsmeshError(f"A note can have at most {LONGEST_NOTE:,} characters.")
    with archive.write() as cursor:
        if not cursor.execute("SELECT 1 FROM articles WHERE story = ? LIMIT 1", [story]).fetchall():
            raise NotFoundError(f"There is no story {story}.")
        before = cursor.execute("DELETE FROM marks WHERE story = ? RETURNING *", [story]).fetchall()
        old = Mark(*before[0]) if before else Mark(story)
        mark = replace(
            old,
            starred=old.starred if starred is None else starred,
            dismissed=old.dismissed if dismissed is None else dismissed,
            note=old.note if note is None else note.strip(),
        )
        if mark != Mark(story):
            cursor.execute("INSERT INTO marks VALUES (?, ?, ?, ?)", astuple(mark))
    return mark


def clear_stars(archive: Archive) -> None:
    with archive.write() as cursor:
        cursor.execute("UPDATE marks SET starred = false")
