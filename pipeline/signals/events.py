"""Folds alarms into events: one event sets off its heading, its ancestors and its companions, day after day."""

from dataclasses import dataclass, field

import numpy as np

from pipeline.signals.alarms import Excess
from pipeline.signals.course import Course, begin, follow
from pipeline.signals.headings import Headings
from pipeline.signals.naming import MOST, Name, choose_name
from pipeline.signals.ranks import Rank, rank_of
from pipeline.signals.timeline import WINDOWS, Timeline, among

# Stories that share no more than a category, such as Wounds and Injuries, are seldom one event. They must be this
# many times less likely by chance.
_CATEGORY_DOUBT = 100
_SAMPLE = 300


@dataclass(slots=True)
class Event:
    name: Name
    course: Course
    founding: np.ndarray  # the rows of the stories that raised it
    # Headings, each with the day on which it was folded in.
    companions: dict[str, int] = field(default_factory=dict)
    aliases: dict[str, int] = field(default_factory=dict)  # broader ones that many of its stories carry instead


class Folder:
    def __init__(self, timeline: Timeline, headings: Headings, earlier: list[Event], start: int) -> None:
        """Goes on from `start`, keeping of the earlier events what was known before that day."""
        self._timeline, self._headings = timeline, headings
        self.events = [self._resumed(event, start) for event in earlier if event.course.raised < start]
        self._recent = list(self.events)

    def fold(self, day: int, excesses: list[Excess]) -> None:
        self._recent = [event for event in self._recent if event.course.is_open_on(day - max(WINDOWS))]
        held = _Held(self._timeline, self._headings, day, self._recent)
        alarms = [e for e in excesses if e.alarming and self._is_unexplained(day, e, held)]
        # Single diseases go first, or two outbreaks at once would be taken for one rise in their common ancestor. Of
        # those the largest goes first, or an outbreak's complication would be taken for an event of its own.
        alarms.sort(key=lambda e: (not self._headings.is_specific(e.column, self._sample(day, e)), -e.stories, e.p))
        for alarm in alarms:
            if self._is_unexplained(day, alarm, held) and (event := self._new_event(day, alarm, excesses, held)):
                self._supersede(day, event)
                self.events.append(event)
                self._recent.append(event)
                held.add(event)

    def _is_unexplained(self, day: int, alarm: Excess, held: "_Held") -> bool:
        """Whether the stories that belong to no event are an alarm by themselves. If most belong to one, it joins."""
        holders = held.holders(self._sample(day, alarm), alarm.column)
        taken = holders[holders >= 0]
        if len(taken) >= MOST * len(holders):
            event = self._recent[np.bincount(taken).argmax()]
            if event.course.is_open_on(day):
                event.companions.setdefault(self._headings.uis[alarm.column], day)
            return False
        return alarm.p_with(round(alarm.stories * (1 - len(taken) / len(holders)))) < alarm.limit

    def _new_event(self, day: int, alarm: Excess, excesses: list[Excess], held: "_Held") -> Event | None:
        headings, rows = self._headings, self._sample(day, alarm)
        rows = rows[held.holders(rows, alarm.column) < 0]
        shared = headings.counts(rows)

        def shares_new_stories(other: Excess) -> bool:
            if shared[other.column] < MOST * len(rows):
                return False
            return bool((held.holders(self._sample(day, other), other.column) < 0).mean() > MOST)

        name, basis = choose_name(headings, rows, [e for e in excesses if e is alarm or shares_new_stories(e)])
        if not (name.specific or headings.is_carried(basis.column, rows)) and alarm.p * _CATEGORY_DOUBT > alarm.limit:
            return None
        if kin := next((event for event in self._recent if self._continues(day, event, name, basis)), None):
            folded = kin.aliases if name.specific and name.ui != kin.name.ui and not name.within else kin.companions
            folded.setdefault(headings.uis[basis.column], day)
            return None
        # A long window can reach back into an earlier event of this name, whose stories must not count twice.
        window = min([basis.window, *(day - event.course.last for event in self._recent if event.name == name)])
        course = begin(self._timeline, name.rows(headings), day, window)
        rows = self._window(day, alarm)
        founding = np.append(rows[held.holders(rows, alarm.column) < 0], self._window(day, basis))
        return Event(name, course, founding, {headings.uis[alarm.column]: day})

    def _continues(self, day: int, event: Event, name: Name, basis: Excess) -> bool:
        """Whether stories under this name are an open event once more, perhaps tagged a little more broadly."""
        if not event.course.is_open_on(day):
            return False
        if within := event.name.within:
            # One virus can go by two diseases, as H7N9 does. One country can have two outbreaks.
            same_cause = within == name.within and rank_of(self._headings.vocabulary, within) == Rank.HAZARD
            return same_cause or event.name == name
        if event.name.ui == name.ui:
            return True
        broader = event.name.specific and name.ui in self._headings.vocabulary.ancestors(event.name.ui)
        return broader and bool(among(self._sample(day, basis), event.name.rows(self._headings)).any())

    def _supersede(self, day: int, new: Event) -> None:
        """Close the open events that turn out to have been this one, before its disease was known or had spread."""
        if not new.name.specific or new.name.within:
            return
        for event in self._recent:
            if event.course.is_open_on(day) and (event.name.within or not event.name.specific):
                rows = self._timeline.between(event.name.rows(self._headings), event.course.first, day)
                if among(rows, new.name.rows(self._headings)).mean() > MOST:
                    event.course = self._followed(event, closing=day)

    def _window(self, day: int, excess: Excess) -> np.ndarray:
        rows = self._headings.rows(self._headings.uis[excess.column])
        return self._timeline.between(rows, day - excess.window + 1, day)

    def _sample(self, day: int, excess: Excess) -> np.ndarray:
        """Its stories or, where there are many, evenly spaced ones: a pandemic has thousands under each alarm."""
        rows = self._headings.rows(self._headings.uis[excess.column])
        return self._timeline.between(rows, day - excess.window + 1, day, excess.stories // _SAMPLE + 1)

    def _resumed(self, event: Event, start: int) -> Event:
        course = self._followed(event) if event.course.is_open_on(start - 1) else event.course
        folded = ({ui: day for ui, day in uis.items() if day < start} for uis in (event.companions, event.aliases))
        return Event(event.name, course, event.founding, *folded)

    def _followed(self, event: Event, closing: int | None = None) -> Course:
        course, rows = event.course, event.name.rows(self._headings)
        return follow(self._timeline, rows, course.raised, course.first, course.usual, closing)


class _Held:
    """Which event each story within the longest window belongs to."""

    def __init__(self, timeline: Timeline, headings: Headings, day: int, events: list[Event]) -> None:
        self._timeline, self._headings, self._day = timeline, headings, day
        self._start = timeline.rows_before(day - max(WINDOWS) + 1)
        # The first row is for alarms on other subjects. The second is for those on diseases and hazards, which an event
        # must not swallow: there it holds only its first stories, and those mainly about its own disease or hazard.
        self._holders = np.full((2, timeline.rows_before(day + 1) - self._start), -1, np.int32)
        self._count = 0
        self._broader: set[str] = set()  # open events and their ancestors, which are no other disease
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        course, name = event.course, event.name
        first = max(course.first, self._day - max(WINDOWS) + 1)
        last = self._day if course.is_open_on(self._day) else course.last
        rows = self._timeline.between(name.rows(self._headings), first, last)
        self._holders[0, rows - self._start] = self._count
        if name.specific and course.is_open_on(self._day):
            self._broader |= {name.ui, *self._headings.vocabulary.ancestors(name.ui)}
        if name.specific:
            main = self._timeline.between(self._headings.main_rows(name.ui), first, last)
            self._holders[1, (main[among(main, rows)] if name.within else main) - self._start] = self._count
        self._holders[:, event.founding[event.founding >= self._start] - self._start] = self._count
        self._count += 1

    def holders(self, rows: np.ndarray, column: int) -> np.ndarray:
        """For each row, the place of its event among those added, or -1, as an alarm on this heading sees it."""
        other_disease = self._headings.ranks[column] <= Rank.HAZARD and self._headings.uis[column] not in self._broader
        return self._holders[int(other_disease), rows - self._start]
