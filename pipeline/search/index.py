"""Everything about the articles but their words, held in memory."""

from __future__ import annotations

from datetime import date, timedelta
from functools import cached_property

import numpy as np
from pyroaring import BitMap

from model.mesh.vocabulary import Vocabulary
from pipeline.archive.reading import Changes
from pipeline.search.bitmaps import to_bitmap, to_ids
from pipeline.search.postings import Postings

DAY_SECONDS = 86_400
NO_DAY = -(2**30)  # the day of a story without a dated article, and of an id that is no story

_EPOCH = date(1970, 1, 1)
_UNDATED_LAST = 2**40  # more seconds than lie between any two dates


def day_number(day: date) -> int:
    """Days since 1970, as `numpy.datetime64[D]` counts them."""
    return (day - _EPOCH).days


def day_of(number: int) -> date:
    return _EPOCH + timedelta(int(number))


class Index:
    """The archive at one revision. It never changes, so any thread may read it; change nothing that it hands out.

    Arrays are indexed by article id or, where their name starts with `story_`, by story id. All have one length.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.revision = 0
        self.articles = BitMap()

        self.story = np.zeros(0, np.int32)
        self.feed = np.zeros(0, np.int32)
        self.published = np.zeros(0, np.int64)  # seconds since 1970
        self.stored = np.zeros(0, np.int64)
        self.dated = np.zeros(0, bool)
        self.backlog = np.zeros(0, bool)
        self.health = np.zeros(0, bool)  # the model says so, or the article has a heading
        self.live = np.zeros(0, bool)  # whether there is an article with this id

        self.story_first = np.zeros(0, np.int32)  # its earliest article, a dated one if it has any; else -1
        self.story_day = np.zeros(0, np.int32)  # that article's `day_number`, or NO_DAY

        self.headings = Postings()
        self.majors = Postings()
        self.places = Postings()
        self.sources = Postings()
        self.languages = Postings()
        self.models = Postings()

        self._later_copies = BitMap()  # the articles whose story goes by another id than theirs
        self._exploded: dict[tuple[str, bool], BitMap] = {}

    def stories(self, articles: BitMap) -> BitMap:
        """The stories that have a copy among these articles."""
        copies = articles & self._later_copies
        return (articles - copies) | to_bitmap(self.story[to_ids(copies)])

    def copies(self, stories: BitMap) -> BitMap:
        """Every article of these stories."""
        wanted = np.zeros(len(self.story), bool)
        wanted[to_ids(stories)] = True
        later = to_ids(self._later_copies)
        return ((stories & self.articles) - self._later_copies) | to_bitmap(later[wanted[self.story[later]]])

    def days(self, stories: BitMap) -> np.ndarray:
        """The `day_number` of each of these stories that has one."""
        days = self.story_day[to_ids(stories)]
        return days[days != NO_DAY]

    def exploded(self, ui: str, major: bool = False) -> BitMap:
        """The articles with this heading or a narrower one."""
        if (ui, major) not in self._exploded:
            narrower = self.vocabulary.descendants(ui) if ui in self.vocabulary else set()
            self._exploded[ui, major] = (self.majors if major else self.headings).any_of({ui, *narrower})
        return self._exploded[ui, major]

    def forget(self) -> None:
        self._exploded = {}

    def earliest(self, articles: BitMap) -> np.ndarray:
        """For each story among these articles, the earliest of them."""
        others = to_ids(articles - self._firsts)
        firsts = to_ids(articles & self._firsts)
        led = np.zeros(len(self.story), bool)
        led[firsts] = True
        return np.concatenate([firsts, self._earliest_of_each(others[~led[self.story_first[self.story[others]]]])])

    @cached_property
    def _firsts(self) -> BitMap:
        return to_bitmap(self.story_first[self.story_first >= 0])

    @cached_property
    def model(self) -> np.ndarray:
        """For each article, the place of its model's version in `models.names`."""
        codes = np.zeros(len(self.story), np.int32)
        codes[self.models.articles] = self.models.codes
        return codes

    @cached_property
    def story_health(self) -> np.ndarray:
        """Whether any copy is health news."""
        health = np.zeros(len(self.story), bool)
        health[self.story[self.health & self.live]] = True
        return health

    def after(self, changes: Changes, vocabulary: Vocabulary) -> Index:
        """The index as it is once the changes have been made."""
        new = Index(vocabulary)
        ids, stories = changes.columns["id"], changes.columns["story"]
        size = max(len(self.story), ids.max(initial=0) + 1, stories.max(initial=0) + 1)
        stale = (to_bitmap(ids) | to_bitmap(changes.deleted)) & self.articles
        new.revision = changes.revision
        new.articles = (self.articles - stale) | to_bitmap(ids)
        for name, values in changes.columns.items():
            if name != "id":
                setattr(new, name, _grown(getattr(self, name), size, 0))
                getattr(new, name)[ids] = values
        for name, groups in changes.groups.items():
            setattr(new, name, getattr(self, name).replaced(stale, groups))
        new.live = _grown(self.live, size, False)
        new.live[to_ids(stale)] = False
        new.live[ids] = True
        new.health[new.headings.articles] = True
        new._later_copies = (self._later_copies - stale) | to_bitmap(ids[ids != stories])
        new.story_first, new.story_day = _grown(self.story_first, size, -1), _grown(self.story_day, size, NO_DAY)
        new._date_stories(to_bitmap(stories) | self.stories(stale))
        return new

    def _date_stories(self, stories: BitMap) -> None:
        self.story_first[to_ids(stories)], self.story_day[to_ids(stories)] = -1, NO_DAY
        first = self._earliest_of_each(to_ids(self.copies(stories)))
        self.story_first[self.story[first]] = first
        self.story_day[self.story[first]] = np.where(self.dated[first], self.published[first] // DAY_SECONDS, NO_DAY)

    def _earliest_of_each(self, ids: np.ndarray) -> np.ndarray:
        """Of each story's articles among these, the earliest, and a dated one before any other."""
        return best_of_each(ids, self.story[ids], -self.published[ids] - _UNDATED_LAST * ~self.dated[ids])


def best_of_each(ids: np.ndarray, groups: np.ndarray, merits: np.ndarray) -> np.ndarray:
    """From each group the id with the greatest merit; of equals, the one that comes first."""
    order = np.lexsort((-merits, groups))
    return ids[order[np.diff(groups[order], prepend=-1) != 0]]


def _grown(values: np.ndarray, size: int, filler: int) -> np.ndarray:
    return np.concatenate([values, np.full(size - len(values), filler, values.dtype)])
