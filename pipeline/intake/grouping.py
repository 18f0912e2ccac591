"""Puts arriving articles into the stories of their copies, at a cost that does not depend on the archive's size."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from pipeline.archive.articles import read_articles
from pipeline.archive.database import Cursor
from pipeline.archive.sightings import articles_by_band, record_bands
from pipeline.intake.records import Article
from pipeline.intake.stories import WINDOW, Wording, bands_of, same_story

LATEST_PER_BAND = 32
COPIES_COMPARED = 8


def in_stories(cursor: Cursor, articles: Sequence[Article]) -> list[Article]:
    """The articles, each with the story of its closest copy if it has one. Records their bands for later ones."""
    bands = {article.id: (article.published.date(), bands_of(article.title, article.text)) for article in articles}
    by_band: defaultdict[int, list[int]] = defaultdict(list)
    for band, ids in articles_by_band(cursor, {(day, band) for day, its in bands.values() for band in its}, WINDOW):
        by_band[band] += ids
    others = read_articles(cursor, set().union(*by_band.values())) | {article.id: article for article in articles}

    @lru_cache(256)
    def wording(number: int) -> Wording:
        return Wording.of(others[number].title, others[number].text, others[number].source)

    for article in articles:
        day, its = bands[article.id]
        shared = Counter(other for band in its for other in set(by_band[band][-LATEST_PER_BAND:]))
        close = [
            other
            for other, _ in shared.most_common()
            if other != article.id and other in others and abs(others[other].published.date() - day) <= WINDOW
        ]
        for other in close[:COPIES_COMPARED]:
            if same_story(wording(article.id), wording(other)):
                others[article.id] = replace(article, story=others[other].story)
                break
        for band in its:
            by_band[band].append(article.id)
    record_bands(cursor, bands)
    return [others[article.id] for article in articles]
