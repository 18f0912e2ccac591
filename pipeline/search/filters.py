"""Ways to narrow a result. Each count is the number of stories that the narrowed query finds."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice, pairwise
from typing import Literal

import numpy as np
from pyroaring import BitMap

from model.mesh.vocabulary import CHECK_TAGS, term_key
from pipeline.query.dates import read_dates
from pipeline.query.terms import Label
from pipeline.query.writing import days_clause, heading_clause, narrow, place_clause, source_clause, tagged
from pipeline.search.index import Index, day_number, day_of
from pipeline.search.matching import labelled

Period = Literal["day", "week", "month", "year"]

_SHOWN = 12
_CANDIDATES = 16
_RECENT = ("last 1 day", "last 7 days", "last 30 days", "last 12 months")
_LONGEST_SPAN: dict[Period, int] = {"day": 100, "week": 750, "month": 3700}  # days

_Option = tuple[str, str, str, BitMap]  # key, label, clause, articles


@dataclass(frozen=True, slots=True)
class Filter:
    key: str
    label: str
    stories: int
    clause: str
    query: str  # narrowed by the clause


@dataclass(frozen=True, slots=True)
class Bar:
    first: date
    last: date
    stories: int
    query: str


@dataclass(frozen=True, slots=True)
class Histogram:
    by: Period
    bars: tuple[Bar, ...]


class Filters:
    """The filters of one query, which found these articles."""

    def __init__(self, index: Index, query: str, articles: BitMap) -> None:
        self._index, self._query, self._articles = index, query, articles
        self._commonest = index.headings.commonest(articles)

    def headings(self, without: Container[str] = CHECK_TAGS) -> tuple[Filter, ...]:
        return self._counted(islice(self._heading_options(False, without), _CANDIDATES), _SHOWN)

    def places(self) -> tuple[Filter, ...]:
        """Countries and other geographic headings, and the towns and counties that are none."""
        headings = list(islice(self._heading_options(geographic=True), _SHOWN))
        named = {label for _, label, _, _ in headings}
        towns = (place for place in self._index.places.commonest(self._articles) if place.split(",")[0] not in named)
        options = (
            (place, place, place_clause(place), labelled(Label("place", place), self._index))
            for place in islice(towns, _SHOWN)
        )
        # Each kind keeps its share of the list, or countries would crowd out every town.
        return _ranked(self._counted(headings, _SHOWN * 2 // 3) + self._counted(options, _SHOWN * 2 // 3))

    def sources(self) -> tuple[Filter, ...]:
        names = {term_key(name): name for name in reversed(self._index.sources.commonest(self._articles)[:_CANDIDATES])}
        options = (
            (name, name, source_clause(name), labelled(Label("source", name), self._index))
            for key, name in names.items()
            if key
        )
        return self._counted(options, _SHOWN)

    def dates(self, days: np.ndarray, today: date) -> tuple[Filter, ...]:
        """`days` are those of the result's stories."""
        filters = []
        for text in _RECENT:
            first, _ = read_dates(text, today, "")
            stories, clause = int(np.count_nonzero(days >= day_number(first))), tagged(text, "reported")
            if stories and clause not in self._query:
                label = "Since yesterday" if text == _RECENT[0] else text.capitalize()
                filters.append(Filter(text, label, stories, clause, narrow(self._query, clause)))
        return tuple(filters)

    def _heading_options(self, geographic: bool, without: Container[str] = CHECK_TAGS) -> Iterator[_Option]:
        vocabulary = self._index.vocabulary
        for ui in self._commonest:
            if ui in vocabulary and ui not in without and vocabulary[ui].is_in("Z") == geographic:
                yield ui, vocabulary.name(ui), heading_clause(vocabulary, ui), self._index.exploded(ui)

    def _counted(self, options: Iterable[_Option], limit: int) -> tuple[Filter, ...]:
        filters = []
        for key, label, clause, articles in options:
            kept = self._articles & articles
            if len(kept) < len(self._articles) or clause not in self._query:  # else it has been applied
                filters.append(Filter(key, label, len(self._index.stories(kept)), clause, narrow(self._query, clause)))
        return _ranked(filters)[:limit]


def histogram(query: str, days: np.ndarray) -> Histogram:
    """Stories on these days, in periods long enough to make about a hundred bars at most."""
    if not len(days):
        return Histogram("day", ())
    low, high = int(days.min()), int(days.max())
    by: Period = next((period for period, span in _LONGEST_SPAN.items() if high - low < span), "year")
    daily = np.bincount(days - low)
    bars = []
    for first, following in pairwise(_starts(by, day_of(low), day_of(high))):
        stories = int(daily[max(0, day_number(first) - low) : day_number(following) - low].sum())
        last = following - timedelta(1)
        bars.append(Bar(first, last, stories, narrow(query, days_clause(first, last))))
    return Histogram(by, tuple(bars))


def _starts(by: Period, first: date, last: date) -> list[date]:
    """The first day of each period from the one that holds `first` to the one after `last`."""
    if by == "week":
        monday = first - timedelta(first.weekday())
        return [monday + timedelta(weeks=week) for week in range((last - monday).days // 7 + 2)]
    unit = f"datetime64[{by[0].upper()}]"
    low, high = np.array([first, last], unit)
    return np.arange(low, high + 2).astype("datetime64[D]").tolist()


def _ranked(filters: Iterable[Filter]) -> tuple[Filter, ...]:
    return tuple(sorted(filters, key=lambda option: (-option.stories, option.label)))
