"""Puts articles with chosen headings and stories into an archive."""

from datetime import UTC, datetime

from model.classifiers.base import ScoredHeading, Tagging
from model.mesh.vocabulary import load_vocabulary
from pipeline.archive import articles
from pipeline.intake.records import Article, Tagged
from pipeline.search.results import search

NOW = datetime(2026, 3, 18, 12, tzinfo=UTC)


def ui(name):
    return load_vocabulary().find(name.lstrip("*")).ui


def tagged(headings=(), places=(), language="en"):
    """A heading's name starts with * if it is a major one."""
    scored = tuple(ScoredHeading(ui(name), 0.9, name.startswith("*")) for name in headings)
    return Tagged(Tagging(bool(scored), scored, language, tuple(places)), "test")


def add(archive, title, text="", headings=(), *, day="2026-03-10", story=None, source="Herald", feed=1, **more):
    published = datetime.fromisoformat(day).replace(tzinfo=UTC)
    with archive.write() as cursor:
        [number] = articles.new_ids(cursor, 1)
        article = Article(
            id=number,
            feed=feed,
            story=story or number,
            url=f"https://news.example/{number}",
            source=source,
            title=title,
            text=text,
            whole=True,
            published=published,
            claimed=published,
            dated=more.pop("dated", True),
            stored=more.pop("stored", NOW),
            backlog=False,
        )
        articles.insert_articles(cursor, [article], {number: tagged(headings, **more)})
    return number


def found(searcher, query):
    return set(searcher.matching(searcher.read(query, NOW).term))


def stories(searcher, query):
    return search(searcher, query, NOW).stories
