"""A page of search results: one row for each story, with a histogram and filters."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from model.errors import NewsmeshError
from pipeline.query.terms import Everything, Term
from pipeline.search.articles import ArticleHeading, Copy, articles_by_id, copies_by_id, other_copies
from pipeline.search.filters import Filter, Filters, Histogram, histogram
from pipeline.search.highlight import Highlighter, Spans
from pipeline.search.ordering import best, newest
from pipeline.search.searcher import Searcher

Order = Literal["newest", "best"]

MAX_PAGE_SIZE = 500
_COPIES_SHOWN = 10


@dataclass(frozen=True, slots=True)
class Row:
    """A story, shown by the earliest of its articles that match."""

    id: int
    story: int
    title: str
    url: str | None
    source: str
    published: datetime
    dated: bool
    title_spans: Spans
    snippet: str
    snippet_spans: Spans
    headings: tuple[ArticleHeading, ...]
    copies: tuple[Copy, ...]
    more_copies: int


@dataclass(frozen=True, slots=True)
class Result:
    query: str  # with history numbers expanded
    read_as: str
    notices: tuple[str, ...]
    stories: int
    articles: int
    undated: int  # stories that are on no bar
    page: int
    pages: int
    rows: tuple[Row, ...]
    histogram: Histogram
    headings: tuple[Filter, ...]
    places: tuple[Filter, ...]
    sources: tuple[Filter, ...]
    dates: tuple[Filter, ...]


def search(
    searcher: Searcher,
    query: str,
    now: datetime,
    *,
    history: Sequence[str] = (),
    order: Order = "newest",
    page: int = 1,
    page_size: int = 20,
) -> Result:
    """A page past either end gives the nearest one. Raises `QueryError`."""
    if order not in ("newest", "best"):
        raise NewsmeshError(f'The order is "newest" or "best", not "{order}".')
    if not 1 <= page_size <= MAX_PAGE_SIZE:
        raise NewsmeshError(f"A page holds 1 to {MAX_PAGE_SIZE} stories.")
    reading = searcher.read(query, now, history)
    index = searcher.index()
    articles = searcher.matching(reading.term, index)
    shown = index.earliest(articles)
    days = index.days(index.stories(articles))
    pages = max(1, -(-len(shown) // page_size))
    page = min(max(page, 1), pages)
    count = page * page_size
    ordered = newest(index, shown, count) if order == "newest" else best(searcher, index, reading.term, shown, count)
    filters = Filters(index, reading.query, articles)
    return Result(
        query=reading.query,
        read_as=reading.text,
        notices=reading.notices,
        stories=len(shown),
        articles=len(articles),
        undated=len(shown) - len(days),
        page=page,
        pages=pages,
        rows=rows(searcher, ordered[count - page_size :].tolist(), reading.term),
        histogram=histogram(reading.query, days),
        headings=filters.headings(),
        places=filters.places(),
        sources=filters.sources(),
        dates=filters.dates(days, now.astimezone(UTC).date()),
    )


def latest_rows(searcher: Searcher, term: Term, limit: int = 5) -> tuple[Row, ...]:
    """The term's newest stories."""
    index = searcher.index()
    return rows(searcher, newest(index, index.earliest(searcher.matching(term, index)), limit).tolist(), term)


def rows(searcher: Searcher, ids: Sequence[int], term: Term | None = None) -> tuple[Row, ...]:
    """A row for each of the articles that exists, with the term's words highlighted."""
    articles = articles_by_id(searcher, ids)
    others = other_copies(searcher.index(), articles)
    copies = copies_by_id(searcher, [copy for story in others.values() for copy in story[:_COPIES_SHOWN]])
    carried = (heading.ui for article in articles for heading in article.headings)
    highlighter = Highlighter(term or Everything(), searcher.vocabulary, carried)
    return tuple(
        Row(
            article.id,
            article.story,
            article.title,
            article.url,
            article.source,
            article.published,
            article.dated,
            highlighter.spans(article.title, title=True),
            *highlighter.snippet(article.text),
            article.headings,
            tuple(copies[copy] for copy in others[article.id][:_COPIES_SHOWN] if copy in copies),
            len(others[article.id][_COPIES_SHOWN:]),
        )
        for article in articles
    )
