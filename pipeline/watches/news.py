"""What is new in a watch since it was last read."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from pyroaring import BitMap

from model.errors import NewsmeshError
from pipeline.query.terms import Term
from pipeline.query.writing import narrow
from pipeline.search.bitmaps import to_bitmap, to_ids
from pipeline.search.index import best_of_each, day_number
from pipeline.search.searcher import Searcher
from pipeline.watches.records import Watch

# Older stories that arrive late, with an import or a new feed, are history and not news.
RECENT = timedelta(days=7)


@dataclass(frozen=True)
class WatchNews:
    id: int
    name: str
    query: str
    stories: int = 0
    articles: tuple[int, ...] = ()  # one of each of the newest stories
    through: int = 0  # marking the watch as read up to this story clears exactly what is counted here
    problem: str | None = None


def unread(searcher: Searcher, watch: Watch, now: datetime, area: str, dismissed: BitMap, limit: int = 5) -> WatchNews:
    query = narrow(watch.query, area)
    index = searcher.index()
    try:
        term = searcher.read(query, now).term
        found = to_ids(index.stories(searcher.matching(term, index)) - dismissed)
    except NewsmeshError as error:
        return WatchNews(watch.id, watch.name, query, problem=str(error))
    new = found[(found > watch.read_through) & (index.story_day[found] >= day_number((watch.read - RECENT).date()))]
    articles = newest_of_each_story(searcher, term, to_bitmap(new), limit)
    return WatchNews(watch.id, watch.name, query, len(new), tuple(articles), int(new.max(initial=0)))


def newest_of_each_story(searcher: Searcher, term: Term, stories: BitMap, limit: int) -> list[int]:
    """For the newest of these stories, the first copy that matches."""
    if not stories:
        return []
    index = searcher.index()
    ids = to_ids(searcher.matching(term, index) & index.copies(stories))
    first = best_of_each(ids, index.story[ids], -index.published[ids])
    return first[np.argsort(-index.published[first], kind="stable")[:limit]].tolist()
