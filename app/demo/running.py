"""Runs the server on the fictional outlet."""

import os
from urllib.request import getproxies

from app.cli.output import progress_bar
from app.demo.outlet import MARKER, NAME, Outlet
from app.server.ownership import Ownership
from app.server.serving import serve
from model.errors import NewsmeshError
from pipeline.archive.database import FILE_NAME
from pipeline.clock import utc_now
from pipeline.collect.lists import NewFeed
from pipeline.collect.subscriptions import add_feeds
from pipeline.monitor import Monitor
from pipeline.settings import Settings
from pipeline.watches.editing import save_watch

WATCHES = {"Vaccination": '"vaccination"[topic]', "Mental health": '"mental health"[topic]'}


def run_demo(settings: Settings, ownership: Ownership) -> None:
    """The outlet's dates end today, so the last demo's archive is thrown away."""
    marker = settings.home / MARKER
    old_archive = list(settings.home.glob(f"{FILE_NAME}*"))
    if old_archive and not marker.exists():
        raise NewsmeshError(f"The demo wants {settings.home}, which holds a real archive. Set NEWSMESH_HOME elsewhere.")
    marker.touch()
    for file in old_archive:
        file.unlink()
    outlet = Outlet(utc_now())
    os.environ["no_proxy"] = ",".join(filter(None, [getproxies().get("no"), "127.0.0.1"]))  # a proxy cannot reach it

    def collect(monitor: Monitor) -> None:
        add_feeds(monitor.archive, [NewFeed(outlet.feed_url, NAME, "general")])
        with progress_bar("Collecting fictional news") as progress:
            monitor.collector.poll_all(progress)
        for name, query in WATCHES.items():
            save_watch(monitor.searcher, name, query, utc_now())

    serve(settings.model_copy(update={"backups_kept": 0}), ownership, collect)
