"""Replays the timeline day by day, and tests every heading for more stories than chance would bring."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import betainc

from pipeline.signals.timeline import WINDOWS, Timeline, stable_order

MIN_STORIES = 3
MIN_RATIO = 1.5  # a rise must be clearly beyond this multiple of the usual, however many stories there are
MAX_P = 0.002  # for an alarm, however few headings share the budget
NOTABLE = 0.02  # a p-value below which a heading may lend its name to a signal, though it cannot raise one

_RECENT = 64  # days of counts kept for each heading, enough for the longest window
_WEEKDAY_PRIOR = 3  # stories' worth of belief that a heading has no weekday of its own
_USUAL_CLUMPING = 0.5  # the extra variance of a single outlet, which the limits for alarms already allow for
_WINDOWS = np.array(WINDOWS)


@dataclass(frozen=True, slots=True)
class Excess:
    """A heading's most surprising window on one day."""

    column: int
    window: int
    stories: int
    history: int  # its stories before the window
    chance: float  # that any one of its stories would fall in the window, were it MIN_RATIO times as frequent there
    clumping: float
    p: float
    limit: float  # the p-value below which it is an alarm

    @property
    def alarming(self) -> bool:
        return self.p < self.limit

    def p_with(self, stories: int) -> float:
        """The p-value if the window held only so many stories."""
        return float(_tail(stories, self.history, self.chance, self.clumping)) if stories >= MIN_STORIES else 1.0


