"""Records the days on which a feed or file was being collected."""

from collections.abc import Iterable

from pipeline.archive.database import Archive
from pipeline.intake.coverage import Span, merge_spans


def record_coverage(archive: Archive, feed: int, spans: Iterable[Span]) -> None:
    spans = list(spans)
    select = "SELECT first, last FROM coverage WHERE feed = ? ORDER BY first"
    with archive.read() as cursor:
        known = cursor.execute(select, [feed]).fetchall()
    if merge_spans([*known, *spans]) == known:
        return
    with archive.write() as cursor:
        firsts, lasts = zip(*merge_spans([*cursor.execute(select, [feed]).fetchall(), *spans]), strict=True)
        cursor.execute("DELETE FROM coverage WHERE feed = ?", [feed])
        cursor.execute("INSERT INTO coverage SELECT ?, unnest(?), unnest(?)", [feed, list(firsts), list(lasts)])
