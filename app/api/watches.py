"""Saved searches. No answer holds a webhook's address."""

from dataclasses import dataclass, field, replace

from fastapi import APIRouter, Request, Response

from app.api.service import TheMonitor
from app.markup import render
from pipeline.archive import watches as stored
from pipeline.clock import utc_now
from pipeline.search.results import latest_rows
from pipeline.watches.editing import save_watch
from pipeline.watches.recipients import label
from pipeline.watches.records import Delivery, Notify, Watch
from pipeline.watches.sending import send_test

router = APIRouter(prefix="/watches")
ATOM_ENTRIES = 50


@dataclass(frozen=True)
class WatchForm:
    name: str
    query: str
    notify: Notify = "never"
    recipients: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SavedWatch(WatchForm):
    id: int = 0


@router.get("")
def list_watches(monitor: TheMonitor) -> list[SavedWatch]:
    return [_shown(watch) for watch in stored.list_watches(monitor.archive)]


@router.post("")
def add_watch(monitor: TheMonitor, form: WatchForm) -> SavedWatch:
    return _shown(save_watch(monitor.searcher, form.name, form.query, utc_now(), form.notify, form.recipients))


@router.put("/{id}")
def change_watch(monitor: TheMonitor, id: int, form: WatchForm) -> SavedWatch:
    return _shown(save_watch(monitor.searcher, form.name, form.query, utc_now(), form.notify, form.recipients, id))


@router.delete("/{id}")
def delete_watch(monitor: TheMonitor, id: int) -> None:
    stored.delete_watch(monitor.archive, id)


@router.post("/{id}/test")
def test_watch(monitor: TheMonitor, id: int) -> list[Delivery]:
    watch, smtp_url = stored.get_watch(monitor.archive, id), monitor.settings.smtp_url.get_secret_value()
    return _labelled(send_test(monitor.archive, watch, smtp_url, utc_now()))


@router.get("/{id}/deliveries")
def deliveries(monitor: TheMonitor, id: int) -> list[Delivery]:
    return _labelled(stored.latest_deliveries(monitor.archive, 100).get(stored.get_watch(monitor.archive, id).id, []))


@router.get("/{id}/atom", response_class=Response)
def atom(monitor: TheMonitor, request: Request, id: int) -> Response:
    """The watch's latest stories, for a feed reader."""
    watch, now = stored.get_watch(monitor.archive, id), utc_now()
    rows = latest_rows(monitor.searcher, monitor.searcher.read(watch.query, now).term, ATOM_ENTRIES)
    feed = render("atom.xml", watch=watch, rows=rows, now=now, site=request.app.state.schedule.site)
    return Response(feed, media_type="application/atom+xml")


def _shown(watch: Watch) -> SavedWatch:
    return SavedWatch(watch.name, watch.query, watch.notify, list(map(label, watch.recipients)), watch.id)


def _labelled(deliveries: list[Delivery]) -> list[Delivery]:
    return [replace(delivery, recipient=label(delivery.recipient)) for delivery in deliveries]
