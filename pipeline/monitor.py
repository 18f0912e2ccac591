"""An open archive together with the parts that work on it. Every interface goes through one of these."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pipeline.activities import Activities, Activity
from pipeline.archive.database import Archive
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.collect.collector import Collector
    from pipeline.intake.importing import ImportReport
    from pipeline.search.searcher import Searcher
    from pipeline.workers import Workers

Part = TypeVar("Part")
STOP_SECONDS = 10


class Monitor:
    """Each part is imported and made when it is first needed, so that a short command starts quickly."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.archive = Archive(settings.home)
        self.activities = Activities()
        self._parts: dict[str, Any] = {}
        self._making = threading.RLock()
        self._retagging = threading.Lock()

    @property
    def searcher(self) -> Searcher:
        from pipeline.search.searcher import Searcher

        return self._part("searcher", lambda: Searcher(self.archive))

    @property
    def workers(self) -> Workers:
        from pipeline.workers import Workers

        return self._part("workers", lambda: Workers(self.settings))

    @property
    def collector(self) -> Collector:
        from pipeline.collect.collector import Collector

        return self._part("collector", lambda: Collector(self.archive, self.workers, self.settings))

    def import_file(self, path: Path, name: str, kind: str, day_first: bool | None) -> ImportReport:
        from pipeline.intake.importing import import_file

        with self.activities.track(f"Importing {name}") as progress:
            report = import_file(
                self.archive, self.workers, path, name=name, kind=kind, day_first=day_first, progress=progress
            )
            self.searcher.refresh()  # or the next search would wait for it, with no progress to show
        return report

    def retag(self) -> int:
        """Tags again what another model tagged, and says how many articles that was."""
        from pipeline.intake.retag import retag

        with self._retagging, self.activities.track("Retagging articles") as progress:
            return retag(self.archive, self.workers, progress)

    def under_way(self) -> list[Activity]:
        polling = self.collector.activity() if "collector" in self._parts else None
        collecting = [Activity("Collecting articles", polling.done, polling.total)] if polling and polling.feeds else []
        return [*self.activities.current, *collecting]

    def close(self) -> None:
        self.activities.stop(STOP_SECONDS)
        for name in ("collector", "workers", "searcher"):
            if name in self._parts:
                self._parts[name].close()
        self.archive.close()

    def _part(self, name: str, make: Callable[[], Part]) -> Part:
        with self._making:
            if name not in self._parts:
                self._parts[name] = make()
            return self._parts[name]
