"""Topics: named queries that staff can edit, and use in any query as "mental health"[topic]."""

import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from model.errors import NewsmeshError, NotFoundError
from model.mesh.vocabulary import term_key
from pipeline.query.errors import QueryError
from pipeline.query.history import expand_history
from pipeline.query.reader import Reader, read_query
from pipeline.query.syntax import Parser, clauses_of
from pipeline.query.topic_file import FILE_NAME, read_topics, write_topics
from pipeline.query.writing import topic_clause

_NAME = re.compile(r"[^\W_][\w ,.'’&/()+-]{0,79}")
_editing = threading.Lock()


@dataclass(frozen=True, slots=True)
class Topic:
    name: str
    query: str
    bundled: bool
    edited: bool  # a bundled topic whose query the user has changed


def list_topics(home: Path) -> tuple[Topic, ...]:
    bundled = read_topics(None)
    return tuple(
        Topic(name, query, name in bundled, bundled.get(name, query) != query)
        for name, query in sorted(read_topics(home).items(), key=lambda topic: topic[0].casefold())
    )


def save_topic(home: Path, name: str, query: str, now: datetime) -> Topic:
    """Add a topic, or replace the one of that name."""
    name = " ".join(name.split())
    if not _NAME.fullmatch(name):
        raise NewsmeshError("A topic's name is up to 80 letters, digits and spaces, with simple punctuation.")
    if not query.strip():
        raise QueryError("A topic needs a query.")
    with _editing:
        read_query(query, home, now)
        topics = read_topics(home)
        name = _known_as(name, topics) or name
        topics[name] = expand_history(query, ())
        Reader(home, now, topics).read(topic_clause(name))  # refuses a topic that comes round to itself
        write_topics(home, topics)
    return next(topic for topic in list_topics(home) if topic.name == name)


def delete_topic(home: Path, name: str) -> None:
    with _editing:
        topics = read_topics(home)
        known = _known_as(name, topics)
        if known is None:
            raise NotFoundError(f'There is no topic "{name}".')
        del topics[known]
        if user := next((other for other, query in topics.items() if uses_topic(query, known)), None):
            raise NewsmeshError(f'The topic "{user}" uses "{known}". Change that one first.')
        write_topics(home, topics)


def reset_topics(home: Path) -> None:
    """Bring back the bundled topics as they came. The user's own stay."""
    with _editing:
        if (home / FILE_NAME).exists():
            write_topics(home, read_topics(home) | read_topics(None))


def uses_topic(query: str, name: str) -> bool:
    """Whether the query names the topic, and so would stop working without it."""
    with suppress(QueryError):
        return any(
            clause.tag and (term_key(clause.tag.text), term_key(clause.text)) == ("topic", term_key(name))
            for clause in clauses_of(Parser(query, lambda _: False).parse())
        )
    return False


def _known_as(name: str, topics: dict[str, str]) -> str | None:
    return next((known for known in topics if term_key(known) == term_key(name)), None)
