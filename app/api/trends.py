"""Counts and shares over time."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from app.api.service import TheMonitor
from pipeline.clock import utc_now
from pipeline.trends.series import Mark, Point, trends
from pipeline.trends.view import View

router = APIRouter()


@dataclass(frozen=True)
class Trend:
    read_as: str
    notices: tuple[str, ...]
    by: str
    note: str
    stories: int
    points: tuple[Point, ...]
    marks: tuple[Mark, ...]


@router.get("/trend")
def trend(
    monitor: TheMonitor,
    q: str = "",
    by: Literal["day", "week", "month"] = "week",
    since: date | None = None,
    until: date | None = None,
    of: Annotated[Literal["news", "health"], Query(description="What the share is a share of.")] = "news",
    kind: Annotated[list[Literal["general", "specialist", "official"]] | None, Query()] = None,
    steady: Annotated[bool, Query(description="Use only feeds that cover the whole range.")] = False,
) -> Trend:
    """One point a period. A period in which nothing was being collected has null for each number."""
    view = View(by=by, first=since, last=until, of=of, kinds=tuple(kind or ()), steady=steady)
    found = trends(monitor.searcher, [q], utc_now(), view)
    reading, line = monitor.searcher.read(q, utc_now()), found.lines[0]
    return Trend(reading.text, tuple(reading.notices), by, found.note, line.stories, line.points, found.marks)
