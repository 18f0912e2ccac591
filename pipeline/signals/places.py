"""Where a set of stories takes place: the towns and counties that they name, and their geographic headings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from pyroaring import BitMap

from model.mesh.vocabulary import Vocabulary
from pipeline.query.writing import heading_clause, narrow, place_clause
from pipeline.search.index import Index
from pipeline.trends.breakdown import Part

_CITIES = "Z01.433."
_MANY_STORIES = 10  # among so many, a place with a single story was only mentioned in passing


@dataclass(frozen=True, slots=True)
class Place:
    key: str  # a heading's id, or the name of a town or county
    name: str
    clause: str
    articles: BitMap  # of those asked about
    stories: int
    local: bool  # a town, county or city


def places_of(index: Index, articles: BitMap, limit: int | None = None) -> list[Place]:
    """The places with the most stories first, and of equals the narrowest."""
    found = sorted(_candidates(index, articles, limit), key=lambda place: (-place.stories, not place.local, place.name))
    # London is both a heading and a town.
    cities = {place.name for place in found if place.key in index.vocabulary}
    return [place for place in found if place.key in index.vocabulary or place.name.partition(",")[0] not in cities]


def place_parts(index: Index, articles: BitMap, query: str, limit: int) -> tuple[Part, ...]:
    """The main places. England is left out where nearly all its stories are about Kent."""
    whole, places = len(index.stories(articles)), places_of(index, articles, 2 * limit)
    places = [place for place in places if place.stories > 1 or whole < _MANY_STORIES]
    wider = {
        ui
        for place in places
        for ui in _around(index.vocabulary, place)
        if any(
            other.key == ui and len(other.articles & place.articles) >= 0.8 * len(other.articles) for other in places
        )
    }
    return tuple(
        Part(place.key, place.name, place.stories, place.stories / whole, narrow(query, place.clause))
        for place in places
        if place.key not in wider
    )[:limit]


def _around(vocabulary: Vocabulary, place: Place) -> set[str]:
    """The headings of the places that hold this one."""
    if place.key in vocabulary:
        return vocabulary.ancestors(place.key)
    region = vocabulary.find(place.name.rpartition(", ")[2])
    return {region.ui, *vocabulary.ancestors(region.ui)} if region else set()


def _candidates(index: Index, articles: BitMap, limit: int | None) -> Iterator[Place]:
    vocabulary = index.vocabulary
    for name in index.places.commonest(articles)[:limit]:
        there = articles & index.places[name]
        yield Place(name, name, place_clause(name), there, len(index.stories(there)), local=True)
    for ui in [ui for ui in index.headings.commonest(articles) if ui in _geographic(vocabulary)][:limit]:
        there, city = articles & index.exploded(ui), vocabulary[ui].is_in(_CITIES)
        yield Place(ui, vocabulary.name(ui), heading_clause(vocabulary, ui), there, len(index.stories(there)), city)


@lru_cache(maxsize=2)
def _geographic(vocabulary: Vocabulary) -> frozenset[str]:
    return frozenset(ui for root in vocabulary.roots("Z") for ui in vocabulary.descendants(root.ui))
