"""The stories that signals are computed from, in order of day, and how much each feed published."""

from collections.abc import Sequence

import numpy as np

from pipeline.search.bitmaps import to_ids
from pipeline.search.index import NO_DAY, Index
from pipeline.trends.collection import Feed, place_among

WINDOWS = (1, 3, 7, 14, 28, 56)  # the spans of days, ending on the day at hand, that are tested for a rise

# A stratum's stories count in windows from so many days after its first few. Until then they are only history.
WARM_UP_DAYS = 14
WARM_UP_STORIES = 10

# History is kept for half a year, or longer where that holds too few stories to tell what is usual.
MEMORY_DAYS = 182
MEMORY_STORIES = 200
LONGEST_MEMORY_DAYS = 730

_NEVER = 2**29


class Timeline:
    """One row for each story. Only its earliest article speaks for it, so that a later copy cannot change the past.

    A stratum is the stories of one feed that one model tagged. Each is compared with its own past alone, which is why
    a new feed, an outage or a new model does not look like a rise.
    """

    def __init__(self, article: np.ndarray, day: np.ndarray, key: np.ndarray, today: int) -> None:
        """The rows come in order of day. Rows with the same `key`, a small number, form a stratum."""
        self.article, self.day, self.key, self.today = article, day, key, today
        used = np.bincount(key, minlength=1) > 0
        self.stratum, self.strata = (np.cumsum(used, dtype=np.int32) - 1)[key], int(used.sum())
        self.keys = np.flatnonzero(used)

        starts = np.flatnonzero(np.diff(day, prepend=NO_DAY))
        self.days = day[starts]  # those with any story
        self._starts = np.append(starts, len(day))
        place = np.repeat(np.arange(len(starts), dtype=np.int32), np.diff(self._starts))
        # In tables by day and stratum, row n holds the sum over the first n days.
        self._seen = self._running_totals(place)

        nth_day = np.append(self.days, np.int64(_NEVER))
        self.counts_from = nth_day[(self._seen[1:] < WARM_UP_STORIES).sum(axis=0)] + WARM_UP_DAYS
        self.counted = day >= self.counts_from[self.stratum]
        self._warm_up = self._seen[np.searchsorted(self.days, self.counts_from), np.arange(self.strata)]

        replaced = np.empty((self.strata, len(self.days)), np.int32)
        for stratum, seen in enumerate(np.ascontiguousarray(self._seen[1:].T)):
            replaced[stratum] = nth_day[np.searchsorted(seen, seen + MEMORY_STORIES)] + max(WINDOWS)
        forgotten = np.clip(replaced, self.days + MEMORY_DAYS, self.days + LONGEST_MEMORY_DAYS)
        # The place in `days` of the first day whose history no longer holds the story.
        self.forgotten = np.searchsorted(self.days, forgotten).astype(np.int32)[self.stratum, place]
        self._forgotten = self._running_totals(self.forgotten)

    @classmethod
    def of(cls, index: Index, feeds: Sequence[Feed], today: int) -> "Timeline":
        english = np.zeros(len(index.story), bool)
        if "en" in index.languages:
            english[to_ids(index.languages["en"])] = True
        stories = np.flatnonzero((index.story_day != NO_DAY) & (index.story_day <= today) & english[index.story_first])
        stories = stories[stable_order(index.story_day[stories])]
        articles = index.story_first[stories]
        key = (place_among(feeds, index.feed[articles]) + 1) * len(index.models.names) + index.model[articles]
        return cls(articles, index.story_day[stories], key, today)

    def rows_before(self, day: int) -> int:
        return int(self._starts[self.days.searchsorted(day)])

    def between(self, rows: np.ndarray, first: int, last: int, step: int = 1) -> np.ndarray:
        """Those of the sorted rows that fall on these days and count in windows, or every so many of them."""
        # Searching for a Python number would first copy all the rows to 64 bits.
        start, end = rows.searchsorted(np.array([self.rows_before(first), self.rows_before(last + 1)], rows.dtype))
        rows = rows[start:end]
        sample = rows[::step][self.counted[rows[::step]]]
        return sample if len(sample) else rows[self.counted[rows]]

    def remembered(self, day: int) -> np.ndarray:
        """For each stratum, its stories up to this day that have not been forgotten."""
        place = self.days.searchsorted(day, "right")
        return self._seen[place] - self._forgotten[place]

    def counted_through(self, days: np.ndarray) -> np.ndarray:
        """For each of the days and each stratum, all its stories up to that day that count in windows."""
        return np.maximum(self._seen[self.days.searchsorted(days, "right")] - self._warm_up, 0)

    def still_to_come(self) -> np.ndarray:
        """For each stratum, how far today is short of the past week's average day."""
        week_ago, yesterday, now = self.counted_through(self.today - np.array([8, 1, 0]))
        return np.maximum((yesterday - week_ago) / 7 - (now - yesterday), 0)

    def begins(self, strata: np.ndarray) -> int | None:
        """The first day on which any of these strata can raise a signal, if that is known yet."""
        first = int(self.counts_from[strata].min(initial=_NEVER))
        return first if first < _NEVER else None

    def _running_totals(self, places: np.ndarray) -> np.ndarray:
        shape = (len(self.days) + 2, self.strata)
        cells = np.bincount((places + np.int64(1)) * self.strata + self.stratum, minlength=shape[0] * shape[1])
        return cells.reshape(shape)[:-1].cumsum(axis=0, dtype=np.int32)


def among(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which of the rows are among the sorted others."""
    return others.searchsorted(rows, "right") > others.searchsorted(rows)


def stable_order(values: np.ndarray) -> np.ndarray:
    """The order that sorts whole numbers. NumPy sorts 16 bits in linear time."""
    if len(values) and np.ptp(values) < 2**16:
        values = (values - values.min()).astype(np.uint16)
    return np.argsort(values, kind="stable")
