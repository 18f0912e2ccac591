"""The archive replayed day by day. After a change, only the days from the earliest changed one are replayed again."""

import threading
from dataclasses import dataclass
from datetime import datetime
from weakref import WeakKeyDictionary

import numpy as np

from pipeline.search.index import NO_DAY, Index
from pipeline.search.searcher import Searcher
from pipeline.signals.alarms import scan
from pipeline.signals.events import Event, Folder
from pipeline.signals.headings import Headings
from pipeline.signals.ranks import Rank
from pipeline.signals.timeline import Timeline
from pipeline.trends.collection import read_feeds
from pipeline.trends.frame import day_at

# Each day's budget of false alarms: one for diseases and hazards to share, and one for all other headings. Little of
# it is spent, because the test is cautious and related headings alarm together.
BUDGETS = np.array([0.3, 0.03])


@dataclass(frozen=True, slots=True)
class Replay:
    index: Index
    timeline: Timeline
    marks: np.ndarray  # for each row, a number that changes when its headings do
    clumping: dict[int, float]
    events: list[Event]


_latest: WeakKeyDictionary[Searcher, Replay] = WeakKeyDictionary()
_lock = threading.Lock()


def current_replay(searcher: Searcher, now: datetime) -> Replay:
    with _lock:
        index, today, old = searcher.index(), day_at(now), _latest.get(searcher)
        if old is None or old.index is not index or old.timeline.today != today:
            _latest[searcher] = replay(index, Timeline.of(index, read_feeds(searcher.archive, index), today), old)
        return _latest[searcher]


def replay(index: Index, timeline: Timeline, old: Replay | None = None, budgets: np.ndarray = BUDGETS) -> Replay:
    noise = np.random.default_rng(0).integers(1, 2**40, len(index.headings.names)).astype(float)
    marks = np.bincount(index.headings.articles, noise[index.headings.codes], len(index.story))[timeline.article]
    if not len(timeline.day) or not index.headings:
        return Replay(index, timeline, marks, {}, [])
    if old is None or old.index.vocabulary is not index.vocabulary:
        start, earlier, clumping = NO_DAY, [], {}
    else:
        start, earlier = _first_change(old, timeline, marks), old.events
        clumping = {week: value for week, value in old.clumping.items() if week * 7 <= start}

    unfinished = [event.course.first for event in earlier if event.course.is_open_on(start - 1)]
    needed = timeline.forgotten >= timeline.days.searchsorted(start)
    headings = Headings(index, timeline.article, needed | (timeline.day >= min(unfinished, default=start) - 64))
    folder = Folder(timeline, headings, earlier, start)
    families = (headings.ranks > Rank.HAZARD).astype(np.int64)
    for day, excesses in scan(timeline, headings.matrix, families, budgets, clumping, start):
        folder.fold(day, excesses)
    return Replay(index, timeline, marks, clumping, folder.events)


def _first_change(old: Replay, timeline: Timeline, marks: np.ndarray) -> int:
    """The earliest day whose stories differ, or that either replay saw unfinished."""
    before, size = old.timeline, min(len(marks), len(old.marks))
    pairs = [(before.day, timeline.day), (before.key, timeline.key), (old.marks, marks)]
    differs = np.logical_or.reduce([then[:size] != now[:size] for then, now in pairs])
    row = int(differs.argmax()) if differs.any() else size
    return min(before.today, timeline.today, *before.day[row : row + 1].tolist(), *timeline.day[row : row + 1].tolist())
