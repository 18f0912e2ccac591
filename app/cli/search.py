"""Commands that read the archive."""

import json
import shutil
import sys
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from app.cli.output import Format, FormatOption, print_records, say

DATE_FORMATS = ["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%Y-%m", "%Y/%m", "%Y"]
Day = Annotated[datetime | None, typer.Option(formats=DATE_FORMATS, metavar="DATE", help="Such as 2026-03-15.")]


class Period(StrEnum):
    day = "day"
    week = "week"
    month = "month"


class Whole(StrEnum):
    news = "news"
    health = "health"


def search(
    query: Annotated[str, typer.Argument(help="Such as 'measles[mh] AND school*'. None lists everything.")] = "",
    limit: Annotated[int, typer.Option(min=0, help="The most articles to list; 0 lists all.")] = 20,
    format: FormatOption = Format.table,
) -> None:
    """List matching articles, newest first."""
    from app.cli.client import connect

    with connect("search") as api:
        found = api.call("GET", "/count", q=query)
        shown = f"; showing {limit:,} (--limit 0 shows all)" if 0 < limit < found["total"] else ""
        say("\n".join([f"Read as: {found['read_as'] or 'everything'}", *found["notices"]]))
        say(f"{found['stories']:,} stories in {found['total']:,} articles{shown}")
        lines = api.open("GET", "/export", q=query, limit=limit, format="jsonl")
        if format is Format.jsonl:
            shutil.copyfileobj(lines, sys.stdout.buffer)
        else:
            articles = (article | {"day": article["published"][:10]} for article in map(json.loads, lines))
            all_columns = ["published", "title", "source", "url", "story", "headings", "text"]
            print_records(articles, format, ["day", "source", "title", "url"], all_columns)


def trend(
    query: str,
    by: Annotated[Period, typer.Option(case_sensitive=False)] = Period.week,
    since: Day = None,
    until: Day = None,
    of: Annotated[Whole, typer.Option(case_sensitive=False, help="What the share is a share of.")] = Whole.news,
    kind: Annotated[list[str] | None, typer.Option(help="Take shares over feeds of this kind.")] = None,
    steady: Annotated[bool, typer.Option(help="Use only feeds that cover the whole range.")] = False,
    format: FormatOption = Format.table,
) -> None:
    """Count a query's stories, and their share of the news, over time."""
    from app.cli.client import connect
    from app.markup import period_remark

    with connect("trends") as api:
        days = {"since": since and since.date(), "until": until and until.date()}
        found = api.call("GET", "/trend", q=query, by=by, of=of, kind=kind, steady=steady, **days)
    say("\n".join([f"Read as: {found['read_as'] or 'everything'}", *found["notices"], found["note"]]))
    points = (p | {"note": period_remark(p["stories"], p["unfinished"], p["partial"])} for p in found["points"])
    print_records(
        points, format, ["period", "stories", "articles", "matching", "total", "share", "low", "high", "note"]
    )


def signals(since: Day = None, format: FormatOption = Format.table) -> None:
    """List unusual rises, each with the day on which the data up to that day first raised it."""
    from app.cli.client import connect

    with connect("signals") as api:
        report = api.call("GET", "/signals", since=since and since.date())
    if report["note"]:
        say(report["note"])
    figures = ["stories", "expected", "kind", "last", "open"]
    print_records(report["signals"], format, ["day", "title", *figures], ["day", "ui", "name", "title", *figures])
