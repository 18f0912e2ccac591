"""Which feeds were being collected on which days."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import numpy as np

from pipeline.archive import sources
from pipeline.archive.database import Archive
from pipeline.search.index import Index, day_number, day_of

# A file continues earlier ones if at least this much of it comes from their outlets.
_SAME_OUTLETS = 0.25


@dataclass(slots=True)
class Feed:
    """A feed, a crawled site, or imported files that continue each other, such as monthly exports."""

    ids: list[int]
    name: str
    kind: str
    followed: bool
    spans: list[tuple[int, int]] = field(default_factory=list)  # day numbers, both ends included; apart and in order

    def add_span(self, first: int, last: int) -> None:
        if self.spans and first <= self.spans[-1][1] + 1:
            self.spans[-1] = (self.spans[-1][0], max(last, self.spans[-1][1]))
        else:
            self.spans.append((first, last))


@dataclass(frozen=True, slots=True)
class Mark:
    """A change in what was collected. `day` is the first day on which it shows."""

    day: date
    feed: str
    change: Literal["began", "ended", "stopped", "resumed"]


def read_feeds(archive: Archive, index: Index) -> list[Feed]:
    with archive.read() as cursor:
        rows, coverage = sources.feeds(cursor), sources.coverage(cursor)
    continued = _continued_files(index, {id: kind for id, _, origin, kind, _ in rows if origin == "file"})
    by_id: dict[int, Feed] = {}
    for id, name, _, kind, followed in rows:
        by_id[id] = by_id[continued[id]] if id in continued else Feed([], name, kind, followed)
        by_id[id].ids.append(id)
    for id, first, last in coverage:
        if id in by_id:
            by_id[id].add_span(day_number(first), day_number(last))
    return [feed for id, feed in by_id.items() if id not in continued]


def _continued_files(index: Index, kinds: dict[int, str]) -> dict[int, int]:
    """For each file that continues others, the first of them."""
    if len(kinds) < 2 or not index.sources:
        return {}
    width = len(index.sources.names)
    pairs, counts = np.unique(
        index.feed[index.sources.articles].astype(np.int64) * width + index.sources.codes, return_counts=True
    )
    outlets: dict[int, dict[int, int]] = defaultdict(dict)
    for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
        outlets[pair // width][pair % width] = count
    continued = {}
    series_of: dict[tuple[str, int], int] = {}
    for file, kind in kinds.items():
        shared: dict[int, int] = defaultdict(int)
        for outlet, count in outlets[file].items():
            if (kind, outlet) in series_of:
                shared[series_of[kind, outlet]] += count
        if shared and max(shared.values()) >= _SAME_OUTLETS * sum(outlets[file].values()):
            continued[file] = max(shared, key=shared.__getitem__)
        for outlet in outlets[file]:
            series_of.setdefault((kind, outlet), continued.get(file, file))
    return continued


def place_among(feeds: Sequence[Feed], ids: np.ndarray) -> np.ndarray:
    """For each feed id, the place of its feed in `feeds`, or -1."""
    table = np.full(ids.max(initial=0) + 1, -1, np.int32)
    for place, feed in enumerate(feeds):
        for id in feed.ids:
            table[id : id + 1] = place
    return table[ids]


def extent(feeds: Iterable[Feed]) -> tuple[int, int] | None:
    """The first and the last day on which any of the feeds was collected."""
    ends = [(feed.spans[0][0], feed.spans[-1][1]) for feed in feeds if feed.spans]
    return (min(first for first, _ in ends), max(last for _, last in ends)) if ends else None


def covered(feeds: Iterable[Feed], first: int, last: int) -> np.ndarray:
    """For each day of the range, whether any of the feeds was collected."""
    days = np.zeros(last - first + 1, bool)
    for feed in feeds:
        for start, end in feed.spans:
            days[max(start - first, 0) : max(end - first + 1, 0)] = True
    return days


def steady_feeds(feeds: Sequence[Feed], first: int, last: int, today: int) -> list[Feed]:
    """Those collected on every day of the range on which any was. Some may not have been polled yet today."""
    last = max(first, min(last, today - 1))
    days = covered(feeds, first, last)
    return [feed for feed in feeds if feed.spans and np.array_equal(covered([feed], first, last), days)]


def marks(feeds: Sequence[Feed], first: int, last: int, today: int) -> tuple[Mark, ...]:
    """The changes within the range, other than the start and the end of the whole archive."""
    start, end = extent(feeds) or (first, last)
    found = []
    for feed in feeds:
        for place, (began, ended) in enumerate(feed.spans):
            if max(first, start) < began <= last:
                found.append(Mark(day_of(began), feed.name, "resumed" if place else "began"))
            if first <= ended < min(last, end, today - 1):
                for_good = place == len(feed.spans) - 1 and not feed.followed
                found.append(Mark(day_of(ended + 1), feed.name, "ended" if for_good else "stopped"))
    return tuple(sorted(found, key=lambda mark: (mark.day, mark.feed)))
