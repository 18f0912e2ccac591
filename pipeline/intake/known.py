"""Finds the stored article that an incoming one is, if there is one."""

from collections import defaultdict
from collections.abc import Iterable

from pipeline.archive.articles import read_articles
from pipeline.archive.database import Cursor
from pipeline.archive.sightings import ARTICLES_PER_KEY, Lister, articles_by_key
from pipeline.intake.identity import same_article
from pipeline.intake.records import Article, Incoming, Keys


class Known:
    """The articles that share a key with a batch, and those of the batch itself as they are added."""

    def __init__(self, cursor: Cursor, lister: Lister, keys: Iterable[Keys], also: Iterable[int] = ()) -> None:
        self._from_file = lister.is_file
        self._by_key = {(field, key): sorted(ids) for field, key, ids in articles_by_key(cursor, keys)}
        self._articles = read_articles(cursor, set(also).union(*self._by_key.values()))

    def find(self, incoming: Incoming, keys: Iterable[Keys]) -> Article | None:
        if incoming.known in self._articles:
            return self._articles[incoming.known]
        shared = defaultdict(set)
        for field, key in _pairs(keys):
            for number in self._by_key.get((field, key), [])[-ARTICLES_PER_KEY:]:
                shared[number].add(field)

        def likelihood(number: int) -> tuple[bool, int, int]:
            return "entry" in shared[number], len(shared[number]), number

        for number in sorted(filter(self._articles.__contains__, shared), key=likelihood, reverse=True):
            if same_article(incoming, self._articles[number], shared[number], self._from_file):
                return self._articles[number]
        return None

    def add(self, article: Article, keys: Iterable[Keys]) -> None:
        self._articles[article.id] = article
        for pair in _pairs(keys):
            self._by_key.setdefault(pair, []).append(article.id)


def _pairs(keys: Iterable[Keys]) -> set[tuple[str, int]]:
    return {(field, key) for way in keys for field, key in zip(Keys._fields, way, strict=True) if key is not None}
