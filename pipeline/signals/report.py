"""Signals as people read them: observed against expected, the places and the stories."""

import math
from dataclasses import dataclass
from datetime import date, datetime
from functools import reduce
from typing import Literal

from pyroaring import BitMap

from pipeline.query.writing import days_clause, heading_clause, narrow, widen
from pipeline.search.bitmaps import to_bitmap, to_ids
from pipeline.search.index import Index, day_of
from pipeline.search.searcher import Searcher
from pipeline.signals.course import LEAD_IN_DAYS
from pipeline.signals.events import Event
from pipeline.signals.places import place_parts
from pipeline.signals.replay import Replay, current_replay
from pipeline.signals.timeline import WARM_UP_DAYS, WARM_UP_STORIES, Timeline
from pipeline.trends.breakdown import Part, heading_parts

MAX_COMPANIONS = 8
MAX_PLACES = 8


@dataclass(frozen=True, slots=True)
class DayCount:
    day: date
    stories: int | None  # None where the signal's feeds brought no news at all
    expected: float | None


@dataclass(frozen=True, slots=True)
class Signal:
    """Stories are compared with what is expected over the feeds that had a history when it was raised."""

    day: date  # on which the data up to that day first raised it
    ui: str
    name: str
    title: str  # the name and, if only part of its stories rose, which: "Cholera: Haiti"
    stories: int  # from `first` to `day`
    expected: float  # 0 where the heading had no story before
    kind: Literal["burst", "slow"]
    first: date
    last: date  # the last day that added to the rise
    open: bool
    total_stories: int  # from `first` to `last` or, while it is open, to the latest day
    total_expected: float
    found: int  # what `query` lists on those days: from all feeds, and within the area if one was given
    companions: tuple[Part, ...]
    places: tuple[Part, ...]
    series: tuple[DayCount, ...]
    query: str


@dataclass(frozen=True, slots=True)
class SignalReport:
    signals: tuple[Signal, ...]  # newest first
    as_of: date | None  # the latest day with a story
    begins: date | None  # the first day on which a signal can be raised, once that is known
    note: str  # why the latest news cannot raise signals yet, or ""


def signals(searcher: Searcher, now: datetime, since: date | None = None, area: str = "") -> SignalReport:
    """The signals raised on `since` or later that have a story in the area, which is a query."""
    replay = current_replay(searcher, now)
    events = [event for event in replay.events if since is None or day_of(event.course.raised) >= since]
    return _report(searcher, replay, events, area, now)


def open_signals(searcher: Searcher, now: datetime, area: str = "") -> SignalReport:
    replay = current_replay(searcher, now)
    return _report(searcher, replay, [event for event in replay.events if event.course.closed is None], area, now)


def _report(searcher: Searcher, replay: Replay, events: list[Event], area: str, now: datetime) -> SignalReport:
    timeline = replay.timeline
    within = searcher.matching(searcher.read(area, now).term, replay.index)
    described = (_describe(replay.index, event, int(timeline.days[-1]), area, within) for event in events)
    found = sorted((signal for signal in described if signal), key=lambda signal: signal.day, reverse=True)
    begins = timeline.begins(timeline.stratum)
    as_of = day_of(timeline.days[-1]) if len(timeline.days) else None
    return SignalReport(tuple(found), as_of, None if begins is None else day_of(begins), _note(timeline))


def _describe(index: Index, event: Event, latest: int, area: str, within: BitMap) -> Signal | None:
    course, vocabulary = event.course, index.vocabulary
    end = latest if course.closed is None else course.last
    uis = [ui for ui in (event.name.ui, event.name.within) if ui]
    ids = to_ids(
        within & (reduce(BitMap.intersection, map(index.exploded, uis)) | index.headings.any_of(event.aliases))
    )
    days = index.story_day[index.story[ids]]
    articles = to_bitmap(ids[(days >= course.first) & (days <= end)])
    if not articles:
        return None
    query = reduce(narrow, (heading_clause(vocabulary, ui) for ui in uis))
    query = reduce(widen, (heading_clause(vocabulary, ui, explode=False) for ui in event.aliases), query)
    query = narrow(narrow(query, days_clause(day_of(course.first), day_of(end))), area)
    # A broader heading that was folded in says nothing that the narrower one does not.
    implied = {*uis, *(above for ui in (*uis, *event.companions) for above in vocabulary.ancestors(ui))}
    companions = [ui for ui in event.companions if ui not in implied and not vocabulary[ui].is_in("Z")]
    start = course.first - LEAD_IN_DAYS
    shown = zip(
        range(start, (course.closed or latest) + 1), course.stories.tolist(), course.expected.tolist(), strict=False
    )
    return Signal(
        day_of(course.raised),
        event.name.ui,
        vocabulary.name(event.name.ui),
        ": ".join(map(vocabulary.name, uis)),
        *course.totals(course.raised),
        course.kind,
        day_of(course.first),
        day_of(course.last),
        course.closed is None,
        *course.totals(end),
        len(index.stories(articles)),
        heading_parts(index, articles, query, companions)[:MAX_COMPANIONS],
        place_parts(index, articles, query, MAX_PLACES),
        tuple(
            DayCount(day_of(day), None, None)
            if math.isnan(count)
            else DayCount(day_of(day), int(count), round(usual, 3))
            for day, count, usual in shown
        ),
        query,
    )


def _note(timeline: Timeline) -> str:
    latest = int(timeline.days[-1]) if len(timeline.days) else timeline.today
    begins = timeline.begins(timeline.stratum[timeline.rows_before(latest - 1) :])
    if begins is not None and begins <= latest:
        return ""
    when = (
        f"{WARM_UP_DAYS} days after a feed has brought {WARM_UP_STORIES} dated stories"
        if begins is None
        else f"on {day_of(begins).day} {day_of(begins):%B %Y}"
    )
    if not timeline.counted.any():
        return f"There is too little history to tell what is usual. Signals will begin {when}."
    return f"The latest news has no history from the same feed and model to compare with. Signals will resume {when}."
