"""How often we may ask one host for something."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from datetime import datetime, timedelta
from time import monotonic

from protego import Protego

from model.dates import read_date
from pipeline.clock import utc_now
from pipeline.collect.errors import DownloadError, PausedError

SHORT_PAUSE = 5.0  # seconds that are waited out; a longer pause puts the request off
LONGEST_CRAWL_DELAY = 60.0
FIRST_BACKOFF = timedelta(minutes=1)
LONGEST_PAUSE = timedelta(hours=6)
UNANSWERED = 5  # pages in a row, after which the host's other pages are not waited for
REST = 60.0  # seconds for which they are not


class Host:
    def __init__(self, delay: float) -> None:
        self.delay = delay
        self.crawl_delay = 0.0
        self.paused_until: datetime | None = None
        self.robots: dict[str, tuple[Protego | str, float]] = {}  # by scheme: the rules or a problem, and until when
        self.reading_robots = asyncio.Lock()
        self._connections = asyncio.Semaphore(4 if delay else 16)
        self._line = asyncio.Lock()
        # Pages join the line one at a time, so that a feed never waits behind thousands of them.
        self._pages = asyncio.Lock()
        self._last = float("-inf")
        self._refusals = 0
        self._unanswered: list[float] = []

    @asynccontextmanager
    async def turn(self, is_page: bool, place: asyncio.Semaphore, kept: AsyncExitStack) -> AsyncIterator[None]:
        """Waits until a request may start. `place` is taken last, so that no waiting host holds one, and is `kept`."""
        async with AsyncExitStack() as connection:
            async with self._pages if is_page else nullcontext():
                if is_page:
                    await self._wait_for_page()
                async with self._line:
                    await connection.enter_async_context(self._connections)
                    await self._wait(self.delay)
                    await kept.enter_async_context(place)
                    self._last = monotonic()
            yield

    def refused(self, retry_after: str | None) -> datetime:
        """Pauses the host for as long as it asks, or else twice as long as the last time."""
        now = utc_now()
        if not (self.paused_until and self.paused_until > now):
            self._refusals += 1
        asked = (retry_after or "").strip()
        until = now + timedelta(seconds=int(asked[:9])) if asked.isdecimal() else read_date(asked)
        until = until or now + FIRST_BACKOFF * 2 ** min(self._refusals - 1, 10)
        return self.pause(min(until, now + LONGEST_PAUSE))

    def pause(self, until: datetime) -> datetime:
        self.paused_until = max(until, self.paused_until or until)
        return self.paused_until

    def answered(self) -> None:
        self._refusals = 0
        self._unanswered.clear()

    def forget_failures(self) -> None:
        self._unanswered.clear()
        self.robots = {scheme: known for scheme, known in self.robots.items() if isinstance(known[0], Protego)}

    def left_unanswered(self) -> None:
        self._unanswered = [*self._unanswered[-UNANSWERED:], monotonic()]

    async def _wait_for_page(self) -> None:
        if len(self._unanswered) >= UNANSWERED and monotonic() < self._unanswered[-1] + REST:
            raise DownloadError("The site has stopped answering.")
        if (seconds := self._last + self.crawl_delay - monotonic()) > LONGEST_CRAWL_DELAY:
            raise PausedError(utc_now() + timedelta(seconds=seconds))
        await self._wait(self.crawl_delay)

    async def _wait(self, delay: float) -> None:
        while True:  # an answer that arrives meanwhile may pause the host
            paused = (self.paused_until - utc_now()).total_seconds() if self.paused_until else 0
            if self.paused_until and paused > SHORT_PAUSE:
                raise PausedError(self.paused_until)
            seconds = max(paused, self._last + delay - monotonic())
            if seconds <= 0:
                return
            await asyncio.sleep(seconds)
