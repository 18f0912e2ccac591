"""Counts and shares of queries by day, week or month."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from pyroaring import BitMap

from model.errors import NewsmeshError
from pipeline.query.writing import days_clause, narrow
from pipeline.search.index import day_of
from pipeline.search.searcher import Searcher
from pipeline.trends.collection import Mark, marks, read_feeds
from pipeline.trends.frame import Frame
from pipeline.trends.intervals import wilson
from pipeline.trends.view import View

MAX_QUERIES = 20
MAX_PERIODS = 20_000  # 54 years by day


@dataclass(frozen=True, slots=True)
class Point:
    """One period. A number is None, never 0, where nothing was being collected."""

    period: date  # its first day
    last: date
    stories: int | None  # as a search counts them
    articles: int | None
    matching: int | None  # the stories among `total` that match
    total: int | None
    share: float | None  # matching / total
    low: float | None  # the share's 95% interval
    high: float | None
    unfinished: bool
    partial: bool  # some of its days were not collected, or lie outside the range


@dataclass(frozen=True, slots=True)
class Line:
    query: str
    stories: int
    points: tuple[Point, ...]


@dataclass(frozen=True, slots=True)
class Trends:
    by: str
    of: str
    first: date | None  # None, with no points, if the range holds no day
    last: date | None
    kinds: tuple[str, ...]
    feeds: tuple[str, ...]  # those that shares are taken over
    lines: tuple[Line, ...]
    marks: tuple[Mark, ...]
    note: str


def trends(searcher: Searcher, queries: Sequence[str], now: datetime, view: View = View()) -> Trends:  # noqa: B008
    if len(queries) > MAX_QUERIES:
        raise NewsmeshError(f"At most {MAX_QUERIES} queries can be compared at once.")
    index = searcher.index()
    matches = [searcher.matching(searcher.read(query, now).term, index) for query in queries]
    frame = Frame(index, read_feeds(searcher.archive, index), now, view, matches)
    return trends_in(frame, list(zip(queries, matches, strict=True)))


def stories_query(searcher: Searcher, query: str, first: date, last: date) -> str:
    """The query that lists the stories of a point."""
    return narrow(query, days_clause(first, last))


def trends_in(frame: Frame, matches: Sequence[tuple[str, BitMap]]) -> Trends:
    empty = frame.last < frame.first
    periods = None if empty else _Periods(frame)
    return Trends(
        by=frame.view.by,
        of=frame.view.of,
        first=None if empty else day_of(frame.first),
        last=None if empty else day_of(frame.last),
        kinds=frame.kinds,
        feeds=tuple(feed.name for feed in frame.share_feeds),
        lines=tuple(periods.line(query, articles) if periods else Line(query, 0, ()) for query, articles in matches),
        marks=marks(frame.feeds, frame.first, frame.last, frame.today),
        note=frame.describe_shares(),
    )


class _Periods:
    """The frame's days grouped into periods, with all that the lines have in common."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        edges = _edges(frame.first, frame.last, frame.view.by)
        if len(edges) > MAX_PERIODS:
            raise NewsmeshError(f"That range has over {MAX_PERIODS:,} {frame.view.by}s. Choose a shorter one.")
        starts, ends = edges[:-1], edges[1:] - 1
        self._offsets = np.maximum(starts - frame.first, 0)
        elapsed = np.minimum(ends, frame.today) - starts + 1
        days, share_days = (self._sums(frame.covered(feeds)) for feeds in (frame.feeds, frame.share_feeds))
        self._collected, self._shared = days > 0, share_days > 0
        self._partial = (days < elapsed) | (self._shared & (share_days < elapsed))
        self._total = self._sums(frame.daily(frame.whole))
        # A period that the user's dates cut short says so, or its query would list stories that it does not count.
        starts = np.maximum(starts, frame.first) if frame.view.first else starts
        ends = np.minimum(ends, frame.last) if frame.view.last and frame.last < frame.today else ends
        self._unfinished = ends >= frame.today
        self._dates = [days.astype("datetime64[D]").tolist() for days in (starts, ends)]

    def line(self, query: str, articles: BitMap) -> Line:
        frame = self._frame
        ids = frame.counted(articles)
        found = frame.stories_of(ids)
        stories, matching = self._sums(frame.daily(found)), self._sums(frame.daily(found & frame.whole))
        # A feed's oldest items can lie before its coverage. They are shown, as a partial count with no share.
        known = self._collected | (stories > 0)
        total, divisible = np.maximum(self._total, 1), self._shared & (self._total > 0)
        columns = [
            *(_or_none(counts, known) for counts in (stories, self._sums(frame.daily(frame.index.story[ids])))),
            *(_or_none(counts, self._shared) for counts in (matching, self._total)),
            *(_or_none(shares, divisible) for shares in (matching / total, *wilson(matching, total))),
        ]
        flags = self._unfinished.tolist(), (self._partial & known).tolist()
        return Line(query, int(stories.sum()), tuple(map(Point, *self._dates, *columns, *flags)))

    def _sums(self, daily: np.ndarray) -> np.ndarray:
        return np.add.reduceat(daily, self._offsets, dtype=np.int64)


def _edges(first: int, last: int, by: str) -> np.ndarray:
    """The first day of each period that touches the range, and of the next."""
    if by == "month":
        start, end = np.array([first, last], "datetime64[D]").astype("datetime64[M]")
        return np.arange(start, end + 2).astype("datetime64[D]").astype(np.int64)
    if by == "week":
        return np.arange(first - day_of(first).weekday(), last + 8, 7)
    return np.arange(first, last + 2)


def _or_none(values: np.ndarray, known: np.ndarray) -> list:
    return [value if there else None for value, there in zip(values.tolist(), known.tolist(), strict=True)]
