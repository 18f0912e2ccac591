"""Long work that is under way, so that any interface can show its progress and a shutdown can stop it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from model.errors import NewsmeshError

Progress = Callable[[int, int | None], None]


class StoppedError(NewsmeshError):
    """The work was cut short because newsmesh is shutting down."""


@dataclass(eq=False)
class Activity:
    label: str
    done: int = 0
    total: int | None = None


class Activities:
    def __init__(self) -> None:
        self.current: list[Activity] = []
        self._changed = threading.Condition()
        self._stopping = False

    @contextmanager
    def track(self, label: str) -> Iterator[Progress]:
        activity = Activity(label)

        def progress(done: int, total: int | None) -> None:
            if self._stopping:
                raise StoppedError("newsmesh was stopped. What was done is kept; run the command again to finish.")
            activity.done, activity.total = done, total

        progress(0, None)
        with self._changed:
            self.current = [*self.current, activity]
        try:
            yield progress
        finally:
            with self._changed:
                self.current = [other for other in self.current if other is not activity]
                self._changed.notify_all()

    def stop(self, seconds: float) -> None:
        """Makes each piece of work fail at its next step, and waits that long for it to do so."""
        self._stopping = True
        with self._changed:
            self._changed.wait_for(lambda: not self.current, seconds)
