"""The one way into the archive: `sift` what a feed or file lists, tag what is left, and `store` it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

from pipeline.archive import articles as rows
from pipeline.archive import sightings
from pipeline.archive.database import Archive, Cursor
from pipeline.archive.sightings import ARTICLES_PER_KEY, Lister
from pipeline.intake.dates import date_article
from pipeline.intake.identity import as_listed, host_of, keys_of, same_article, without_trackers
from pipeline.intake.records import Article, Incoming, Keys, Outcome, Tagged
from pipeline.intake.stories import WINDOW, Wording, bands_of, same_story

COPIES_COMPARED = 8


def sift(archive: Archive, feed: int, entries: Sequence[Incoming]) -> list[Incoming]:
    """Of one whole response, the entries that need work: unseen ones, and known ones that have changed.

    A known one comes back with its stored body, so that its page need not be fetched again.
    """
    with archive.read() as cursor:
        lister = sightings.read_lister(cursor, feed)
        listed = {entry.listed: entry for entry in as_listed(entries, feed, lister.is_file) if entry.listed}
        seen = sightings.entries_seen(cursor, feed, {keys.entry for keys in listed})
        listed = {keys: entry for keys, entry in listed.items() if keys.entry not in seen}
        known = _Known(cursor, lister, listed)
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
        known = _Known(cursor, lister, set().union(*keys), [article.known for article in articles if article.known])
        ids = iter(rows.new_ids(cursor, len(articles)))
        added: dict[int, Article] = {}
        changed: dict[int, Article] = {}
        tags: dict[int, Tagged] = {}
        outcomes, sighted = [], {}
        for incoming, its_keys, its_tags in zip(articles, keys, tagged, strict=True):
            old = known.find(incoming, its_keys)
            article = _updated(old, incoming, lister) if old else _new(next(ids), incoming, lister, now, backlog)
            if article != old:
                is_added = old is None or article.id in added
                (added if is_added else changed)[article.id] = article
                if is_added or (article.title, article.text) == (incoming.title, incoming.text):
                    tags[article.id] = its_tags
            known.add(article, its_keys)
            sighted |= dict.fromkeys((article.id, way) for way in its_keys)
            outcomes.append(Outcome(article.id, old is None, article.whole))

        rows.insert_articles(cursor, _in_stories(cursor, list(added.values())), tags)
        for article in changed.values():
            _rewrite(cursor, article, tags.get(article.id))
        sightings.record_sightings(cursor, feed, sighted)
        sightings.claim_for_general(cursor, feed, {outcome.id for outcome in outcomes} - added.keys())
    return outcomes


def replace_text(archive: Archive, article: int, title: str, text: str, tagged: Tagged, whole: bool = True) -> None:
    """Gives a stored article another text and its tags. If it has been deleted meanwhile, nothing happens."""
    with archive.write() as cursor:
        for old in rows.read_articles(cursor, [article]).values():
            _rewrite(cursor, replace(old, title=title, text=text, whole=whole), tagged)


class _Known:
    """The articles that share a key with a batch, and those of the batch itself as they are added."""

    def __init__(self, cursor: Cursor, lister: Lister, keys: Iterable[Keys], also: Iterable[int] = ()) -> None:
        self._lister = lister
        self._by_key = defaultdict(
            list, {(field, key): ids for field, key, ids in sightings.articles_by_key(cursor, keys)}
        )
        self._articles = rows.read_articles(cursor, set(also).union(*self._by_key.values()))

    def find(self, incoming: Incoming, keys: Iterable[Keys]) -> Article | None:
        if incoming.known in self._articles:
            return self._articles[incoming.known]
        shared = defaultdict(set)
        for field, key in _pairs(keys):
            for article in self._by_key.get((field, key), [])[-ARTICLES_PER_KEY:]:
                shared[article].add(field)
        for article, fields in sorted(shared.items(), key=lambda item: ("entry" in item[1], len(item[1]), item[0]))[
            ::-1
        ]:
            old = self._articles.get(article)
            if old and same_article(incoming, old, fields, self._lister.is_file):
                return old
        return None

    def add(self, article: Article, keys: Iterable[Keys]) -> None:
        self._articles[article.id] = article
        for pair in _pairs(keys):
            self._by_key[pair].append(article.id)


def _pairs(keys: Iterable[Keys]) -> set[tuple[str, int]]:
    return {(field, key) for way in keys for field, key in zip(Keys._fields, way, strict=True) if key is not None}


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


def _rewrite(cursor: Cursor, article: Article, tagged: Tagged | None) -> None:
    # A body may show that the article is a reprint. One that is already among copies stays with them.
    [regrouped] = _in_stories(cursor, [article])
    moves = regrouped.story != article.story and not sightings.has_copies(cursor, article.id, article.story)
    rows.rewrite_article(cursor, regrouped if moves else article)
    if tagged:
        rows.replace_tags(cursor, {article.id: tagged})


def _in_stories(cursor: Cursor, articles: Sequence[Article]) -> list[Article]:
    """The articles, each with the story of its closest copy if it has one. Records their bands for later ones."""
    bands = {article.id: (article.published.date(), bands_of(article.title, article.text)) for article in articles}
    by_band: defaultdict[int, list[int]] = defaultdict(list)
    asked = {(day, band) for day, values in bands.values() for band in values}
    for band, ids in sightings.articles_by_band(cursor, asked, WINDOW):
        by_band[band] += ids
    others = rows.read_articles(cursor, set().union(*by_band.values()))
    wording = lru_cache(256)(
        lambda number: Wording.of(others[number].title, others[number].text, others[number].source)
    )

    for article in articles:
        others[article.id] = article
        day, values = bands[article.id]
        shared = Counter(other for band in values for other in set(by_band.get(band, [])[-4 * ARTICLES_PER_KEY :]))
        close = [
            other
            for other, _ in shared.most_common()
            if other != article.id and other in others and abs(others[other].published.date() - day) <= WINDOW
        ]
        for other in close[:COPIES_COMPARED]:
            if same_story(wording(article.id), wording(other)):
                others[article.id] = replace(article, story=others[other].story)
                break
        for band in values:
            by_band[band].append(article.id)
    sightings.record_bands(cursor, bands)
    return [others[article.id] for article in articles]
