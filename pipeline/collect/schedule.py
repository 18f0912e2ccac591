"""Decides what a poll means for the next one: where to ask, how, when, and which days were covered."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from statistics import median

from model.dates import read_date
from model.errors import NewsmeshError
from pipeline.collect.errors import DownloadError, NoFeedError, PausedError
from pipeline.collect.records import FeedState, Response
from pipeline.intake.coverage import Span, covered_spans
from pipeline.intake.dates import date_article
from pipeline.intake.records import Incoming

# Multiples of the shortest time between polls, which is a quarter of an hour by default.
SLOWEST = 8
SLOWEST_FAILING = 24
SITE = 24

MOST_UNCHECKED = 4  # "not modified" answers in a row, after which the feed is fetched in case they are wrong
MOVES = 3  # polls in a row that must be redirected for good before the new address is used
FAILURES = 3  # polls in a row that must fail before the typed address is used again
BODY_RETRIES = tuple(timedelta(hours=hours) for hours in (0.25, 1, 6, 24, 72))
BUSY_DAY = 3  # articles


def validators(state: FeedState) -> tuple[str | None, str | None]:
    return (state.etag, state.modified) if state.unchecked < MOST_UNCHECKED else (None, None)


def after_answer(state: FeedState, response: Response, now: datetime) -> FeedState:
    """For an answer that was a feed, or "not modified"."""
    target = response.url if response.permanent else None
    moves = (state.moves + 1 if target == state.moving_to else 1) if target else 0
    state = replace(state, moving_to=target, moves=moves)
    if moves >= MOVES:
        state = replace(state, address=target, moving_to=None, moves=0)
    if response.status == 304:
        return replace(state, unchecked=state.unchecked + 1)
    modified = read_date(response.modified or "")
    if modified and modified > now + timedelta(hours=1):  # such a server would answer "not modified" for years
        return replace(state, etag=None, modified=None, unchecked=0)
    return replace(state, etag=response.etag, modified=response.modified, unchecked=0)


def after_success(state: FeedState, new: int, now: datetime, shortest: timedelta, is_site: bool) -> FeedState:
    patience = SITE if is_site else 1.0 if new else min(state.patience * 1.5, SLOWEST)
    return replace(
        state,
        patience=patience,
        failures=0,
        problem=None,
        paused_until=None,
        last_success=now,
        last_article=now if new else state.last_article,
        next_poll=now + shortest * patience,
    )


def after_failure(state: FeedState, error: NewsmeshError, now: datetime, shortest: timedelta) -> FeedState:
    if isinstance(error, PausedError):
        next_poll = max(error.until, now + min(shortest, timedelta(minutes=1)))  # some servers ask for no time at all
        return replace(state, problem=str(error), paused_until=error.until, next_poll=next_poll)
    if not isinstance(error, DownloadError | NoFeedError):  # our own fault, such as a full disk
        return replace(state, problem=str(error), next_poll=now + shortest)
    failures = state.failures + 1
    gone = isinstance(error, DownloadError) and error.status == 410 and state.address is None
    if failures >= FAILURES and state.address:
        state = replace(state, address=None, etag=None, modified=None)
    return replace(
        state,
        failures=failures,
        gone=gone,
        problem=f"{error} It is no longer polled." if gone else str(error),
        moving_to=None,
        moves=0,
        next_poll=now + shortest * min(2 ** min(failures - 1, 10), SLOWEST_FAILING),
    )


def next_attempt(attempts: int, now: datetime) -> datetime | None:
    """When to ask again for a page that has failed so many times."""
    return now + BODY_RETRIES[max(attempts - 1, 0)] if attempts <= len(BODY_RETRIES) else None


def joins_up(listed: int, unseen: int) -> bool:
    """Whether a feed still lists enough of what we know to show that we missed nothing. One item may be pinned."""
    return listed - unseen >= max(1, min(3, listed // 2))


def days_covered(entries: Sequence[Incoming], since: datetime | None, now: datetime) -> list[Span]:
    """`since` is the last success, if nothing can have been missed after it."""
    today = now.date()
    if since:
        return [(min(since.date(), today), today)]
    believed = (entry.claimed for entry in entries if date_article(entry.claimed, now, backlog=True).dated)
    counts = Counter(min(claimed.astimezone(UTC).date(), today) for claimed in believed if claimed)
    spans = covered_spans(counts)
    if not spans:
        return [(today, today)]
    # A feed lists its latest items, so its oldest day is cut off part-way, which shows in a busy one.
    first, last = spans[0]
    others = [count for day, count in counts.items() if first < day < today]
    if first < last and counts[first] < (usual := median(others or [counts[last]])) and usual >= BUSY_DAY:
        spans[0] = (first + timedelta(days=1), last)
    # The days since its newest item were quiet ones, unless the feed has been abandoned.
    first, last = spans[-1]
    if today - last <= max(last - first, timedelta(days=7)):
        spans[-1] = (first, today)
    return [*spans, (today, today)]
