"""A view applied to the archive: its days, its feeds, and daily counts of what matches."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
from pyroaring import BitMap

from pipeline.archive.files import KINDS
from pipeline.search.bitmaps import to_ids
from pipeline.search.index import Index, day_number
from pipeline.trends.collection import Feed, covered, extent, place_among, steady_feeds
from pipeline.trends.view import View


def day_at(now: datetime) -> int:
    return day_number(now.astimezone(UTC).date())


class Frame:
    """Without dates in the view, it spans all that was collected and every story of `matches`."""

    def __init__(
        self, index: Index, feeds: Sequence[Feed], now: datetime, view: View, matches: Sequence[BitMap] = ()
    ) -> None:
        self.index, self.view, self.today = index, view, day_at(now)
        ends = list(extent(feeds) or ())
        for articles in matches:
            days = index.days(index.stories(articles))
            ends += [int(days.min()), int(days.max())] if len(days) else []
        self.first = day_number(view.first) if view.first else min(ends, default=self.today + 1)
        self.last = min(day_number(view.last) if view.last else max(ends, default=self.today), self.today)
        self.last = max(self.last, self.first - 1)  # which makes an empty range

        self.feeds = steady_feeds(feeds, self.first, self.last, self.today) if view.steady else list(feeds)
        present = {feed.kind for feed in self.feeds if self._was_collected(feed)}
        self.kinds = view.kinds or (("general",) if "general" in present else tuple(k for k in KINDS if k in present))
        self.share_feeds = [feed for feed in self.feeds if feed.kind in self.kinds and self._was_collected(feed)]

    def covered(self, feeds: Sequence[Feed]) -> np.ndarray:
        return covered(feeds, self.first, self.last)

    def counted(self, articles: BitMap) -> np.ndarray:
        """The ids of those articles that belong to the view's feeds and whose story falls within its days."""
        ids = to_ids(articles)
        days = self.index.story_day[self.index.story[ids]]
        ids = ids[(days >= self.first) & (days <= self.last)]
        return ids[place_among(self.feeds, self.index.feed[ids]) >= 0] if self.view.steady else ids

    def stories_of(self, ids: np.ndarray) -> np.ndarray:
        """For each story id, whether it has a copy among the articles."""
        stories = np.zeros(len(self.index.story), bool)
        stories[self.index.story[ids]] = True
        return stories

    def daily(self, stories: np.ndarray) -> np.ndarray:
        """How many of the stories, given as ids or as a mask, fall on each day."""
        size = self.last - self.first + 1
        return np.bincount(np.clip(self.index.story_day[stories] - (self.first - 1), 0, size + 1), minlength=size + 2)[
            1:-1
        ]

    @cached_property
    def whole(self) -> np.ndarray:
        """The stories that shares are taken of. Other languages are not tagged, so they would only dilute them."""
        english = to_ids(self.index.languages.get("en", BitMap()))
        stories = self.stories_of(english[place_among(self.share_feeds, self.index.feed[english]) >= 0])
        return stories & self.index.story_health if self.view.of == "health" else stories

    def describe_shares(self) -> str:
        if not self.share_feeds:
            which = f"{' or '.join(self.kinds)} feed" if self.kinds else "feed"
            return f"No {which} was collected {'throughout' if self.view.steady else 'in'} this range."
        kinds = " and ".join(kind for kind in KINDS if any(feed.kind == kind for feed in self.share_feeds))
        count = len(self.share_feeds)
        return (
            f"Shares are of {'health news' if self.view.of == 'health' else 'all news'} in English from "
            f"{count:,} {kinds} feed{'s' * (count > 1)}{', collected throughout' * self.view.steady}."
        )

    def _was_collected(self, feed: Feed) -> bool:
        return any(first <= self.last and last >= self.first for first, last in feed.spans)
