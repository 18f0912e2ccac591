"""The one way into the archive: `sift` what a feed or file lists, tag what is left, and `store` it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from pipeline.archive import articles as rows
from pipeline.archive import sightings
from pipeline.archive.database import Archive, Cursor
from pipeline.archive.sightings import Lister
from pipeline.intake.dates import date_article
from pipeline.intake.grouping import in_stories
from pipeline.intake.identity import as_listed, host_of, keys_of, without_trackers
from pipeline.intake.known import Known
from pipeline.intake.records import Article, Incoming, Keys, Outcome, Tagged


def sift(archive: Archive, feed: int, entries: Sequence[Incoming]) -> list[Incoming]:
    """Of one whole response, the entries that need work: unseen ones, and known ones that have changed.

    A known one comes back with its stored body, so that its page need not be fetched again.
    """
    with archive.read() as cursor:
        lister = sightings.read_lister(cursor, feed)
        listed = {entry.listed: entry for entry in as_listed(entries, feed, lister.is_file) if entry.listed}
        seen = sightings.entries_seen(cursor, feed, {keys.entry for keys in listed})
        listed = {keys: entry for keys, entry in listed.items() if keys.entry not in seen}
        known = Known(cursor, lister, listed)
    wanted, met_again = [], []
    for keys, entry in listed.items():
        old = known.find(entry, [keys])
        if old is None:
            wanted.append(entry)
        elif (new := _updated(old, entry, lister)) != old:
            wanted.append(replace(entry, title=new.title, text=new.text, whole=new.whole, known=old.id))
        else:
            met_again.append((old.id, keys))
    if met_again:
        with archive.write() as cursor:
            sightings.record_sightings(cursor, feed, met_again)
            sightings.claim_for_general(cursor, feed, {article for article, _ in met_again})
    return wanted


def store(
    archive: Archive,
    feed: int,
    articles: Sequence[Incoming],
    tagged: Sequence[Tagged],
    now: datetime,
    backlog: bool = False,
) -> list[Outcome]:
    """Stores tagged articles in one transaction, each unless it is already there."""
    if not articles:
        return []
    keys = [{keys_of(article, feed), *filter(None, [article.listed])} for article in articles]
    with archive.write() as cursor:
        lister = sightings.read_lister(cursor, feed)
        known = Known(cursor, lister, set().union(*keys), [article.known for article in articles if article.known])
        ids = iter(rows.new_ids(cursor, len(articles)))
        added: dict[int, Article] = {}
        changed: dict[int, Article] = {}
        tags: dict[int, Tagged] = {}
        sighted: set[tuple[int, Keys]] = set()
        outcomes = []
        for incoming, its_keys, its_tags in zip(articles, keys, tagged, strict=True):
            old = known.find(incoming, its_keys)
            article = _updated(old, incoming, lister) if old else _new(next(ids), incoming, lister, now, backlog)
            if article != old:
                is_added = old is None or article.id in added
                (added if is_added else changed)[article.id] = article
                if is_added or (article.title, article.text) == (incoming.title, incoming.text):
                    tags[article.id] = its_tags
            known.add(article, its_keys)
            sighted.update((article.id, way) for way in its_keys)
            outcomes.append(Outcome(article.id, old is None, article.whole))

        rows.insert_articles(cursor, in_stories(cursor, list(added.values())), tags)
        _rewrite(cursor, changed.values(), tags)
        sightings.record_sightings(cursor, feed, sighted)
        sightings.claim_for_general(cursor, feed, {outcome.id for outcome in outcomes} - added.keys())
    return outcomes


def replace_text(archive: Archive, article: int, title: str, text: str, tagged: Tagged, whole: bool = True) -> None:
    """Gives a stored article another text and its tags. If it has been deleted meanwhile, nothing happens."""
    with archive.write() as cursor:
        for old in rows.read_articles(cursor, [article]).values():
            _rewrite(cursor, [replace(old, title=title, text=text, whole=whole)], {article: tagged})


def _new(number: int, incoming: Incoming, lister: Lister, now: datetime, backlog: bool) -> Article:
    dating = date_article(incoming.claimed, now, backlog)
    return Article(
        id=number,
        feed=lister.id,
        story=number,
        url=without_trackers(incoming.url) if incoming.url else None,
        source=incoming.source or host_of(incoming.url) or lister.name,
        title=incoming.title,
        text=incoming.text,
        whole=incoming.whole,
        published=dating.published,
        claimed=incoming.claimed,
        dated=dating.dated,
        stored=now,
        backlog=dating.backlog,
    )


def _updated(old: Article, incoming: Incoming, lister: Lister) -> Article:
    """A body replaces a summary. Only the article's own feed corrects its title, or two feeds would take turns."""
    own = old.feed == lister.id and not lister.is_file
    title = incoming.title if own and incoming.title else old.title
    if incoming.whole and (not old.whole or title != old.title):
        return replace(old, title=title, text=incoming.text, whole=True)
    return replace(old, title=title)


def _rewrite(cursor: Cursor, articles: Collection[Article], tags: Mapping[int, Tagged]) -> None:
    # A body may show that an article is a reprint. One that is already among copies stays with them.
    regrouped = {article.id: article for article in in_stories(cursor, list(articles))}
    settled = sightings.stories_with_copies(cursor, {article.story for article in articles})
    rows.rewrite_articles(
        cursor, [article if article.story in settled else regrouped[article.id] for article in articles]
    )
    rows.replace_tags(cursor, {number: tags[number] for number in regrouped if number in tags})
