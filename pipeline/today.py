"""What someone should learn in ten minutes each morning, and what they pass on."""

from dataclasses import dataclass, replace
from datetime import datetime

from pyroaring import BitMap

from pipeline.archive.marks import Mark, all_marks
from pipeline.archive.watches import list_watches
from pipeline.query.writing import narrow
from pipeline.search.bitmaps import to_ids
from pipeline.search.results import Row, rows
from pipeline.search.searcher import Searcher
from pipeline.signals.leading import LeadingTopics, leading_topics
from pipeline.signals.priority import DiseaseNews, priority_stories
from pipeline.signals.report import SignalReport, open_signals
from pipeline.watches.news import WatchNews, newest_of_each_story, unread

PLACES_SHOWN = 4
STORIES_A_PLACE = 2
STORIES_A_SIGNAL = 4
PRIORITY_DAYS = 14


@dataclass(frozen=True)
class Today:
    area: str
    signals: SignalReport
    signal_articles: dict[str, list[int]]  # by the signal's query
    priority: list[DiseaseNews]
    watches: list[WatchNews]
    leading: LeadingTopics
    starred: list[int]
    rows: dict[int, Row]  # every article that is named above
    marks: dict[int, Mark]  # by story


def gather_today(searcher: Searcher, now: datetime, area: str = "") -> Today:
    """Dismissed stories leave the lists. They stay in the counts of signals and diseases, which people quote."""
    index, marks = searcher.index(), all_marks(searcher.archive)
    dismissed = BitMap(story for story, mark in marks.items() if mark.dismissed)

    def latest(query: str) -> list[int]:
        term = searcher.read(query, now).term
        stories = index.stories(searcher.matching(term, index)) - dismissed
        return newest_of_each_story(searcher, term, stories, STORIES_A_SIGNAL)

    signals = open_signals(searcher, now, area)
    largest_first = sorted(signals.signals, key=lambda signal: signal.total_expected - signal.total_stories)
    signals = replace(signals, signals=tuple(largest_first))
    # Reports that are mainly about a signal's subject come before those that only touch on it.
    signal_articles = {
        signal.query: list(dict.fromkeys(latest(narrow(signal.query, f"{signal.ui}[majr]")) + latest(signal.query)))[
            :STORIES_A_SIGNAL
        ]
        for signal in signals.signals
    }
    hidden = index.copies(dismissed)
    priority = [
        shown for news in priority_stories(searcher, now, PRIORITY_DAYS, area) if (shown := _shown(news, hidden)).places
    ]
    watches = [unread(searcher, watch, now, area, dismissed) for watch in list_watches(searcher.archive)]
    stars = to_ids(BitMap(story for story, mark in marks.items() if mark.starred))
    starred = [int(first) for first in index.story_first[stars[stars < len(index.story)]][::-1] if first >= 0]
    named = {
        *starred,
        *(id for ids in signal_articles.values() for id in ids),
        *(id for news in priority for place in news.places for id in place.articles),
        *(id for news in watches for id in news.articles),
    }
    by_id = {row.id: row for row in rows(searcher, sorted(named))}
    leading = leading_topics(searcher, now, area=area)
    return Today(area, signals, signal_articles, priority, watches, leading, starred, by_id, marks)


def _shown(news: DiseaseNews, hidden: BitMap) -> DiseaseNews:
    places = [
        replace(place, articles=tuple(id for id in place.articles if id not in hidden)[:STORIES_A_PLACE])
        for place in news.places
    ]
    return replace(news, places=tuple(place for place in places if place.articles)[:PLACES_SHOWN])
