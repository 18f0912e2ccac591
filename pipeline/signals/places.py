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
    whole = len(index.stories(articles))
    return tuple(
        Part(place.key, place.name, place.stories, place.stories / whole, narrow(query, place.clause))
        for place in places_of(index, articles, limit)[:limit]
    )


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
