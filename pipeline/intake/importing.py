"""Imports a table of articles. The file becomes a feed of its own, with its own coverage."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from textwrap import shorten

from model.errors import NewsmeshError
from model.tables import BadRow, Column, Row, read_table
from pipeline.archive.coverage import record_coverage
from pipeline.archive.database import Archive
from pipeline.archive.files import KINDS, drop_if_empty, file_feed
from pipeline.clock import utc_now
from pipeline.intake.batches import in_batches, tag_ahead
from pipeline.intake.coverage import covered_spans
from pipeline.intake.dates import date_article
from pipeline.intake.records import Incoming
from pipeline.intake.store import sift, store
from pipeline.workers import Workers

COLUMNS = (
    Column("title", ("headline", "article title", "heading"), required=True),
    Column(
        "text",
        ("body", "content", "full text", "article text", "article", "abstract", "summary", "description"),
        required=True,
    ),
    Column(
        "published",
        (
            "published at",
            "published on",
            "published date",
            "date published",
            "publication date",
            "publish date",
            "pub date",
            "date",
            "datetime",
            "timestamp",
        ),
        kind="date",
        required=True,
    ),
    Column("url", ("link", "article url", "address")),
    Column("source", ("outlet", "publisher", "publication", "source name")),
)
LONGEST_TITLE = 2_000
LONGEST_TEXT = 2_000_000
BAD_ROWS_LISTED = 1_000


@dataclass(slots=True)
class ImportReport:
    feed: int | None = None  # None if the file brought nothing that the archive lacked
    rows: int = 0  # stored + known + bad
    stored: int = 0
    known: int = 0
    undated: int = 0  # rows without a believable date; they can be found, but count in no trend
    bad: int = 0
    bad_rows: list[BadRow] = field(default_factory=list)  # the first thousand


def import_file(
    archive: Archive,
    workers: Workers,
    path: Path,
    *,
    name: str | None = None,
    kind: str = "general",
    day_first: bool | None = None,
    progress: Callable[[int, int | None], None] | None = None,
) -> ImportReport:
    """Tags and stores the rows that are new. An import that was cut short is finished by running it again."""
    if kind not in KINDS:
        raise NewsmeshError(f"A file's kind is one of {', '.join(KINDS)}, not {kind!r}.")
    name, now = name or path.name, utc_now()
    progress = progress or (lambda done, total: None)

    def read() -> Iterator[Incoming | BadRow]:
        return map(_incoming, read_table(path, COLUMNS, name=name, day_first=day_first))

    # The first pass stores nothing, so that a file that has to be refused leaves no trace.
    report, days = _survey(read(), now, progress)
    total = report.rows - report.bad
    if not total:
        return report
    feed = file_feed(archive, name, kind)
    done = 0

    def new_rows() -> Iterator[list[Incoming]]:
        nonlocal done
        for batch in in_batches(row for row in read() if isinstance(row, Incoming)):
            wanted = sift(archive, feed, batch)
            done += len(batch) - len(wanted)
            progress(done, total)
            yield wanted

    for articles, tagged in tag_ahead(workers, new_rows()):
        report.stored += sum(outcome.new for outcome in store(archive, feed, articles, tagged, now, backlog=True))
        done += len(articles)
        progress(done, total)
    report.known = total - report.stored
    # Coverage comes last: the days of a half-imported file are unknown, not quiet.
    if not drop_if_empty(archive, feed):
        record_coverage(archive, feed, covered_spans(days))
        report.feed = feed
    return report


def _survey(
    rows: Iterator[Incoming | BadRow], now: datetime, progress: Callable[[int, int | None], None]
) -> tuple[ImportReport, Counter[date]]:
    report, days = ImportReport(), Counter[date]()
    for row in rows:
        report.rows += 1
        if isinstance(row, BadRow):
            report.bad += 1
            if report.bad <= BAD_ROWS_LISTED:
                report.bad_rows.append(row)
        elif (dating := date_article(row.claimed, now, backlog=True)).dated:
            days[dating.published.date()] += 1
        else:
            report.undated += 1
        if report.rows % 10_000 == 0:
            progress(0, None)
    return report, days


def _incoming(row: Row | BadRow) -> Incoming | BadRow:
    if isinstance(row, BadRow):
        return row
    title, text, url = " ".join(row.values["title"].split()), row.values["text"], row.values["url"]
    if not title and not text:
        return row.refused("it has neither a title nor a text")
    if len(title) > LONGEST_TITLE or len(text) > LONGEST_TEXT:
        return row.refused(f"its title is over {LONGEST_TITLE:,} characters or its text over {LONGEST_TEXT:,}")
    return Incoming(
        title=title or shorten(text[:200], 100, placeholder="…"),
        text=text,
        url=_web_address(url),
        source=" ".join(row.values["source"].split()),
        claimed=row.values["published"],
        whole=bool(text),
    )


def _web_address(text: str) -> str | None:
    """Pages link to this, so a placeholder such as "n/a", or a script, is no address."""
    if re.match(r"https?://\S", text, re.IGNORECASE):
        return text
    return f"https://{text}" if re.fullmatch(r"[\w-]+(\.[\w-]+)+/\S*", text) else None
