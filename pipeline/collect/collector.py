"""Runs polls and crawls on one event loop in the background, behind calls that any thread may make."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Coroutine
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, Self, TypeVar

from model.classifiers.base import ScoredHeading
from model.errors import NewsmeshError
from pipeline.archive import bodies, feeds
from pipeline.archive.coverage import record_coverage
from pipeline.archive.database import Archive
from pipeline.clock import utc_now
from pipeline.collect import crawler, schedule
from pipeline.collect.addresses import clean_address, shown, site_of
from pipeline.collect.delivery import Delivery, Tally
from pipeline.collect.errors import DownloadError
from pipeline.collect.lists import NewFeed
from pipeline.collect.polling import Poller
from pipeline.collect.records import Feed, PollOutcome
from pipeline.collect.subscriptions import add_feeds
from pipeline.settings import Settings
from pipeline.workers import Workers

T = TypeVar("T")
Progress = Callable[[int, int], None]

STALL = timedelta(minutes=15)
PROGRESS_SECONDS = 0.2
LOOKUPS_AT_ONCE = 32
DEEPEST = 20
MOST_PAGES = 20_000
NEVER = datetime.min.replace(tzinfo=UTC)
STOPPED = "Collecting was stopped, because newsmesh is shutting down."


@dataclass(frozen=True, slots=True)
class Activity:
    feeds: int  # polls under way
    done: int  # of their articles
    total: int
    last_progress: datetime
    stalled: bool


@dataclass(frozen=True, slots=True)
class CrawledPage:
    url: str
    title: str
    headings: tuple[ScoredHeading, ...]


@dataclass(frozen=True, slots=True)
class _Poll:
    feed: Feed
    tally: Tally
    task: asyncio.Task[PollOutcome]


class Collector:
    """Contacts nothing by itself. Close it before its workers and its archive."""

    def __init__(self, archive: Archive, workers: Workers, settings: Settings) -> None:
        self._archive, self._workers = archive, workers
        self._delivery = Delivery(archive, workers, settings)
        self._poller = Poller(self._delivery)
        self._polls: dict[int, _Poll] = {}
        self._starting = asyncio.Lock()
        self._last_progress = utc_now()
        self._tidied: datetime | None = None
        self._closing = threading.Lock()
        self._closed = False
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(LOOKUPS_AT_ONCE, thread_name_prefix="lookup"))
        self._thread = threading.Thread(target=self._loop.run_forever, name="collector", daemon=True)
        self._thread.start()

    def poll_due(self) -> None:
        """Starts the polls that are due, without waiting for them. At the first call, all are."""
        if not self._closed:
            self._run(self._start_due())

    def poll_all(self, progress: Progress | None = None) -> list[PollOutcome]:
        """Polls every feed now, tries again for missing bodies, and returns when everything is stored."""
        polls: list[_Poll] = []

        def steps() -> tuple[int, int]:
            now = list(polls)
            return sum(poll.tally.done + poll.task.done() for poll in now), sum(poll.tally.total + 1 for poll in now)

        return self._run(self._poll_all(polls), progress, steps)

    def activity(self) -> Activity:
        tallies = [poll.tally for poll in list(self._polls.values())]
        moved = max([self._last_progress, *(tally.moved for tally in tallies)])
        done, total = sum(tally.done for tally in tallies), sum(tally.total for tally in tallies)
        return Activity(len(tallies), done, total, moved, stalled=bool(tallies) and utc_now() - moved > STALL)

    def crawl(
        self,
        url: str,
        depth: int = crawler.DEPTH,
        heading: Collection[str] | None = None,
        limit: int = crawler.LIMIT,
        progress: Progress | None = None,
    ) -> list[CrawledPage]:
        """Stores a site's pages or, given the ids of a heading and its narrower ones, only lists those under it."""
        if not (0 <= depth <= DEEPEST and 1 <= limit <= MOST_PAGES):
            raise NewsmeshError(f"A crawl goes 0 to {DEEPEST} links deep, and reads 1 to {MOST_PAGES:,} pages.")
        start, tally = clean_address(url), Tally(done=1, total=1)

        def steps() -> tuple[int, int]:
            return tally.done, tally.total

        try:
            pages = self._run(crawler.walk(self._delivery, start, depth, limit, tally), progress, steps)
        except DownloadError as error:
            raise NewsmeshError(f"Cannot crawl {shown(start)}. {error}") from None
        entries = crawler.as_entries(pages, site_of(start))
        tagged = self._workers.tag([entry.as_text() for entry in entries])
        if heading is None and entries:
            # What someone picks a site for is its subject, so it stays out of shares of the general news.
            [added] = add_feeds(self._archive, [NewFeed(start, kind="specialist", origin="site")], followed=False)
            [(feed, _)] = feeds.read_feeds(self._archive, [added.feed or 0])
            named = [replace(entry, source=feed.name) for entry in entries]
            self._run(crawler.store_pages(self._delivery, feed, named, True, tally), progress, steps)
            if feed.origin == "site":  # and not a followed feed that was added by its site's address
                record_coverage(self._archive, feed.id, schedule.days_covered(entries, None, utc_now()))
        return [
            CrawledPage(shown(entry.url or ""), entry.title, tags.tagging.headings)
            for entry, tags in zip(entries, tagged, strict=True)
            if heading is None or any(scored.ui in heading for scored in tags.tagging.headings)
        ]

    def close(self) -> None:
        """Drops the downloads under way. Their feeds are polled afresh at the next start, so nothing is lost."""
        with self._closing:
            if self._closed:
                return
            self._closed = True
            stopping = asyncio.run_coroutine_threadsafe(self._stop(), self._loop)
        stopping.result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(
        self,
        work: Coroutine[Any, Any, T],
        progress: Progress | None = None,
        steps: Callable[[], tuple[int, int]] = lambda: (0, 0),
    ) -> T:
        with self._closing:
            if self._closed:
                work.close()
                raise NewsmeshError(STOPPED)
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
        finished = threading.Event()
        future.add_done_callback(lambda _: finished.set())
        try:
            while True:
                is_last = finished.wait(PROGRESS_SECONDS)
                if progress:
                    progress(*steps())
                if is_last:
                    return future.result()
        except CancelledError:
            raise NewsmeshError(STOPPED) from None
        finally:
            future.cancel()  # in case `progress` raised, to stop the work

    async def _start_due(self) -> None:
        async with self._starting:
            now, busy = utc_now(), dict(self._polls)
            times = await self._delivery.call(feeds.next_polls)
            times |= {feed: time for feed, time in self._poller.unsaved.items() if feed in times}
            for removed in busy.keys() - times.keys():
                busy[removed].task.cancel()
            due = [feed for feed, time in times.items() if not self._tidied or not time or time <= now]
            if not self._tidied or now - self._tidied > timedelta(days=1):
                self._tidied = now
                await self._delivery.call(bodies.forget_old_bodies, now)
            if not busy:
                self._delivery.client.forget_hosts()
            await self._start({*due} - busy.keys())

    async def _poll_all(self, polls: list[_Poll]) -> list[PollOutcome]:
        async def outcome(poll: _Poll, was_under_way: bool) -> PollOutcome:
            first = await _outcome(poll)
            if not was_under_way or first.status in ("failed", "waiting"):
                return first
            # It may have read its feed before we were asked.
            async with self._starting:
                again = self._polls.get(first.feed)
                started = [again] if again else await self._start([first.feed])
            polls.extend(started)
            last = await _outcome(started[0]) if started else first
            return replace(first if last.status in ("unchanged", "waiting") else last, new=first.new + last.new)

        self._delivery.client.forget_failures()
        async with self._starting:
            busy = dict(self._polls)
            followed = {feed.id for feed, _ in await self._delivery.call(feeds.read_feeds) if feed.followed}
            polls += [*busy.values(), *await self._start(followed - busy.keys(), retry_early=True)]
        outcomes = await asyncio.gather(*(outcome(poll, poll.feed.id in busy) for poll in polls))
        return sorted(outcomes, key=lambda outcome: outcome.feed)

    async def _start(self, ids: Collection[int], retry_early: bool = False) -> list[_Poll]:
        if not ids:
            return []
        chosen = [(feed, state) for feed, state in await self._delivery.call(feeds.read_feeds, ids) if feed.followed]
        missing = defaultdict(list)
        for body in await self._delivery.call(bodies.bodies_to_retry, utc_now(), retry_early):
            missing[body.feed].append(body)
        for feed, state in chosen:
            if state.paused_until:  # remembered from before a restart
                self._delivery.client.pause(state.address or feed.url, state.paused_until)
        # Where a host answers only so many requests, the feed that has waited longest gets the first.
        chosen.sort(key=lambda pair: (pair[1].failures > 0, pair[1].last_success or NEVER))
        for feed, state in chosen:
            tally = Tally()
            task = asyncio.create_task(self._poller.poll(feed, state, missing[feed.id], tally))
            self._polls[feed.id] = _Poll(feed, tally, task)
            task.add_done_callback(partial(self._finished, feed.id))
        return [self._polls[feed.id] for feed, _ in chosen]

    def _finished(self, feed: int, _: object) -> None:
        del self._polls[feed]
        self._last_progress = utc_now()

    async def _stop(self) -> None:
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._delivery.close()


async def _outcome(poll: _Poll) -> PollOutcome:
    """A poll goes on when the caller stops waiting for it."""
    await asyncio.wait([poll.task])
    if poll.task.cancelled():
        feed = poll.feed
        return PollOutcome(feed.id, feed.name, shown(feed.url), "failed", poll.tally.new, problem="It was stopped.")
    return poll.task.result()
