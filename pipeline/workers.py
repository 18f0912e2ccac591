"""Worker processes for tagging and extraction, which would otherwise freeze the pages."""

import gc
import logging
import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor

from model.classifiers.base import Text
from model.errors import NewsmeshError
from model.mesh.vocabulary import CHECK_TAGS
from pipeline.intake.records import UNTAGGED, Tagged
from pipeline.settings import Settings

log = logging.getLogger(__name__)
T = TypeVar("T")

TASK_SECONDS = 60.0
START_SECONDS = 120.0
IDLE_SECONDS = 120.0
TEXTS_PER_TASK = 128
FEW_TEXTS = 64  # fewer are tagged sooner than a second worker loads the model
ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"], "1"),
    # Where psutil is installed, loky restarts a worker that has grown by 300 MB, which loading the model does.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9",
}


class WorkerError(NewsmeshError):
    """A task passed its deadline or crashed its process."""


class Workers:
    """Safe to share between threads. No process starts before the first task, and idle ones exit."""

    def __init__(self, settings: Settings, idle_seconds: float = IDLE_SECONDS) -> None:
        self.settings = settings
        self.count = settings.workers
        self._all = [_Worker(idle_seconds) for _ in range(self.count)]
        # Last in, first out: a trickle of work keeps one process warm and lets the others exit.
        self._free: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._all:
            self._free.put(worker)
        self._threads = ThreadPoolExecutor(self.count, thread_name_prefix="worker")

    def submit(self, function: Callable[..., T], *arguments: Any, seconds: float = TASK_SECONDS) -> Future[T]:
        """Runs a function in a worker. The future raises what the function raised, or `WorkerError`.

        The deadline counts from when the task starts, not from when it is queued.
        """
        return self._threads.submit(self._run, function, arguments, seconds)

    def tag(self, texts: Sequence[Text]) -> list[Tagged]:
        """One result for each text, using every worker."""
        return [tagged for task in self.spread_tagging(texts) for tagged in task.result()]

    def spread_tagging(self, texts: Sequence[Text]) -> list[Future[list[Tagged]]]:
        size = min(TEXTS_PER_TASK, max(FEW_TEXTS, -(-len(texts) // self.count)))
        return [self.submit_tagging(texts[start : start + size]) for start in range(0, len(texts), size)]

    def submit_tagging(self, texts: Sequence[Text]) -> Future[list[Tagged]]:
        """Tags texts in one worker. One that hangs or crashes the tagger comes back as `UNTAGGED`."""
        return self._threads.submit(self._tag, texts)

    def model_version(self) -> str:
        return self.submit(_model_version, self.settings.method, self.settings.home).result()

    def close(self) -> None:
        """Stops at once. Tasks that are running or queued end with `CancelledError`."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._all:
            worker.close()
        self._threads.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, function: Callable[..., T], arguments: tuple[Any, ...], seconds: float) -> T:
        worker = self._free.get()
        try:
            return worker.run(function, arguments, seconds)
        finally:
            self._free.put(worker)

    def _tag(self, texts: Sequence[Text]) -> list[Tagged]:
        if not texts:
            return []
        model = (self.settings.method, self.settings.home)
        try:
            return self._run(tag_here, (*model, texts), TASK_SECONDS + len(texts))
        except Exception as error:
            # If the model fails on no text at all, the fault is not the texts', and it is raised.
            self._run(tag_here, (*model, [Text("Health", "Health news.")]), START_SECONDS)
            if len(texts) == 1:
                log.warning("Could not tag %r: %s", texts[0].title[:100], error)
                return [UNTAGGED]
            return [tagged for text in texts for tagged in self._tag([text])]


class _Worker:
    """A pool of one process. In a larger pool, loky would fail every pending task when one process dies."""

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._pool: ProcessPoolExecutor | None = None
        self._lock = threading.Lock()
        self._closed = False

    def run(self, function: Callable[..., T], arguments: tuple[Any, ...], seconds: float) -> T:
        try:
            # Waking the process first keeps its start, or its death while idle, from being blamed on the task.
            try:
                self._call(os.getpid, (), START_SECONDS)
            except BrokenProcessPool:
                self._kill()
                self._call(os.getpid, (), START_SECONDS)
            return self._call(function, arguments, seconds)
        except BrokenProcessPool as error:
            self._kill()
            raise WorkerError("It crashed the process that was working on it.") from error

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _call(self, function: Callable[..., T], arguments: tuple[Any, ...], seconds: float) -> T:
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._pool is None:
                self._pool = ProcessPoolExecutor(
                    1, timeout=self._idle_seconds, env=ENVIRONMENT, initializer=_prepare, initargs=(os.getpid(),)
                )
            task: Future[T] = self._pool.submit(function, *arguments)
        finished = wait([task], seconds).done
        if self._closed:
            raise CancelledError
        if not finished:
            self._kill()
            raise WorkerError(f"It was not finished after {seconds:g} seconds.")
        return task.result()

    def _kill(self) -> None:
        with self._lock:
            if self._pool is not None:
                self._pool.shutdown(kill_workers=True)
                self._pool = None


def _prepare(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    if hasattr(os, "nice"):
        os.nice(5)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A killed server must not leave its workers behind."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _model_version(method: str, home: Path) -> str:
    from model.tagger import model_version

    return model_version(method, home)


def tag_here(method: str, home: Path, texts: Sequence[Text]) -> list[Tagged]:
    """Tags in this process, for a function that is already running in a worker."""
    from model.tagger import load_tagger

    version = _model_version(method, home)
    taggings = load_tagger(method, home).classify(texts)
    if not gc.get_freeze_count():
        gc.freeze()  # loky collects garbage every second, and need not walk the model each time
    # Methods that learnt from MEDLINE assign its check tags, which searches promise that no article has.
    return [
        Tagged(replace(tagging, headings=tuple(h for h in tagging.headings if h.ui not in CHECK_TAGS)), version)
        for tagging in taggings
    ]
