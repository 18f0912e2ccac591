"""The headings that most stories of the last days were mainly about, beside the same number of days before."""

from dataclasses import dataclass
from datetime import date, datetime

from pipeline.query.writing import days_clause, heading_clause, narrow
from pipeline.search.bitmaps import where
from pipeline.search.index import NO_DAY, day_of
from pipeline.search.searcher import Searcher
from pipeline.signals.ranks import rank_of
from pipeline.signals.recent import recent_days
from pipeline.trends.collection import covered, marks, read_feeds
from pipeline.trends.frame import day_at

_SAME_STORIES = 0.8


@dataclass(frozen=True, slots=True)
class LeadingTopic:
    ui: str
    name: str
    stories: int
    before: int | None  # None unless all the days before were collected
    query: str


@dataclass(frozen=True, slots=True)
class LeadingTopics:
    first: date
    last: date
    topics: tuple[LeadingTopic, ...]
    same_feeds: bool  # if not, a feed began or stopped, and part of any change is due to that


def leading_topics(searcher: Searcher, now: datetime, days: int = 7, area: str = "", top: int = 10) -> LeadingTopics:
    index, vocabulary = searcher.index(), searcher.vocabulary
    feeds = read_feeds(searcher.archive, index)
    first, last = recent_days(index.story_day[index.story_day != NO_DAY], now, days)
    within, age = searcher.matching(searcher.read(area, now).term, index), last - index.story_day[index.story]
    recent, earlier = (within & where((age >= start) & (age < start + days)) for start in (0, days))
    comparable = covered(feeds, first - days, first - 1).all()
    query = narrow(days_clause(day_of(first), day_of(last)), area)
    stories = {ui: index.stories(recent & index.majors[ui]) for ui in index.majors.commonest(recent)[: 6 * top]}
    leading: list[str] = []
    for ui in sorted(
        filter(vocabulary.__contains__, stories), key=lambda ui: (-len(stories[ui]), rank_of(vocabulary, ui), ui)
    ):
        # One run of stories has several major headings, such as Right to Die and "Suicide, Assisted". It is one topic.
        if all(len(stories[ui] & stories[above]) < _SAME_STORIES * len(stories[ui]) for above in leading):
            leading.append(ui)
    topics = tuple(
        LeadingTopic(
            ui,
            vocabulary.name(ui),
            len(stories[ui]),
            len(index.stories(earlier & index.majors[ui])) if comparable else None,
            narrow(heading_clause(vocabulary, ui, major=True, explode=False), query),
        )
        for ui in leading[:top]
    )
    return LeadingTopics(day_of(first), day_of(last), topics, not marks(feeds, first - days, last, day_at(now)))
