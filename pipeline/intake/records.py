"""The records that pass between the collectors, the tagger and the archive."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from model.classifiers.base import Tagging, Text


class Keys(NamedTuple):
    """Hashes under which an article may be met again. Only `entry` is proof; the others name candidates."""

    entry: int  # everything about it as it was listed
    url: int | None
    guid: int | None
    headline: int | None  # outlet, title and day
    body: int | None  # outlet and text


@dataclass(frozen=True, slots=True)
class Incoming:
    """An article as a feed, a site or a file offers it. Title and text are plain text."""

    title: str
    text: str = ""
    url: str | None = None
    source: str = ""  # the outlet; if empty, the address's host or else the feed's name is stored
    claimed: datetime | None = None  # the publisher's date, with its zone
    guid: str | None = None
    whole: bool = False  # whether the text is the article's body and not a summary
    # Set by `sift`: its keys before its page was fetched, and the stored article that it is a new version of.
    listed: Keys | None = None
    known: int | None = None

    def as_text(self) -> Text:
        return Text(self.title, self.text)


@dataclass(frozen=True, slots=True)
class Tagged:
    tagging: Tagging
    model: str


# What an article gets when the tagger fails on it: it is found by its words, and the next retag tries again.
UNTAGGED = Tagged(Tagging(health=False, headings=(), language="und"), model="")


class Outcome(NamedTuple):
    id: int
    new: bool
    whole: bool  # whether the archive now holds its body


@dataclass(frozen=True, slots=True)
class Article:
    """A row of the archive's `articles`."""

    id: int
    feed: int
    story: int
    url: str | None
    source: str
    title: str
    text: str
    whole: bool
    published: datetime
    claimed: datetime | None
    dated: bool
    stored: datetime
    backlog: bool
