"""Notices a body that a site shows under unrelated headlines. Whatever it says, it is not their story."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import blake2b

from pipeline.collect.records import RecentBody
from pipeline.intake.wording import contained, keywords, words

COMPARED = 20  # titles that each one is compared with, so that a notice on thousands of pages costs no more


def digest(content: str | bytes) -> str:
    return blake2b(
        content.encode(errors="replace") if isinstance(content, str) else content, digest_size=12
    ).hexdigest()


def is_about(text: str, title: str) -> bool:
    """Whether a text has enough of a headline's words to be its story."""
    subject = keywords(title)
    return bool(subject) and 3 * len(subject & keywords(text)) >= len(subject)


def describe_body(text: str, title: str, summary: str) -> RecentBody:
    """The article's id is filled in once it is stored."""
    fits = is_about(text, title) or (summary and contained(keywords(summary), keywords(text)) > 0.6)
    # Notices differ in their figures: today's date, a price, the id of the request.
    wording = " ".join(word for word in words(text) if word.isalpha())
    return RecentBody(digest(wording), 0, title, None if fits else summary)


def repeated(bodies: Sequence[RecentBody]) -> set[RecentBody]:
    """The bodies that do not fit their title, and that also stand under an unrelated one."""
    titles = defaultdict(list)
    for body in bodies:
        titles[body.digest].append(body.title)
    return {
        body
        for body in bodies
        if body.summary is not None and any(_unrelated(body.title, other) for other in titles[body.digest][:COMPARED])
    }


def _unrelated(title: str, other: str) -> bool:
    return (
        title != other and contained(keywords(title) or set(words(title)), keywords(other) or set(words(other))) < 0.5
    )
