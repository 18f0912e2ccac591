"""The records that pass between the steps of collecting."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pipeline.intake.records import Incoming


@dataclass(frozen=True, slots=True)
class Response:
    url: str  # after redirects
    body: bytes
    charset: str | None = None
    status: int = 200
    etag: str | None = None
    modified: str | None = None
    moved: bool = False
    permanent: bool = False  # it moved, and every redirect was a permanent one


@dataclass(frozen=True, slots=True)
class Listing:
    """What a feed holds."""

    title: str
    entries: list[Incoming]
    skipped: int  # items with neither a link nor an id
    digest: str  # of the entries, which often stay the same while a time stamp in the feed changes


@dataclass(frozen=True, slots=True)
class NoFeed:
    candidates: list[str]  # where the page suggests that its site's feed is


@dataclass(frozen=True, slots=True)
class PageJob:
    response: Response
    asked: str  # the address before redirects
    title: str = ""  # the feed's headline for it
    crawling: bool = False  # whether its date and links are wanted


@dataclass(frozen=True, slots=True)
class Page:
    """With a problem, the text is empty or only the opening that a paywall lets through."""

    text: str = ""
    problem: str | None = None
    lasting: bool = False  # asking again would not help
    not_before: datetime | None = None  # it was not asked for, because its host is paused
    url: str | None = None  # after redirects
    title: str = ""
    published: datetime | None = None
    links: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Feed:
    """A feed, a site or an imported file, as the user set it up."""

    id: int
    origin: str
    url: str
    name: str
    kind: str
    followed: bool
    named: bool  # false while the name is only its host's
    zone: str | None = None


@dataclass(frozen=True, slots=True)
class FeedState:
    """What polling has learnt about a feed."""

    address: str | None = None  # where it was discovered or has moved to
    discovered: bool = False
    moving_to: str | None = None
    moves: int = 0  # polls in a row that were redirected there for good
    etag: str | None = None
    modified: str | None = None
    unchecked: int = 0  # "not modified" answers in a row
    body_digest: str | None = None
    items_digest: str | None = None
    patience: float = 1.0  # the time between polls, in multiples of the shortest
    failures: int = 0
    gone: bool = False
    problem: str | None = None
    skipped: int = 0
    last_success: datetime | None = None
    last_article: datetime | None = None
    next_poll: datetime | None = None
    paused_until: datetime | None = None  # its host asked to be left alone


@dataclass(frozen=True, slots=True)
class MissingBody:
    """A stored article that has only its feed's text."""

    article: int
    feed: int
    url: str
    problem: str
    attempts: int
    due: datetime | None  # None once we have given up


@dataclass(frozen=True, slots=True)
class RecentBody:
    digest: str
    article: int
    title: str
    summary: str | None  # the text to go back to; None if the body fits the title


@dataclass(frozen=True, slots=True)
class PollOutcome:
    feed: int
    name: str
    url: str
    status: Literal["ok", "unchanged", "failed", "waiting"]  # "waiting": its host asked us to come back later
    new: int = 0
    skipped: int = 0
    problem: str | None = None
