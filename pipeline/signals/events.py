"""Folds alarms into events: one event sets off its heading, its ancestors and its companions, day after day."""

from dataclasses import dataclass, field, replace

import numpy as np

from pipeline.signals.alarms import Excess
from pipeline.signals.course import Course, begin, follow
from pipeline.signals.headings import Headings, Rank, is_broad
from pipeline.signals.timeline import WINDOWS, Timeline

_MOST = 0.5  # of an alarm's stories: with so many in common, two headings tell of one event
_NEARLY_ALL = 0.8  # a narrower heading with so many of a heading's stories is the better name


@dataclass(frozen=True, slots=True)
class Event:
    ui: str
    course: Course
    founding: np.ndarray  # the rows of the stories that raised it
    specific: bool  # whether it is named after one disease or hazard
    companions: dict[str, int] = field(default_factory=dict)  # each with the day on which it was folded in


class Folder:
    def __init__(self, timeline: Timeline, headings: Headings, earlier: list[Event], start: int) -> None:
        """Goes on from `start`, keeping of the earlier events what was known before that day."""
        self._timeline, self._headings = timeline, headings
        self.events = [self._resume(event, start) for event in earlier if event.course.raised < start]
        self._recent = list(self.events)

    def fold(self, day: int, excesses: list[Excess]) -> None:
        self._recent = [event for event in self._recent if event.course.is_open_on(day - max(WINDOWS))]
        held = _Held(self._timeline, self._headings, day, self._recent)
        # Single diseases go first, or two outbreaks at once would be taken for one rise in their common ancestor.
        alarms = [excess for excess in excesses if excess.alarming]
        for alarm in sorted(alarms, key=lambda e: (not self._is_specific(e), e.p, e.column)):
            if (rows := self._unexplained(day, alarm, held)) is None:
                continue
            named = self._name(day, alarm, rows, excesses, held)
            ui = self._headings.uis[named.column]
            if any(event.ui == ui and event.course.is_open_on(day) for event in self._recent):
                continue
            course = begin(self._timeline, self._headings.rows(ui), day, named.window)
            event = Event(ui, course, np.union1d(rows, self._window(day, named)), self._is_specific(named))
            event.companions[self._headings.uis[alarm.column]] = day
            self.events.append(event)
            self._recent.append(event)
            held.add(event)

    def _unexplained(self, day: int, alarm: Excess, held: "_Held") -> np.ndarray | None:
        """The alarm's stories that belong to no event, if they are enough for an alarm by themselves."""
        rows = self._window(day, alarm)
        holders = held.holders(rows, self._rank(alarm))
        taken = holders[holders >= 0]
        if len(taken) >= _MOST * len(rows):
            event = self._recent[np.bincount(taken).argmax()]
            if event.course.is_open_on(day):
                event.companions.setdefault(self._headings.uis[alarm.column], day)
            return None
        return rows[holders < 0] if alarm.p_with(len(rows) - len(taken)) < alarm.limit else None

    def _name(self, day: int, alarm: Excess, rows: np.ndarray, excesses: list[Excess], held: "_Held") -> Excess:
        """Of the headings that are up on the same stories, the disease or hazard, as narrowly as they allow."""
        shared, uis = self._headings.counts(rows), self._headings.uis

        def is_new(excess: Excess) -> bool:
            return bool((held.holders(self._window(day, excess), self._rank(excess)) < 0).mean() > _MOST)

        fitting = [e for e in excesses if e is alarm or (shared[e.column] >= _MOST * len(rows) and is_new(e))]
        best = min(fitting, key=lambda e: (self._rank(e), e.p, e.column))
        ancestors = {e.column: self._headings.vocabulary.ancestors(uis[e.column]) for e in fitting}
        enough = shared[best.column] * (_MOST if is_broad(self._headings.vocabulary, uis[best.column]) else _NEARLY_ALL)
        narrower = [e for e in fitting if uis[best.column] in ancestors[e.column] and shared[e.column] >= enough]
        return max(narrower, key=lambda e: (len(ancestors[e.column]), -e.p), default=best)

    def _window(self, day: int, excess: Excess) -> np.ndarray:
        rows = self._headings.rows(self._headings.uis[excess.column])
        return self._timeline.between(rows, day - excess.window + 1, day)

    def _rank(self, excess: Excess) -> int:
        return int(self._headings.ranks[excess.column])

    def _is_specific(self, excess: Excess) -> bool:
        ui = self._headings.uis[excess.column]
        return self._rank(excess) <= Rank.HAZARD and not is_broad(self._headings.vocabulary, ui)

    def _resume(self, event: Event, start: int) -> Event:
        course = event.course
        if course.is_open_on(start - 1):
            course = follow(self._timeline, self._headings.rows(event.ui), course.raised, course.first, course.usual)
        return replace(
            event, course=course, companions={ui: day for ui, day in event.companions.items() if day < start}
        )


class _Held:
    """Which event each story within the longest window belongs to."""

    def __init__(self, timeline: Timeline, headings: Headings, day: int, events: list[Event]) -> None:
        self._timeline, self._headings, self._day = timeline, headings, day
        self._start = timeline.rows_before(day - max(WINDOWS) + 1)
        # A signal on Vaccination or on Virus Diseases must not swallow the next outbreak, so it has the first row only.
        self._holders = np.full((2, timeline.rows_before(day + 1) - self._start), -1, np.int32)
        self._count = 0
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        course = event.course
        first = max(course.first, self._day - max(WINDOWS) + 1)
        last = self._day if course.is_open_on(self._day) else course.last
        rows = self._timeline.between(self._headings.rows(event.ui), first, last) - self._start
        self._holders[: 1 + event.specific, rows] = self._count
        self._holders[:, event.founding[event.founding >= self._start] - self._start] = self._count
        self._count += 1

    def holders(self, rows: np.ndarray, rank: int) -> np.ndarray:
        """For each row, the place of its event among those added, or -1, as an alarm of this rank sees it."""
        return self._holders[int(rank <= Rank.HAZARD), rows - self._start]
