"""One poll of one feed or site, from its request to the record of how it went."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal
from urllib.parse import urlsplit

from model.errors import NewsmeshError
from pipeline.archive import feeds
from pipeline.archive.bodies import stored_articles
from pipeline.archive.coverage import record_coverage
from pipeline.archive.database import Archive
from pipeline.clock import utc_now
from pipeline.collect import crawler, schedule
from pipeline.collect.addresses import shown
from pipeline.collect.batches import Batcher
from pipeline.collect.delivery import Delivery, Tally
from pipeline.collect.errors import DownloadError, NoFeedError, PausedError
from pipeline.collect.filing import Arrival
from pipeline.collect.records import Feed, FeedState, Listing, MissingBody, NoFeed, PollOutcome, Response
from pipeline.collect.repeats import digest
from pipeline.intake.coverage import Span, merge_spans
from pipeline.intake.records import Incoming
from pipeline.intake.store import sift

log = logging.getLogger(__name__)

WHO_SERVICE = "/api/news/diseaseoutbreaknews"
WHO_LATEST = "?$orderby=PublicationDateAndTime%20desc&$top=100"
SITE_GAP = timedelta(days=2)  # between two crawls, beyond which pages may have come and gone unseen


@dataclass(frozen=True, slots=True)
class _Polled:
    feed: Feed
    state: FeedState
    covered: Sequence[Span] = ()
    unchanged: bool = False


class Poller:
    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        # Next polls that could not be saved. Without them, a full disk would have us ask every few seconds.
        self.unsaved: dict[int, datetime | None] = {}
        self._shortest = timedelta(minutes=delivery.settings.poll_minutes)
        self._records: Batcher[_Polled, None] = Batcher(lambda polls: delivery.call(_record, polls), 500, linger=0.05)

    async def poll(self, feed: Feed, state: FeedState, missing: Sequence[MissingBody], tally: Tally) -> PollOutcome:
        """Never raises. Validators and coverage are saved only once every article is."""
        self.unsaved.pop(feed.id, None)
        if state.gone:
            return PollOutcome(feed.id, feed.name, shown(feed.url), "failed", problem=state.problem)
        try:
            started = utc_now()
            polled = await (self._site if feed.origin == "site" else self._feed)(feed, state, started, tally)
            feed, recovered = polled.feed, state.problem is not None
            after = schedule.after_success(polled.state, tally.new, started, self._shortest, feed.origin == "site")
            await self._records.run(replace(polled, state=after))
            state = after
            await self._retry_bodies(feed, missing, tally)
        except Exception as error:
            return await self._failed(feed, state, error, tally)
        if tally.new or recovered:
            log.info("%s (%s): %d new articles", feed.name, shown(feed.url), tally.new)
        status: Literal["ok", "unchanged"] = "unchanged" if polled.unchanged else "ok"
        return PollOutcome(feed.id, feed.name, shown(feed.url), status, tally.new, state.skipped)

    async def _failed(self, feed: Feed, state: FeedState, error: Exception, tally: Tally) -> PollOutcome:
        if not isinstance(error, NewsmeshError):
            log.error("Polling %s (%s) failed", feed.name, shown(feed.url), exc_info=error)
            error = NewsmeshError("Its articles could not be stored. The log says why.")
        elif str(error) != state.problem:
            log.warning("%s (%s): %s", feed.name, shown(feed.url), error)
        after = schedule.after_failure(state, error, utc_now(), self._shortest)
        try:
            await self._records.run(_Polled(feed, after))
        except Exception as unsaved:
            self.unsaved[feed.id] = after.next_poll
            log.error("Could not record the poll of %s: %s", feed.name, unsaved)
        status: Literal["waiting", "failed"] = "waiting" if isinstance(error, PausedError) else "failed"
        return PollOutcome(feed.id, feed.name, shown(feed.url), status, tally.new, problem=after.problem)

    async def _feed(self, feed: Feed, state: FeedState, now: datetime, tally: Tally) -> _Polled:
        response, body_digest, listing = await self._download(state.address or feed.url, feed, state)
        if isinstance(listing, NoFeed):
            state = replace(state, etag=None, modified=None, body_digest=None)
            response, body_digest, listing = await self._discover(feed, state, listing)
            state = replace(state, address=response.url, discovered=True)
        state = replace(schedule.after_answer(state, response, now), body_digest=body_digest)
        if listing is None or listing.digest == state.items_digest:
            return _Polled(feed, state, schedule.days_covered([], state.last_success, now), unchanged=True)

        if not feed.named:
            feed = await self._delivery.call(feeds.name_feed, feed, listing.title)
        entries = [entry if entry.source else replace(entry, source=feed.name) for entry in listing.entries]
        wanted = await self._delivery.call(sift, feed.id, entries)
        unseen = sum(entry.known is None for entry in wanted)
        since = state.last_success if schedule.joins_up(len(entries), unseen) else None
        # After a break, an undated item may be from any of the days that we missed.
        is_break = state.last_success is None or (since is None and now - state.last_success > timedelta(days=1))
        wanted.sort(key=lambda entry: entry.claimed or now, reverse=True)
        tally.total += len(wanted)
        await self._delivery.deliver(
            [
                Arrival(feed, entry, backlog=state.last_success is None or (is_break and entry.claimed is None))
                for entry in wanted
            ],
            tally,
        )
        state = replace(state, items_digest=listing.digest, skipped=listing.skipped)
        return _Polled(feed, state, schedule.days_covered(entries, since, now))

    async def _download(
        self, url: str, feed: Feed, state: FeedState
    ) -> tuple[Response, str | None, Listing | NoFeed | None]:
        """The answer without its body, the body's digest, and what it holds: None if nothing has changed."""
        parts = urlsplit(url)
        if parts.path.rstrip("/").lower().endswith(WHO_SERVICE) and not parts.query:
            url += WHO_LATEST  # unasked, the service begins with its oldest reports
        async with self._delivery.client.feed(url, feed.url, *schedule.validators(state)) as response:
            if response.status == 304 and not state.body_digest:
                raise NoFeedError("The site answers “not modified”, but has never sent the feed.")
            body_digest = state.body_digest if response.status == 304 else digest(response.body)
            unchanged = body_digest == state.body_digest
            listing = None if unchanged else await self._delivery.reader.feed(response, feed.zone)
        return replace(response, body=b""), body_digest, listing

    async def _discover(self, feed: Feed, state: FeedState, page: NoFeed) -> tuple[Response, str | None, Listing]:
        # A feed that has worked and now shows a page is having an outage, and that page's feed is another one.
        if state.address or (state.last_success and not state.discovered) or not page.candidates:
            raise NoFeedError("The address gives something that is not a feed, such as an error page.")
        for candidate in page.candidates:
            try:
                response, body_digest, listing = await self._download(candidate, feed, state)
            except PausedError:
                raise
            except (DownloadError, NoFeedError):
                continue
            if isinstance(listing, Listing):
                log.info("Found the feed of %s at %s", shown(feed.url), shown(response.url))
                return response, body_digest, listing
        raise NoFeedError("This is a web page, not a feed, and we found none on it. You can follow it as a site.")

    async def _site(self, feed: Feed, state: FeedState, now: datetime, tally: Tally) -> _Polled:
        known = await self._delivery.call(feeds.article_addresses, feed.id)
        pages = await crawler.walk(self._delivery, feed.url, crawler.DEPTH, crawler.LIMIT, tally, known)
        entries = crawler.as_entries(pages, feed.name)
        await crawler.store_pages(self._delivery, feed, entries, state.last_success is None, tally)
        since = state.last_success if state.last_success and now - state.last_success < SITE_GAP else None
        return _Polled(feed, state, schedule.days_covered(entries, since, now), unchanged=not tally.new)

    async def _retry_bodies(self, feed: Feed, missing: Sequence[MissingBody], tally: Tally) -> None:
        if not missing:
            return
        stored = await self._delivery.call(stored_articles, [body.article for body in missing])
        arrivals = [
            Arrival(feed, Incoming(old.title, old.text, body.url, whole=old.whole), retry=body)
            for body in missing
            if (old := stored.get(body.article))
        ]
        tally.total += len(arrivals)
        await self._delivery.deliver(arrivals, tally)


def _record(archive: Archive, polls: Sequence[_Polled]) -> list[None]:
    with archive.write():
        followed = {feed.id for feed, _ in feeds.read_feeds(archive, [poll.feed.id for poll in polls]) if feed.followed}
        kept = [poll for poll in polls if poll.feed.id in followed]
        feeds.save_states(archive, {poll.feed.id: poll.state for poll in kept})
        latest = feeds.latest_spans(archive)
        extended = {}
        for poll in filter(lambda poll: poll.covered, kept):
            last = latest.get(poll.feed.id)
            merged = merge_spans([*poll.covered, last]) if last else []
            if not (last and len(merged) == 1 and merged[0][0] == last[0]):
                record_coverage(archive, poll.feed.id, poll.covered)
            elif merged != [last]:
                extended[poll.feed.id] = merged[0]
        feeds.extend_latest_spans(archive, extended)
    return [None] * len(polls)
