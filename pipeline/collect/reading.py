"""Downloads pages and has the workers read them. A page that fails comes back with its problem."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any, TypeVar

from pipeline.collect.addresses import is_opaque, shown
from pipeline.collect.batches import Batcher
from pipeline.collect.content import tasks
from pipeline.collect.download.client import Client
from pipeline.collect.errors import DownloadError, NoFeedError, PausedError
from pipeline.collect.records import Listing, NoFeed, Page, PageJob, Response
from pipeline.workers import Workers

log = logging.getLogger(__name__)
T = TypeVar("T")

PAGES_PER_TASK = 12
PAGE_SECONDS = 20.0
FEED_SECONDS = 20.0
FEED_SECONDS_PER_MB = 5.0


class Reader:
    def __init__(self, client: Client, workers: Workers) -> None:
        self._client, self._workers = client, workers
        # Few tasks are queued at the workers, so that other work does not wait behind ours.
        self._pages: Batcher[PageJob, Page] = Batcher(self._read_pages, PAGES_PER_TASK, at_once=workers.count + 1)
        self._feeds = asyncio.Semaphore(workers.count + 1)

    async def feed(self, response: Response, zone: str | None) -> Listing | NoFeed:
        seconds = FEED_SECONDS + FEED_SECONDS_PER_MB * len(response.body) / 1e6
        try:
            async with self._feeds:
                return await self._run(tasks.parse_feed, response, zone, seconds=seconds)
        except Exception as error:  # on a damaged feed, the parsers raise errors of every kind
            log.warning("Could not parse %s: %r", shown(response.url), error)
            raise NoFeedError("The feed is damaged in a way that we cannot read.") from error

    async def page(self, url: str, home: str, title: str = "", crawling: bool = False, site: str | None = None) -> Page:
        if is_opaque(url):
            return Page(problem="Google News does not reveal the publisher's address.", lasting=True)
        try:
            async with self._client.page(url, home, site) as response:
                return await self._pages.run(PageJob(response, url, title, crawling))
        except PausedError as error:
            return Page(problem="The site asked for fewer requests.", not_before=error.until)
        except DownloadError as error:
            return Page(problem=str(error), lasting=error.lasting)
        except Exception:  # one strange link must not fail its feed at every poll
            log.exception("Could not download %s", shown(url))
            return Page(problem="The page could not be downloaded. The log says why.")

    async def _read_pages(self, jobs: list[PageJob]) -> list[Page]:
        try:
            return await self._run(tasks.read_pages, jobs, seconds=PAGE_SECONDS)
        except Exception as error:  # a hang, a crash, or a parser's error of any kind
            if len(jobs) > 1:
                log.info("Reading %d pages one by one, after %r", len(jobs), error)
                return [page for job in jobs for page in await self._read_pages([job])]
            log.warning("Could not read %s: %r", shown(jobs[0].response.url), error)
            return [Page(problem="The page is too complex or too damaged to read.", lasting=True)]

    async def _run(self, function: Callable[..., T], *arguments: Any, seconds: float) -> T:
        return await asyncio.wrap_future(self._workers.submit(function, *arguments, seconds=seconds))
