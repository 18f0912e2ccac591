"""Brings a poll's articles into the archive: many pages at once, the newest first, stored as they arrive."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, TypeVar

from pipeline.archive.database import Archive
from pipeline.clock import utc_now
from pipeline.collect.addresses import site_of
from pipeline.collect.batches import Batcher
from pipeline.collect.download.client import Client
from pipeline.collect.filing import Arrival, file_arrivals
from pipeline.collect.reading import Reader
from pipeline.settings import Settings
from pipeline.workers import Workers

T = TypeVar("T")

ARTICLES_PER_COMMIT = 256
LINGER_SECONDS = 0.5


@dataclass(slots=True)
class Tally:
    """How far one poll or crawl has come, in articles."""

    done: int = 0
    total: int = 0
    new: int = 0
    moved: datetime = field(default_factory=utc_now)

    def advance(self, new: bool = False) -> None:
        self.done += 1
        self.new += new
        self.moved = utc_now()


class Delivery:
    """Everything that polls and crawls share. Belongs to one event loop."""

    def __init__(self, archive: Archive, workers: Workers, settings: Settings) -> None:
        self.archive, self.workers, self.settings = archive, workers, settings
        self.client = Client(settings)
        self.reader = Reader(self.client, workers)
        self.pages_at_once = 2 if settings.host_delay else 48  # of one feed on one host
        self._threads = ThreadPoolExecutor(3, thread_name_prefix="collect")
        self._filer: Batcher[Arrival, bool] = Batcher(self._file, ARTICLES_PER_COMMIT, linger=LINGER_SECONDS)
        self._room = asyncio.Semaphore(2 * ARTICLES_PER_COMMIT)
        self._on_the_way = 0

    async def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Runs a function of the archive without holding up downloads."""
        return await asyncio.wrap_future(self._threads.submit(function, self.archive, *arguments))

    async def deliver(self, arrivals: Sequence[Arrival], tally: Tally) -> None:
        """Fetches the pages that are needed, and returns when everything is stored."""
        lanes: defaultdict[str | None, deque[Arrival]] = defaultdict(deque)
        for arrival in arrivals:
            lanes[arrival.link and site_of(arrival.link)].append(arrival)
        coming = len(arrivals)

        async def file(arrival: Arrival) -> None:
            nonlocal coming
            coming -= 1
            self._on_the_way -= 1
            tally.advance(await self._filer.run(arrival, urgent=not self._on_the_way))

        async def work(lane: deque[Arrival]) -> None:
            while lane:
                arrival = lane.popleft()
                if arrival.link:
                    page = await self.reader.page(arrival.link, arrival.feed.url, arrival.entry.title)
                    arrival = replace(arrival, page=page)
                await self._room.acquire()
                group.create_task(file(arrival)).add_done_callback(lambda _: self._room.release())

        self._on_the_way += coming
        try:
            async with asyncio.TaskGroup() as group:
                for lane in lanes.values():
                    for _ in range(min(len(lane), self.pages_at_once)):
                        group.create_task(work(lane))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            self._on_the_way -= coming

    async def close(self) -> None:
        await self.client.close()
        self._threads.shutdown(wait=False, cancel_futures=True)  # one may be waiting for a worker

    async def _file(self, arrivals: Iterable[Arrival]) -> list[bool | Exception]:
        return await self.call(file_arrivals, self.workers, list(arrivals), utc_now())
