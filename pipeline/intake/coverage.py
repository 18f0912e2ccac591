"""Works out, from the dates of a backlog or a file, on which days somebody was collecting."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from itertools import accumulate, pairwise

Span = tuple[date, date]

NEIGHBOURS = 15  # days with articles on each side, from which the usual rate is taken
HOLIDAY = 4  # so many days of silence are a long weekend, unless the source is busy every day
BUSY = 10  # articles a day
DAILY = 3  # a source with so many articles on most days is not silent for longer than a holiday
PATIENCE = 20  # a quieter one publishes in bursts, and may be silent for this many of its usual intervals


def covered_spans(days: Iterable[date] | Counter[date]) -> list[Span]:
    """Takes one date for each article, or their counts. Both ends of a span are included."""
    counts = Counter(days)
    active = sorted(counts)
    if not active:
        return []
    steps = [(later - earlier).days for earlier, later in pairwise(active)]
    cuts = [index + 1 for index in range(len(steps)) if _is_gap(index, steps, active, counts)]
    bounds = list(pairwise([0, *cuts, len(active)]))
    before = [0, *accumulate(counts[day] for day in active)]

    def stray(start: int, end: int) -> bool:
        # A few old items that a feed still lists, or mistyped dates, say nothing of the rest of their day's news.
        articles = before[end] - before[start]
        return (articles <= 3 and articles * 4 < before[-1]) or (end - start <= 3 and articles * 500 < before[-1])

    kept = [bound for bound in bounds if not stray(*bound)] or bounds
    return [(active[start], active[end - 1]) for start, end in kept]


def merge_spans(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for first, last in sorted(spans):
        if merged and first - merged[-1][1] <= timedelta(days=1):
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged


def _is_gap(index: int, steps: list[int], active: list[date], counts: Counter[date]) -> bool:
    silence = steps[index] - 1
    start = max(0, index - NEIGHBOURS)
    around = sorted(steps[start:index] + steps[index + 1 : index + 1 + NEIGHBOURS])
    if not silence or not around:
        return silence > 366
    volumes = sorted(counts[day] for day in active[start : index + 1 + NEIGHBOURS])
    if silence <= HOLIDAY:
        return around[len(around) * 9 // 10] == 1 and volumes[len(volumes) // 4] >= BUSY
    if around[len(around) // 2] == 1 and volumes[len(volumes) // 2] >= DAILY:
        return True
    # The longest fifth of the steps is left out, so that one gap does not excuse the next.
    usual = around[: max(1, len(around) * 4 // 5)]
    return silence - HOLIDAY > PATIENCE * sum(usual) / len(usual)
