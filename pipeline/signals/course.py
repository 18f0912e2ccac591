"""Follows a rise from the day that it was raised until it ends, against what was usual before it."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pipeline.signals.timeline import Timeline

BURST_DAYS = 7  # a rise that took longer than this to show is a slow one
LEAD_IN_DAYS = 28  # shown before the rise
LONGEST_DAYS = 365  # by then it is the new usual

# A rise ends when it has not gained for twice as long as it had lasted, within these bounds.
_QUIET_DAYS = (7, 21)
# Silence says little while nothing is published, as in an outage or a sparse archive. Then we wait for more news.
_QUIET_STORIES = 15
_LONGEST_QUIET_DAYS = 60


@dataclass(frozen=True, slots=True)
class Course:
    raised: int
    first: int
    last: int  # the last day that added to the evidence of a rise
    closed: int | None  # the day on which it was clear that it had ended
    usual: dict[int, float]  # the share of each stratum's stories before the rise, by the stratum's key
    # By day, from LEAD_IN_DAYS before `first`. NaN where none of those strata had a story.
    stories: np.ndarray
    expected: np.ndarray

    @property
    def kind(self) -> Literal["burst", "slow"]:
        return "burst" if self.raised - self.first < BURST_DAYS else "slow"

    def is_open_on(self, day: int) -> bool:
        return self.closed is None or day < self.closed

    def totals(self, last: int) -> tuple[int, float]:
        """Stories and expected stories from the first day to this one."""
        days = slice(LEAD_IN_DAYS, LEAD_IN_DAYS + last - self.first + 1)
        return int(np.nansum(self.stories[days])), round(float(np.nansum(self.expected[days])), 2)


def begin(timeline: Timeline, rows: np.ndarray, day: int, window: int) -> Course:
    """The course of a topic, given as the rows of its stories, that was raised on this day by this window."""
    inside = timeline.between(rows, day - window + 1, day)
    first = int(timeline.day[inside[0]])
    past = rows[: rows.searchsorted(timeline.rows_before(day + 1))]
    past = past[timeline.forgotten[past] > timeline.days.searchsorted(day)]
    found = np.bincount(timeline.stratum[past], minlength=timeline.strata)
    found -= np.bincount(timeline.stratum[inside], minlength=timeline.strata)
    before, through = timeline.counted_through(np.array([first - 1, day]))
    volume = timeline.remembered(day) - (through - before)
    known = (timeline.counts_from <= day) & (volume > 0)
    usual = dict(zip(timeline.keys[known].tolist(), (found[known] / volume[known]).tolist(), strict=True))
    return follow(timeline, rows, day, first, usual)


def follow(
    timeline: Timeline, rows: np.ndarray, raised: int, first: int, usual: dict[int, float], closing: int | None = None
) -> Course:
    """With `closing`, a course that is still open on that day ends there."""
    shares = np.array([usual.get(key, np.nan) for key in timeline.keys.tolist()])
    known, start, latest = ~np.isnan(shares), first - LEAD_IN_DAYS, closing or int(timeline.days[-1])
    # Most rises are short, so look a little way ahead before looking the whole way.
    for end in (min(raised + 42, latest), min(first + LONGEST_DAYS, latest)):
        inside = timeline.between(rows, start, end)
        stories = np.bincount(timeline.day[inside[known[timeline.stratum[inside]]]] - start, minlength=end - start + 1)
        volumes = np.diff(timeline.counted_through(np.arange(start - 1, end + 1))[:, known], axis=0)
        expected, collected = volumes @ shares[known], volumes.any(axis=1)
        last, closed = _ending(timeline, first, raised, (stories * math.log(2) - expected)[raised + 1 - start :])
        if closed is not None or end == latest:
            break
    return Course(raised, first, last, closed or closing, usual, *np.where(collected, [stories, expected], np.nan))


def _ending(timeline: Timeline, first: int, raised: int, gains: np.ndarray) -> tuple[int, int | None]:
    """`gains` is each later day's log likelihood ratio of twice the usual rate against the usual rate."""
    last, since_last = raised, 0.0
    for day, gain in enumerate(gains.tolist(), raised + 1):
        since_last += gain
        if since_last > 0:
            last, since_last = day, 0.0
        if day - first >= LONGEST_DAYS or day - last > _LONGEST_QUIET_DAYS:
            return last, day
        # The quiet days are those before this one, which may not be over yet.
        quiet = day - last > min(max(2 * (last - first), _QUIET_DAYS[0]), _QUIET_DAYS[1])
        if quiet and timeline.rows_before(day) - timeline.rows_before(last + 1) >= _QUIET_STORIES:
            return last, day
    return last, None
