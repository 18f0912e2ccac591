"""Recent stories that are mainly about a priority disease, by disease and place. They need no history."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from pyroaring import BitMap

from pipeline.query.writing import days_clause, heading_clause, narrow, widen
from pipeline.search.bitmaps import to_ids
from pipeline.search.index import DAY_SECONDS, Index, day_of
from pipeline.search.searcher import Searcher
from pipeline.signals.places import Place, places_of
from pipeline.signals.priority_list import load_priority_diseases
from pipeline.signals.recent import recent_days

MAX_PLACES = 8  # for one disease; the stories of any more go with those that name none


@dataclass(frozen=True, slots=True)
class PlaceNews:
    place: str  # "" for the stories that are under no other place
    stories: int
    latest: date
    query: str
    articles: tuple[int, ...]  # one for each story, newest first


@dataclass(frozen=True, slots=True)
class DiseaseNews:
    ui: str
    name: str
    stories: int
    latest: date
    query: str
    places: tuple[PlaceNews, ...]  # each story is under one


def priority_stories(searcher: Searcher, now: datetime, days: int = 14, area: str = "") -> tuple[DiseaseNews, ...]:
    """The disease with the latest news comes first. A story without a date counts from when it was first seen."""
    index, vocabulary = searcher.index(), searcher.vocabulary
    recent = _recent_clause(index, now, days)
    within = searcher.matching(searcher.read(area, now).term, index)
    within = within & searcher.matching(searcher.read(recent, now).term, index)
    diseases = load_priority_diseases(searcher.archive.home, vocabulary)
    found = {disease.ui: within & index.exploded(disease.ui, major=True) for disease in diseases}
    news, shown = [], BitMap()
    for ui, articles in sorted(found.items(), key=lambda item: -len(item[1])):
        # The list overlaps, as in Meningitis and Meningococcal Infections. A disease that adds no story is left out.
        if not (stories := index.stories(articles)) - shown:
            continue
        shown |= stories
        query = narrow(narrow(heading_clause(vocabulary, ui, major=True), recent), area)
        places = tuple(_by_place(index, articles, query))
        news.append(DiseaseNews(ui, vocabulary.name(ui), len(stories), max(p.latest for p in places), query, places))
    return tuple(sorted(news, key=lambda disease: (disease.latest, disease.stories), reverse=True))


def _recent_clause(index: Index, now: datetime, days: int) -> str:
    first, last = recent_days(index.published[index.live & index.dated] // DAY_SECONDS, now, days)
    clause = days_clause(day_of(first), day_of(last), "published")
    if not (index.live & ~index.dated & (index.stored >= first * DAY_SECONDS)).any():
        return clause
    stored, dated = (
        days_clause(day_of(first), now.date(), "stored"),
        days_clause(date(1900, 1, 1), now.date(), "published"),
    )
    return widen(clause, f"{stored} NOT {dated}")


def _by_place(index: Index, articles: BitMap, query: str) -> Iterator[PlaceNews]:
    places, left = places_of(index, articles, 4 * MAX_PLACES), articles
    chosen: list[Place] = []

    def merit(place: Place) -> tuple[int, int]:
        # "Kent" tells more than "England", unless it would leave most of England's stories without a place.
        depth = len(index.vocabulary.ancestors(place.key)) if place.key in index.vocabulary else 0
        return len(place.articles & left) * (2 if place.local else 1), depth

    while len(chosen) < MAX_PLACES and (places := [place for place in places if place.articles & left]):
        place = max(places, key=merit)
        overlapping = [earlier for earlier in chosen if earlier.articles & place.articles]
        yield _news(index, place.name, place.articles & left, _without(narrow(query, place.clause), overlapping))
        chosen.append(place)
        left = left - place.articles
    if left:
        yield _news(index, "", left, _without(query, chosen))


def _without(query: str, places: list[Place]) -> str:
    return " NOT ".join([query, *(place.clause for place in places)])


def _news(index: Index, place: str, articles: BitMap, query: str) -> PlaceNews:
    ids = to_ids(articles)
    ids = ids[np.argsort(-index.published[ids], kind="stable")]
    ids = ids[np.sort(np.unique(index.story[ids], return_index=True)[1])]
    return PlaceNews(place, len(ids), day_of(index.published[ids[0]] // DAY_SECONDS), query, tuple(ids.tolist()))
