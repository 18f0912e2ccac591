"""Fills an archive with feeds that publish at a chosen rate on chosen headings."""

from datetime import UTC, date, datetime, time, timedelta

import numpy as np

from model.classifiers.base import ScoredHeading, Tagging
from model.mesh.vocabulary import load_vocabulary
from pipeline.archive import articles
from pipeline.archive.coverage import record_coverage
from pipeline.archive.files import file_feed
from pipeline.intake.records import Article, Tagged
from pipeline.search.searcher import Searcher

START = date(2026, 1, 5)  # a Monday
EVERYDAY = {"Obesity": 0.02, "State Medicine": 0.05, "Dementia": 0.02, "Breast Neoplasms": 0.01, "Smoking": 0.01}


def day(number):
    return START + timedelta(number)


def noon(number):
    return datetime.combine(day(number), time(12), UTC)


def ui(name):
    return load_vocabulary().find(name.lstrip("*")).ui


class Desk:
    """Days are numbers from START. A heading's name starts with * if it is a major one."""

    def __init__(self, archive):
        self.archive, self.chance = archive, np.random.default_rng(1)
        self._searcher, self._waiting, self._written = Searcher(archive), [], 0

    @property
    def searcher(self):
        """With all that has been written so far in the archive."""
        if self._waiting:
            with self.archive.write() as cursor:
                ids = articles.new_ids(cursor, len(self._waiting))
                made = [make(number) for number, (make, _) in zip(ids, self._waiting, strict=True)]
                articles.insert_articles(cursor, made, {n: t for n, (_, t) in zip(ids, self._waiting, strict=True)})
            self._waiting = []
        return self._searcher

    def feed(self, name, *spans, kind="general", origin="feed"):
        feed = file_feed(self.archive, name, kind)
        with self.archive.write() as cursor:
            cursor.execute("UPDATE feeds SET origin = ?, followed = ? WHERE id = ?", [origin, origin == "feed", feed])
        record_coverage(self.archive, feed, [(day(first), day(last)) for first, last in spans])
        return feed

    def write(self, feed, number, headings=(), *, count=1, story=None, source=None, **more):
        """Returns the id of the last article."""
        scored = tuple(ScoredHeading(ui(name), 0.9, name.startswith("*")) for name in headings)
        tagging = Tagging(bool(scored), scored, more.get("language", "en"), tuple(more.get("places", ())))

        def make(id):
            return Article(
                id=id,
                feed=feed,
                story=story or id,
                url=None,
                source=source or f"Outlet {feed}",
                title="News",
                text="",
                whole=True,
                published=noon(number),
                claimed=noon(number),
                dated=more.get("dated", True),
                stored=noon(number),
                backlog=True,
            )

        self._waiting += [(make, Tagged(tagging, more.get("model", "first")))] * count
        self._written += count
        return self._written

    def publish(self, feed, first, last, daily=20, shares=EVERYDAY, **more):
        for number in range(first, last + 1):
            *counts, others = self.chance.multinomial(daily, [*shares.values(), 1 - sum(shares.values())])
            for name, count in zip(shares, counts, strict=True):
                self.write(feed, number, [f"*{name}"], count=count, **more)
            self.write(feed, number, count=others, **more)

    def outlet(self, name, first, last, daily=20, shares=EVERYDAY, kind="general", origin="feed", **more):
        feed = self.feed(name, (first, last), kind=kind, origin=origin)
        self.publish(feed, first, last, daily, shares, **more)
        return feed

    def found(self, query, now):
        """How many stories a search finds."""
        searcher = self.searcher
        return len(searcher.index().stories(searcher.matching(searcher.read(query, now).term)))
