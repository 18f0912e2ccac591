"""Gathers single jobs into batches, because a trip to a worker or a transaction costs as much as many jobs."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


class Batcher(Generic[Job, Result]):
    """`work` gives a result or an exception for each job. If it raises, all of them fail."""

    def __init__(
        self,
        work: Callable[[list[Job]], Awaitable[Sequence[Result | Exception]]],
        size: int,
        at_once: int = 1,
        linger: float = 0.0,
    ) -> None:
        self._work, self._size, self._at_once, self._linger = work, size, at_once, linger
        self._waiting: list[tuple[Job, asyncio.Future[Result]]] = []
        self._enough = asyncio.Event()
        self._runners: set[asyncio.Task[None]] = set()

    async def run(self, job: Job, urgent: bool = False) -> Result:
        """An urgent job does not linger for others to fill its batch."""
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if urgent or len(self._waiting) >= self._size:
            self._enough.set()
        self._runners = {runner for runner in self._runners if not runner.done()}
        if len(self._runners) < self._at_once:
            self._runners.add(asyncio.create_task(self._drain()))
        return await future

    async def _drain(self) -> None:
        while self._waiting:
            if self._linger:
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._linger):
                        await self._enough.wait()
            batch = [(job, future) for job, future in self._waiting[: self._size] if not future.done()]
            del self._waiting[: self._size]
            if not self._waiting:
                self._enough.clear()
            results: Sequence[Result | Exception]
            try:
                results = await self._work([job for job, _ in batch]) if batch else []
            except Exception as error:
                results = [error] * len(batch)
            except asyncio.CancelledError:
                for _, future in [*batch, *self._waiting]:
                    future.cancel()
                raise
            for (_, future), result in zip(batch, results, strict=True):
                if future.done():
                    continue
                if isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)