def scan(
    timeline: Timeline,
    topics: csr_array,
    families: np.ndarray,
    budgets: np.ndarray,
    clumping: dict[int, float],
    start: int,
) -> Iterator[tuple[int, list[Excess]]]:
    """For each day from `start` with an alarm, all its notable excesses.

    `topics` has a row for each story and a column for each heading; rows forgotten by `start` may be empty. Each
    column is in one of the `families`, whose members share its daily budget of false alarms. `clumping` is by week
    since 1970, and is filled in where it is missing.
    """
    history = _History(timeline, topics)
    for place, day in enumerate(timeline.days.tolist()):
        if day <= start - _RECENT or not history.move_to(place, day) or day < start:
            continue
        if day // 7 not in clumping:
            clumping[day // 7] = history.clumping(day // 7 * 7)
        tested = np.bincount(families[history.totals >= MIN_STORIES], minlength=len(budgets))
        limits = np.minimum(budgets / np.maximum(tested, 1), MAX_P)[families]
        if excesses := history.excesses(day, clumping[day // 7], limits):
            yield day, excesses


def _tail(
    stories: np.ndarray | int, history: np.ndarray | int, chance: np.ndarray | float, clumping: float
) -> np.ndarray:
    """The binomial probability of so many stories or more in the window, with a clump of stories counted as one."""
    return betainc(stories / clumping, history / clumping + 1, chance)


class _History:
    """What is known of every heading on the day that the replay has reached."""

    def __init__(self, timeline: Timeline, topics: csr_array) -> None:
        self._timeline, self._topics, width = timeline, topics, topics.shape[1]
        self._sizes = np.diff(topics.indptr)
        tagged = np.flatnonzero(self._sizes)
        self._leaving = tagged[stable_order(timeline.forgotten[tagged])]
        self._leaving_topics = topics[self._leaving]
        self._left_by = np.searchsorted(timeline.forgotten[self._leaving], np.arange(len(timeline.days)), "right")
        self._entered = self._left = 0

        self._by_stratum = np.zeros((width, timeline.strata), np.float32)  # stories not yet forgotten
        self.totals = np.zeros(width, np.int64)
        # The stories of the latest days, each day in a slot that a later one reuses.
        self._recent = np.zeros((width, _RECENT), np.float32)
        self._recent_day = np.full(_RECENT, np.iinfo(np.int32).min, np.int64)
        self._recent_volume = np.zeros(_RECENT, np.float32)
        self._recent_counts = np.zeros(_RECENT, bool)
        self._active = np.empty(0, np.int64)

    def move_to(self, place: int, day: int) -> bool:
        """Take in the day's stories and forget old ones. Says whether any heading has a story that counts."""
        timeline, topics = self._timeline, self._topics
        first, end, left = timeline.rows_before(day), timeline.rows_before(day + 1), self._left_by[place]
        self._add(topics, self._entered, end, slice(self._entered, end), 1)
        self._add(self._leaving_topics, self._left, left, self._leaving[self._left : left], -1)
        self._entered, self._left = end, left

        # A day on which nothing counts yet is in no window, but shows how clumped the news is before testing begins.
        counts_yet, slot = timeline.counted[first:end].any(), place % _RECENT
        kept = timeline.counted[first:end] | ~counts_yet
        columns = topics.indices[topics.indptr[first] : topics.indptr[end]][kept.repeat(self._sizes[first:end])]
        counts = np.bincount(columns, minlength=len(self.totals))
        self._recent[:, slot], self._recent_volume[slot] = counts, kept.sum()
        self._recent_day[slot], self._recent_counts[slot] = day, counts_yet
        self._active = np.flatnonzero((counts > 0) & (self.totals >= MIN_STORIES))
        return bool(counts_yet and len(self._active))

    def excesses(self, day: int, clumping: float, limits: np.ndarray) -> list[Excess]:
        """The notable ones among the headings with a story on this day, if any is below its column's limit."""
        ages, columns = np.where(self._recent_counts, day - self._recent_day, _RECENT)[:, None], self._active
        stories = self._recent[columns] @ (ages < _WINDOWS).astype(np.float32)

        # Were nothing happening, each of a stratum's stories would be as likely as any other to lie in the window.
        # Treating the strata as one binomial with their mean chance errs on the side of silence.
        shares = self._window_shares(day)
        sums = self._by_stratum[columns] @ np.concatenate([shares, shares > 0], dtype=np.float32).T
        inside, total = sums[:, : len(WINDOWS)], sums[:, len(WINDOWS) :]
        odds, history = MIN_RATIO * inside / np.maximum(total - inside, 1e-6), total - stories

        # No count within 1.5 standard deviations is notable, and what follows is the costly part.
        mean = odds * history
        rows, windows = np.nonzero((stories >= MIN_STORIES) & (stories > mean + 1.5 * np.sqrt(mean * clumping)))
        columns, stories, history = (
            columns[rows],
            stories[rows, windows].astype(int),
            history[rows, windows].astype(int),
        )
        odds = odds[rows, windows] * self._weekday_factors(ages, columns, windows)
        chance = odds / (1 + odds)
        p = _tail(stories, history, chance, clumping)
        if not (p < limits[columns]).any():
            return []
        order = np.lexsort((p, columns))
        best = order[(np.diff(columns[order], prepend=-1) > 0) & (p[order] < NOTABLE)]
        fields = columns, _WINDOWS[windows], stories, history, chance, np.full(len(p), clumping), p, limits[columns]
        return list(map(Excess, *(values[best].tolist() for values in fields)))

    def clumping(self, week_start: int) -> float:
        """How many times the variance of independent stories the typical heading showed in the eight weeks before.

        Many outlets cover one event on the same day, and also for days on end, so both days and weeks are looked at.
        """
        ages, factors = (week_start - 1 - self._recent_day)[:, None], [1.0]
        for days, count in ((1, 28), (7, 8)):
            blocks = (ages // days == np.arange(count)).astype(np.float32)
            blocks = blocks[:, self._recent_volume @ blocks > 0]
            counts, volume = self._recent @ blocks, self._recent_volume @ blocks
            counts = counts[counts.sum(axis=1) >= 10]
            # In a small archive, the few headings with enough stories are those of the last signal.
            if len(counts) >= 100 and len(volume) > 1:
                expected = counts.sum(axis=1, keepdims=True) * (volume / volume.sum())
                factors.append(float(np.median(((counts - expected) ** 2 / expected).sum(axis=1))) / (len(volume) - 1))
        return round(max(1.0, max(factors) - _USUAL_CLUMPING), 2)

    def _weekday_factors(self, ages: np.ndarray, columns: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """How many times its usual share each heading has lately had on its window's weekdays, and at least 1."""
        before = (ages >= _WINDOWS) & (ages < _RECENT)
        spans = np.stack([before, before & (ages % 7 < _WINDOWS)], dtype=np.float32)
        earlier, same = (self._recent[columns] @ spans)[:, np.arange(len(columns)), windows].astype(float)
        volume, same_volume = (self._recent_volume @ spans)[:, windows]
        usual = earlier * same_volume / np.maximum(volume, 1)
        return np.maximum((same + _WEEKDAY_PRIOR) / (usual + _WEEKDAY_PRIOR), 1)

    def _window_shares(self, day: int) -> np.ndarray:
        """For each window and stratum, the part of its remembered stories that lies in the window."""
        timeline = self._timeline
        through = timeline.counted_through(day - np.array([0, *WINDOWS]))
        # A morning's few stories must not raise what the whole day's news would not.
        due = timeline.still_to_come() if day == timeline.today else 0
        return (through[0] - through[1:] + due) / np.maximum(timeline.remembered(day) + due, 1)

    def _add(self, topics: csr_array, start: int, end: int, rows: slice | np.ndarray, sign: int) -> None:
        columns = topics.indices[topics.indptr[start] : topics.indptr[end]]
        if len(columns):
            cells = columns * np.int64(self._timeline.strata) + self._timeline.stratum[rows].repeat(self._sizes[rows])
            np.add.at(self._by_stratum.reshape(-1), cells, np.float32(sign))
            self.totals += sign * np.bincount(columns, minlength=len(self.totals))
