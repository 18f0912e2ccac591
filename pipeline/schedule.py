"""What the server does by itself."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from apscheduler.schedulers.background import BackgroundScheduler

from model.errors import NewsmeshError
from model.tagger import model_version
from pipeline.activities import StoppedError
from pipeline.archive.backup import daily_backup
from pipeline.clock import utc_now
from pipeline.monitor import Monitor
from pipeline.signals.report import open_signals
from pipeline.watches.notices import queue_notices
from pipeline.watches.sending import send_due

log = logging.getLogger(__name__)
# A job that is still running when it is due again is skipped, as we want; APScheduler would warn of each skip.
logging.getLogger("apscheduler").setLevel(logging.ERROR)

STALLED_AFTER = timedelta(minutes=5)


class Schedule:
    def __init__(self, monitor: Monitor, site: str) -> None:
        """`site` is the dashboard's address, for links in messages."""
        self.monitor = monitor
        self.site = site
        self.failures: dict[str, str] = {}
        self._polled = utc_now()
        self._scheduler = BackgroundScheduler(timezone="UTC", job_defaults={"misfire_grace_time": None})

    def start(self) -> None:
        jobs = [
            ("Polling", self._poll, 3),
            ("Indexing", self._index, 5),
            ("Checking watches", self._check_watches, 20),
            ("Sending messages", self._send, 5),
            ("Retagging", self._retag, 60),
            ("The daily backup", self._back_up, 3600),
        ]
        for name, job, seconds in jobs:
            self._scheduler.add_job(self._run, "interval", [name, job], seconds=seconds, next_run_time=utc_now())
        self._scheduler.start()

    def stop(self) -> None:
        self.monitor.activities.stop(0)
        self._scheduler.shutdown()

    def problems(self, now: datetime) -> list[str]:
        """What an operator should know; nothing when all is well."""
        stalled = now - self._polled > STALLED_AFTER or self.monitor.collector.activity().stalled
        failures = [f"{name} failed: {reason}" for name, reason in dict(self.failures).items()]
        return ["The scheduler has stalled, so no news is being collected. Restart newsmesh."] * stalled + failures

    def _run(self, name: str, job: Callable[[], None]) -> None:
        try:
            job()
            self.failures.pop(name, None)
        except StoppedError:
            pass
        except Exception as error:
            expected = isinstance(error, NewsmeshError)
            reason = str(error) if expected else "the log has the details."
            if self.failures.get(name) != reason:  # once, and not every few seconds for as long as it lasts
                log.error("%s failed: %s", name, error, exc_info=not expected)
            self.failures[name] = reason

    def _poll(self) -> None:
        self.monitor.collector.poll_due()
        self._polled = utc_now()

    def _index(self) -> None:
        """Does now what the next search or visit to Today would otherwise wait for."""
        self.monitor.searcher.refresh()
        if not self.monitor.under_way():
            open_signals(self.monitor.searcher, utc_now())

    def _check_watches(self) -> None:
        queue_notices(self.monitor.searcher, utc_now(), self.site)

    def _send(self) -> None:
        send_due(self.monitor.archive, self.monitor.settings.smtp_url.get_secret_value(), utc_now())

    def _retag(self) -> None:
        """A trend over articles that two models tagged would show the change of model, so none is left behind."""
        settings = self.monitor.settings
        current = model_version(settings.method, settings.home)
        if any(articles for model, articles in self.monitor.searcher.index().models.items() if model != current):
            log.info("Retagged %d articles with %s", self.monitor.retag(), current)

    def _back_up(self) -> None:
        if self.monitor.settings.backups_kept:
            daily_backup(self.monitor.archive, self.monitor.settings.backups_kept, utc_now())
