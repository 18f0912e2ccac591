"""A query's share of the news before and after a date, over the feeds that cover both sides."""

from dataclasses import dataclass, replace
from datetime import date, datetime

import numpy as np

from model.errors import NewsmeshError
from pipeline.query.writing import days_clause, narrow
from pipeline.search.index import day_number, day_of
from pipeline.search.searcher import Searcher
from pipeline.trends.collection import extent, read_feeds
from pipeline.trends.frame import Frame, day_at
from pipeline.trends.intervals import wilson
from pipeline.trends.view import View

DAYS = 28
MIN_STORIES = 10  # on each side. A count below it is uncertain by more than a third.


@dataclass(frozen=True, slots=True)
class Side:
    first: date
    last: date
    days: int  # on which the feeds were collected
    stories: int  # those among `total` that match
    total: int
    share: float | None
    query: str


@dataclass(frozen=True, slots=True)
class Comparison:
    before: Side
    after: Side  # starts on the marked date
    change: float | None  # of the share: 0.5 is a rise by half. None if there are too few stories.
    low: float | None  # its 95% interval
    high: float | None
    feeds: tuple[str, ...]
    verdict: str
    note: str


def before_and_after(
    searcher: Searcher,
    query: str,
    marked: date,
    now: datetime,
    view: View = View(),  # noqa: B008
    days: int | None = None,
) -> Comparison:
    """Compare `days` on each side, or as many finished days as both sides have within the view."""
    if days is not None and days < 1:
        raise NewsmeshError("Compare at least one day on each side.")
    index = searcher.index()
    articles = searcher.matching(searcher.read(query, now).term, index)
    feeds, mark = read_feeds(searcher.archive, index), day_number(marked)
    first, last = extent(feeds) or (mark, mark)
    first = max(first, day_number(view.first or date.min))
    last = min(last, day_number(view.last or date.max), day_at(now) - 1)
    room = min(mark - first, last - mark + 1)
    if room < 1:
        side = "before" if mark <= first else "from"
        raise NewsmeshError(f"There is no finished day of news {side} {marked} to compare. Mark another date.")
    # Whole weeks where it is up to us, so that both sides have the same weekdays.
    length = days if days and days <= room else min(days or DAYS, room - room % 7 or room)

    frame = Frame(
        index, feeds, now, replace(view, first=day_of(mark - length), last=day_of(mark + length - 1), steady=True)
    )
    collected = frame.covered(frame.share_feeds)
    matching = (frame.daily(frame.stories_of(frame.counted(articles)) & frame.whole) * collected).reshape(2, length)
    totals = (frame.daily(frame.whole) * collected).reshape(2, length)
    before, after = map(_side, [query] * 2, (mark - length, mark), matching, totals, collected.reshape(2, length))
    names, note = tuple(feed.name for feed in frame.share_feeds), frame.describe_shares()

    if not (before.days and after.days):
        verdict = "No feed was collected on both sides of this date, so there is nothing to compare."
    elif min(before.stories, after.stories) < MIN_STORIES:
        verdict = (
            f"Too few stories to give a percentage: {before.stories:,} before and {after.stories:,} after. "
            f"It takes {MIN_STORIES} on each side."
        )
    else:
        change, low, high = _change(matching, totals)
        return Comparison(before, after, change, low, high, names, _verdict(change, low, high), note)
    return Comparison(before, after, None, None, None, names, verdict, note)


def _side(query: str, first: int, matching: np.ndarray, totals: np.ndarray, collected: np.ndarray) -> Side:
    start, end, stories, total = day_of(first), day_of(first + len(totals) - 1), int(matching.sum()), int(totals.sum())
    share = stories / total if total else None
    return Side(start, end, int(collected.sum()), stories, total, share, narrow(query, days_clause(start, end)))


def _change(matching: np.ndarray, totals: np.ndarray) -> tuple[float, float, float]:
    """The relative change of the share, with its interval, from two rows of daily counts."""
    stories, total = matching.sum(axis=1), totals.sum(axis=1)
    # Stories come in clumps, so each is worth less than one independent observation. Pearson's statistic says how much.
    expected = (totals * (stories / total)[:, None])[totals > 0]
    clumping = max(1.0, ((matching[totals > 0] - expected) ** 2 / expected).sum() / max(len(expected) - 2, 1))
    later = np.array([stories[1] / stories.sum(), *wilson(stories[1] / clumping, stories.sum() / clumping)])
    change, low, high = (later / (1 - later) * total[0] / total[1] - 1).tolist()
    return change, low, high


def _verdict(change: float, low: float, high: float) -> str:
    interval = f"95% interval {low:+,.0%} to {high:+,.0%}"
    if low <= 0 <= high:
        return f"No clear change: the share moved by {change:+,.0%}, which may be chance ({interval})."
    return f"The share {'rose' if change > 0 else 'fell'} by {abs(change):,.0%} ({interval})."
