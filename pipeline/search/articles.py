"""Whole articles, for lists, exports and the article view."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from pyroaring import BitMap

from model.errors import NewsmeshError, NotFoundError
from pipeline.archive import reading
from pipeline.query.terms import Term
from pipeline.search.bitmaps import to_ids
from pipeline.search.index import Index
from pipeline.search.ordering import newest
from pipeline.search.searcher import Searcher

_BATCH = 1_000


@dataclass(frozen=True, slots=True)
class ArticleHeading:
    ui: str
    name: str
    score: float
    major: bool
    corrected: bool


@dataclass(frozen=True, slots=True)
class Article:
    id: int
    story: int
    url: str | None
    title: str
    text: str
    published: datetime
    source: str
    headings: tuple[ArticleHeading, ...]  # major ones first, then by score
    places: tuple[str, ...]
    language: str
    whole: bool
    dated: bool
    health: bool


@dataclass(frozen=True, slots=True)
class Copy:
    id: int
    source: str
    url: str | None
    title: str
    published: datetime


@dataclass(frozen=True, slots=True)
class ArticleView:
    article: Article
    feed: str
    stored: datetime
    model: str
    removed: tuple[ArticleHeading, ...]
    copies: tuple[Copy, ...]  # the story's other articles, earliest first


def matching_articles(searcher: Searcher, term: Term, limit: int | None = None, offset: int = 0) -> Iterator[Article]:
    """The term's articles, newest first. The search runs at once; the articles are read as they are asked for."""
    if offset < 0 or (limit or 0) < 0:
        raise NewsmeshError("A limit or an offset cannot be negative.")
    index = searcher.index()
    found = to_ids(searcher.matching(term, index))
    ids = newest(index, found, len(found) if limit is None else offset + limit)[offset:]
    batches = (ids[start : start + _BATCH].tolist() for start in range(0, len(ids), _BATCH))
    return (article for batch in batches for article in articles_by_id(searcher, batch))


def articles_by_id(searcher: Searcher, ids: Sequence[int]) -> list[Article]:
    """Those of the articles that exist, in the order asked for."""
    index = searcher.index()
    headings = defaultdict(list)
    with searcher.archive.read() as cursor:
        rows = {row["id"]: row for row in reading.article_rows(cursor, ids)}
        for article, ui, score, major, corrected in reading.heading_rows(cursor, ids):
            headings[article].append(ArticleHeading(ui, index.vocabulary.name(ui), round(score, 4), major, corrected))
            rows[article]["health"] = True
    return [
        Article(
            **rows[article],
            headings=tuple(sorted(headings[article], key=lambda h: (not h.major, -h.score, h.name))),
            places=tuple(index.places.of(article)),
        )
        for article in ids
        if article in rows
    ]


def article_view(searcher: Searcher, article_id: int) -> ArticleView:
    index = searcher.index()
    found = articles_by_id(searcher, [article_id]) if 0 < article_id < len(index.live) else []
    if not found:
        raise NotFoundError(f"There is no article {article_id}.")
    with searcher.archive.read() as cursor:
        feed = reading.feed_name(cursor, int(index.feed[article_id]))
        removed = reading.removed_headings(cursor, article_id)
    return ArticleView(
        found[0],
        feed,
        datetime.fromtimestamp(int(index.stored[article_id]), UTC),
        "".join(index.models.of(article_id)),
        tuple(ArticleHeading(ui, index.vocabulary.name(ui), round(score, 4), False, True) for ui, score in removed),
        tuple(copies_by_id(searcher, other_copies(index, found)[article_id]).values()),
    )


def other_copies(index: Index, articles: Sequence[Article]) -> dict[int, list[int]]:
    """For each article, the other articles of its story, earliest first."""
    ids = to_ids(index.copies(BitMap(article.story for article in articles if article.story < len(index.story))))
    ids = ids[np.argsort(index.published[ids], kind="stable")]
    return {article.id: ids[(index.story[ids] == article.story) & (ids != article.id)].tolist() for article in articles}


def copies_by_id(searcher: Searcher, ids: Sequence[int]) -> dict[int, Copy]:
    if not ids:
        return {}
    with searcher.archive.read() as cursor:
        found = {row["id"]: Copy(**row) for row in reading.copy_rows(cursor, ids)}
    return {article: found[article] for article in ids if article in found}
