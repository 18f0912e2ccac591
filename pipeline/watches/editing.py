"""Making and changing watches."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from model.errors import NewsmeshError
from pipeline.archive import watches as stored
from pipeline.search.searcher import Searcher
from pipeline.watches.recipients import read_recipients
from pipeline.watches.records import Notify, Watch

LONGEST_NAME = 100


def save_watch(
    searcher: Searcher,
    name: str,
    query: str,
    now: datetime,
    notify: Notify = "never",
    recipients: Sequence[str] = (),
    id: int | None = None,
) -> Watch:
    """Adds a watch, or changes the one with this id."""
    archive, name = searcher.archive, " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise NewsmeshError(f"Give the watch a name of at most {LONGEST_NAME} characters.")
    if not query.strip():
        raise NewsmeshError("Give the watch a search.")
    searcher.matching(searcher.read(query, now).term)  # some faults, such as a wide wildcard, show only in a search
    addresses = read_recipients("\n".join(recipients))
    if notify != "never" and not addresses:
        raise NewsmeshError("Say whom to tell: an email address, or the address of a Teams, Slack or other webhook.")
    last_story = _last_story(searcher)
    with archive.write():
        if any(other.name.casefold() == name.casefold() and other.id != id for other in stored.list_watches(archive)):
            raise NewsmeshError(f"There is already a watch named “{name}”.")
        if id is None:
            watch = Watch(stored.new_watch_id(archive), name, query, notify, addresses, last_story, now, None, 0, now)
        else:
            watch = stored.get_watch(archive, id)
            # What the old search or mode never told of is not news now.
            if watch.query != query or watch.notify in ("never", "rise"):
                watch = replace(watch, began_after=last_story, told=now)
            watch = replace(watch, name=name, query=query, notify=notify, recipients=addresses)
        stored.put_watch(archive, watch)
    return watch


def mark_read(searcher: Searcher, id: int, now: datetime, through: int | None = None) -> None:
    """Marks the stories up to `through` as read, so that one which arrived after the page was drawn stays new."""
    through = _last_story(searcher) if through is None else through
    with searcher.archive.write():
        watch = stored.get_watch(searcher.archive, id)
        stored.put_watch(searcher.archive, replace(watch, read_through=through, read=now))


def _last_story(searcher: Searcher) -> int:
    articles = searcher.index().articles
    return articles.max() if articles else 0
