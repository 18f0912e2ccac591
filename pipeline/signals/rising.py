"""Whether one query is rising, by the same test as signals but without the allowance for thousands of headings."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from pipeline.query.terms import Term
from pipeline.search.bitmaps import to_ids
from pipeline.search.index import day_of
from pipeline.search.searcher import Searcher
from pipeline.signals.alarms import MAX_P, scan
from pipeline.signals.course import LONGEST_DAYS, Course, begin
from pipeline.signals.replay import current_replay


@dataclass(frozen=True, slots=True)
class Rise:
    day: date  # on which it was raised, which stays the same while it lasts
    first: date
    stories: int  # from `first` to the latest day
    expected: float
    kind: Literal["burst", "slow"]


def is_rising(searcher: Searcher, term: Term, now: datetime) -> Rise | None:
    """The rise that is open on the latest day with any news."""
    replay = current_replay(searcher, now)
    timeline = replay.timeline
    matches = np.zeros(len(replay.index.story), bool)
    matches[to_ids(searcher.matching(term, replay.index))] = True
    rows = np.flatnonzero(matches[timeline.article])
    if not len(rows):
        return None
    latest = int(timeline.days[-1])
    ends = np.append(0, matches[timeline.article].cumsum())
    topic = csr_array((np.ones(len(rows), bool), np.zeros(len(rows), np.int32), ends), shape=(len(timeline.day), 1))
    # The start moves only once a year, so that the rises that follow it keep their days.
    start = (latest // LONGEST_DAYS - 1) * LONGEST_DAYS
    course: Course | None = None
    for day, (alarm,) in scan(timeline, topic, np.zeros(1, int), np.array([MAX_P]), dict(replay.clumping), start):
        if course is None:
            course = begin(timeline, rows, day, alarm.window)
        elif not course.is_open_on(day):
            # A long window still holds the last rise's stories, which cannot raise another.
            window = min(alarm.window, day - course.last)
            if alarm.p_with(len(timeline.between(rows, day - window + 1, day))) < alarm.limit:
                course = begin(timeline, rows, day, window)
    if course is None or course.closed is not None:
        return None
    return Rise(day_of(course.raised), day_of(course.first), *course.totals(latest), course.kind)
