"""Search results as files. Those for people record the query and the date, so that a figure can be traced."""

import codecs
import tempfile
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import chain, repeat
from typing import Any, Literal

from pydantic_core import to_json

from app.spreadsheets import cell_text, csv_lines
from pipeline.search.articles import Article

ExportFormat = Literal["csv", "xlsx", "ris", "jsonl"]

COLUMNS = {
    "published": 17,
    "title": 70,
    "source": 22,
    "url": 40,
    "story": 9,
    "headings": 60,
    "places": 30,
    "summary": 80,
}
SUMMARY_LENGTH = 300
SHEET_ROWS = 1_000_000  # Excel stops a little above this


def _record(article: Article) -> dict[str, Any]:
    return {
        "published": article.published.replace(tzinfo=None, microsecond=0) if article.dated else None,
        "title": article.title,
        "source": article.source,
        "url": article.url,
        "story": article.story,
        "headings": [{"name": heading.name, "major": heading.major} for heading in article.headings],
        "places": article.places,
        "summary": " ".join(article.text[:SUMMARY_LENGTH].split()) + "…" * (len(article.text) > SUMMARY_LENGTH),
    }


def _csv(articles: Iterable[Article], query: str, now: datetime) -> Iterator[bytes]:
    # The query stands once, in the first row: a long strategy in every row would outweigh the results.
    about = chain([{"query": query, "exported": f"{now:%Y-%m-%d %H:%M} UTC"}], repeat({"query": "", "exported": ""}))
    records = (_record(article) | extra for article, extra in zip(articles, about, strict=False))
    yield codecs.BOM_UTF8  # without it, Excel garbles accents
    yield from (line.encode() for line in csv_lines(records, [*COLUMNS, "query", "exported"]))


def _xlsx(articles: Iterable[Article], query: str, now: datetime) -> Iterator[bytes]:
    from xlsxwriter import Workbook

    with tempfile.TemporaryFile() as file:
        with Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
            bold, moment = book.add_format({"bold": True}), book.add_format({"num_format": "yyyy-mm-dd hh:mm"})

            def new_sheet() -> Any:
                sheet = book.add_worksheet(f"Articles {len(book.worksheets()) + 1}".removesuffix(" 1"))
                for column, (name, width) in enumerate(COLUMNS.items()):
                    sheet.set_column(column, column, width)
                    sheet.write_string(0, column, name, bold)
                sheet.freeze_panes(1, 0)
                return sheet

            sheet, row = new_sheet(), 0
            for article in articles:
                sheet, row = (sheet, row + 1) if row < SHEET_ROWS else (new_sheet(), 1)
                for column, value in enumerate(_record(article).values()):
                    if isinstance(value, datetime):
                        sheet.write_datetime(row, column, value, moment)
                    elif isinstance(value, int):
                        sheet.write_number(row, column, value)
                    else:
                        sheet.write_string(row, column, cell_text(value))  # never a formula, whatever it starts with
            about = book.add_worksheet("Search")
            about.set_column(0, 1, 24)
            facts = {"Query": query, "Exported": f"{now:%Y-%m-%d %H:%M} UTC", "Headings": "* marks a main topic"}
            for row, (name, fact) in enumerate(facts.items()):
                about.write_string(row, 0, name, bold)
                about.write_string(row, 1, fact)
        file.seek(0)
        yield from iter(lambda: file.read(1 << 20), b"")


def _ris(articles: Iterable[Article], query: str, now: datetime) -> Iterator[bytes]:
    for position, article in enumerate(articles):
        fields = [
            ("TY", "NEWS"),
            ("TI", article.title),
            ("T2", article.source),
            *([("PY", f"{article.published:%Y}"), ("DA", f"{article.published:%Y/%m/%d}")] if article.dated else []),
            ("UR", article.url),
            ("AB", _record(article)["summary"]),
            *(("KW", "*" * heading.major + heading.name) for heading in article.headings),
            ("Y2", f"{now:%Y/%m/%d}"),
            ("N1", f"newsmesh search of {now:%Y-%m-%d}: {query}" if position == 0 else ""),
        ]
        # A line break inside a value would start a field of its own.
        lines = [f"{tag}  - {' '.join(value.split())}" for tag, value in fields if value]
        yield "\r\n".join([*lines, "ER  - ", "", ""]).encode()


def _jsonl(articles: Iterable[Article], _query: str, _now: datetime) -> Iterator[bytes]:
    return (to_json(article) + b"\n" for article in articles)


FORMATS: dict[ExportFormat, tuple[str, Callable[[Iterable[Article], str, datetime], Iterator[bytes]]]] = {
    "csv": ("text/csv; charset=utf-8", _csv),
    "xlsx": ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _xlsx),
    "ris": ("application/x-research-info-systems", _ris),
    "jsonl": ("application/x-ndjson", _jsonl),
}
