"""Decides what each watch has to tell, and queues it."""

import logging
import uuid
from dataclasses import replace
from datetime import datetime, timedelta
from urllib.parse import urlencode

from pyroaring import BitMap

from model.errors import NewsmeshError
from pipeline.archive import watches as stored
from pipeline.query.terms import Term
from pipeline.search.bitmaps import to_bitmap, to_ids
from pipeline.search.results import latest_rows, rows
from pipeline.search.searcher import Searcher
from pipeline.signals.rising import is_rising
from pipeline.watches.news import newest_of_each_story
from pipeline.watches.records import Delivery, Notify, Watch

log = logging.getLogger(__name__)

DIGEST_HOUR = 6  # UTC, so that it is there when the working day begins in Europe and the Americas
STORIES_LISTED = 30
# A story can start to match after it was stored, when its body arrives or staff correct it.
LATE_MATCHES = timedelta(days=3)


def is_due(notify: Notify, told: datetime, now: datetime) -> bool:
    """Digests go out each morning or each Monday morning; one that was missed goes out late."""
    if notify not in ("daily", "weekly"):
        return notify != "never"
    day = now - timedelta(hours=DIGEST_HOUR)
    day -= timedelta(days=day.weekday() if notify == "weekly" else 0)
    return told < day.replace(hour=DIGEST_HOUR, minute=0, second=0, microsecond=0)


def queue_notices(searcher: Searcher, now: datetime, site: str) -> None:
    """`site` is the dashboard's address, for links."""
    for watch in stored.list_watches(searcher.archive):
        if is_due(watch.notify, watch.told, now):
            try:
                _queue(searcher, watch, now, site)
            except NewsmeshError as error:
                log.warning("The watch %r could not be checked: %s", watch.name, error)


def _queue(searcher: Searcher, watch: Watch, now: datetime, site: str) -> None:
    term = searcher.read(watch.query, now).term
    stories = _untold(searcher, watch, term)
    after = replace(watch, told=now)
    if watch.notify == "rise":
        # Only live stories wake a rise, so that backlog and imports send nothing.
        rise = is_rising(searcher, term, now) if stories else None
        if not rise or rise.day == watch.told_rise:
            return
        after = replace(after, told_rise=rise.day)
        subject = f"{watch.name} is rising: {rise.stories} stories, where {rise.expected:.1f} were expected"
        listed = latest_rows(searcher, term, min(rise.stories, STORIES_LISTED))
    elif stories or watch.notify != "story":
        subject = f"{watch.name}: {len(stories):,} new {'story' if len(stories) == 1 else 'stories'}"
        listed = rows(searcher, newest_of_each_story(searcher, term, stories, STORIES_LISTED))
    else:
        return
    paragraphs = [f"{row.title}\n{row.source}, {row.published:%d %b %Y}\n{row.url or ''}".strip() for row in listed]
    body = "\n\n".join([subject, *paragraphs, f"All stories: {site}/search?{urlencode({'q': watch.query})}"])
    with searcher.archive.write():
        if stored.get_watch(searcher.archive, watch.id) != watch:
            return  # it was edited meanwhile, and the next check sees it as it is now
        stored.put_watch(searcher.archive, after)
        stored.add_told_stories(searcher.archive, watch.id, stories)
        for recipient in watch.recipients if stories else ():
            delivery = Delivery(uuid.uuid4().hex, watch.id, recipient, subject, body, now, due=now)
            stored.add_delivery(searcher.archive, delivery)


def _untold(searcher: Searcher, watch: Watch, term: Term) -> BitMap:
    index = searcher.index()
    ids = to_ids(searcher.matching(term, index))
    fresh = ids[~index.backlog[ids] & (index.stored[ids] >= (watch.told - LATE_MATCHES).timestamp())]
    stories = to_bitmap(index.story[fresh][index.story[fresh] > watch.began_after])
    return stories - BitMap(stored.told_stories(searcher.archive, watch.id, stories.min())) if stories else stories
