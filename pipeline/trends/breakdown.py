"""What a trend is made of: headings, sources and countries. A story counts in every part that it belongs to."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from pyroaring import BitMap

from pipeline.query.terms import Chain, HeadingTerm, Term
from pipeline.query.writing import days_clause, heading_clause, narrow, source_clause
from pipeline.search.bitmaps import to_bitmap
from pipeline.search.index import Index, day_of
from pipeline.search.searcher import Searcher
from pipeline.trends.collection import read_feeds
from pipeline.trends.countries import country_ids
from pipeline.trends.frame import Frame
from pipeline.trends.series import Trends, trends_in
from pipeline.trends.view import View

MAX_PARTS = 50  # of headings and sources; every country is given


@dataclass(frozen=True, slots=True)
class Part:
    key: str  # a heading's id, or the name of a source or place
    name: str
    stories: int
    fraction: float  # of the stories that are broken down
    query: str


@dataclass(frozen=True, slots=True)
class HeadingBreakdown:
    stories: int
    narrower: int  # how many headings lie under the query's. If none, the parts are those that occur with it.
    parts: tuple[Part, ...]
    series: Trends  # one line for each of the first few parts


def by_heading(searcher: Searcher, query: str, now: datetime, view: View, top: int = 6) -> HeadingBreakdown:
    frame, articles, listing = _select(searcher, query, now, view)
    index, vocabulary = frame.index, frame.index.vocabulary
    asked = list(_headings_in(searcher.read(query, now).term))
    own = {term.ui for term in asked}
    narrower = {ui for term in asked if term.explode for ui in vocabulary.descendants(term.ui)} - own
    postings = index.majors if narrower and all(term.major for term in asked) else index.headings
    within = own | narrower
    candidates = [ui for ui in postings.commonest(articles) if (ui in within if narrower else ui not in own)]

    def clause(ui: str) -> str:
        return heading_clause(vocabulary, ui, major=postings is index.majors, explode=False)

    groups = {ui: postings[ui] for ui in candidates[: 2 * MAX_PARTS] if ui in vocabulary}
    parts = parts_of(index, articles, listing, groups, vocabulary.name, clause)[:MAX_PARTS]
    lines = [(narrow(query, clause(part.key)), articles & groups[part.key]) for part in parts[:top]]
    return HeadingBreakdown(len(index.stories(articles)), len(narrower), parts, trends_in(frame, lines))


def by_source(searcher: Searcher, query: str, now: datetime, view: View) -> tuple[Part, ...]:
    frame, articles, listing = _select(searcher, query, now, view)
    sources = frame.index.sources
    groups = {name: sources[name] for name in sources.commonest(articles)[: 2 * MAX_PARTS]}
    return parts_of(frame.index, articles, listing, groups, str, source_clause)[:MAX_PARTS]


def by_country(searcher: Searcher, query: str, now: datetime, view: View) -> tuple[Part, ...]:
    """A country includes its narrower headings, such as England or Texas."""
    frame, articles, listing = _select(searcher, query, now, view)
    return heading_parts(frame.index, articles, listing, (ui for ui in country_ids() if ui in frame.index.vocabulary))


def heading_parts(index: Index, articles: BitMap, query: str, uis: Iterable[str]) -> tuple[Part, ...]:
    groups = {ui: index.exploded(ui) for ui in uis}
    return parts_of(
        index, articles, query, groups, index.vocabulary.name, lambda ui: heading_clause(index.vocabulary, ui)
    )


def parts_of(
    index: Index,
    articles: BitMap,
    query: str,
    groups: Mapping[str, BitMap],
    name: Callable[[str], str],
    clause: Callable[[str], str],
) -> tuple[Part, ...]:
    """The groups that hold any of the articles that `query` lists, the largest first."""
    whole = len(index.stories(articles))
    counts = {key: len(index.stories(common)) for key, group in groups.items() if (common := articles & group)}
    parts = (Part(key, name(key), count, count / whole, narrow(query, clause(key))) for key, count in counts.items())
    return tuple(sorted(parts, key=lambda part: (-part.stories, part.name)))


def _select(searcher: Searcher, query: str, now: datetime, view: View) -> tuple[Frame, BitMap, str]:
    """The query's frame, its articles within the frame, and the query that lists them."""
    index = searcher.index()
    articles = searcher.matching(searcher.read(query, now).term, index)
    frame = Frame(index, read_feeds(searcher.archive, index), now, view, [articles])
    days = days_clause(day_of(frame.first), day_of(max(frame.first, frame.last)))
    return frame, to_bitmap(frame.counted(articles)), narrow(query, days)


def _headings_in(term: Term) -> Iterator[HeadingTerm]:
    if isinstance(term, HeadingTerm):
        yield term
    elif isinstance(term, Chain):
        for part in (term.first, *(step for operator, step in term.steps if operator != "NOT")):
            yield from _headings_in(part)
