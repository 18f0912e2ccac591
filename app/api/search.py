"""Finding articles."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from app.api.service import TheMonitor
from app.exports import FORMATS, ExportFormat
from pipeline.clock import utc_now
from pipeline.query.reader import Reading
from pipeline.search.articles import Article, ArticleView, article_view, matching_articles
from pipeline.search.results import Result, search
from pipeline.search.searcher import Searcher

router = APIRouter()
Limit = Annotated[int, Query(ge=0, description="The most articles to list; 0 lists all.")]


@dataclass(frozen=True)
class Count:
    read_as: str
    notices: tuple[str, ...]
    stories: int
    total: int


@dataclass(frozen=True)
class Found(Count):
    articles: list[Article]


@router.get("/count")
def count(monitor: TheMonitor, q: str = "") -> Count:
    """How a query is read, and how many stories and articles (`total`) it finds."""
    return _count(monitor.searcher, monitor.searcher.read(q, utc_now()))


@router.get("/search", response_model=Found)
def search_articles(
    monitor: TheMonitor, q: str = "", limit: Limit = 100, offset: Annotated[int, Query(ge=0)] = 0
) -> StreamingResponse:
    """Matching articles one by one, newest first."""
    reading = monitor.searcher.read(q, utc_now())
    head = to_json(_count(monitor.searcher, reading))
    articles = matching_articles(monitor.searcher, reading.term, limit or None, offset)

    def pieces() -> Iterator[bytes]:
        yield head[:-1] + b',"articles":['
        yield from (b"," * bool(position) + to_json(article) for position, article in enumerate(articles))
        yield b"]}"

    return StreamingResponse(_gathered(pieces()), media_type="application/json")


@router.get("/stories")
def search_stories(
    monitor: TheMonitor,
    q: str = "",
    order: Literal["newest", "best"] = "newest",
    page: Annotated[int, Query(ge=1)] = 1,
) -> Result:
    """What the Search page shows: a page of stories, the histogram and the filters."""
    return search(monitor.searcher, q, utc_now(), order=order, page=page)


@router.get("/export")
def export(monitor: TheMonitor, q: str = "", format: ExportFormat = "csv", limit: Limit = 0) -> StreamingResponse:
    """All matching articles as a file."""
    now = utc_now()
    articles = matching_articles(monitor.searcher, monitor.searcher.read(q, now).term, limit or None)
    media_type, write = FORMATS[format]
    headers = {"Content-Disposition": f'attachment; filename="newsmesh-{now:%Y-%m-%d}.{format}"'}
    return StreamingResponse(_gathered(write(articles, q, now)), media_type=media_type, headers=headers)


@router.get("/articles/{id}")
def article(monitor: TheMonitor, id: int) -> ArticleView:
    return article_view(monitor.searcher, id)


def _count(searcher: Searcher, reading: Reading) -> Count:
    index = searcher.index()
    articles = searcher.matching(reading.term, index)
    return Count(reading.text, tuple(reading.notices), len(index.stories(articles)), len(articles))


def _gathered(pieces: Iterator[bytes], size: int = 256 * 1024) -> Iterator[bytes]:
    """Each piece of a streamed answer costs a hop between threads, so small ones travel together."""
    gathered = bytearray()
    for piece in pieces:
        gathered += piece
        if len(gathered) >= size:
            yield bytes(gathered)
            gathered.clear()
    yield bytes(gathered)
