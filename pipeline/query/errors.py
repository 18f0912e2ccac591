"""A query that cannot be run, and the limits past which it is refused."""

from collections.abc import Iterable

from model.errors import NewsmeshError

MAX_CHARACTERS = 50_000
MAX_TERMS = 2_000
MAX_NESTING = 50
MAX_WILDCARD_WORDS = 10_000
MAX_PHRASE_WORDS = 100
MAX_NEAR_WORDS = 10
MAX_NEAR_GAP = 1_000
MAX_NEAR_CANDIDATES = 50_000

TOO_MANY_TERMS = f"A query can have {MAX_TERMS:,} terms at most, with those of its topics."


class QueryError(NewsmeshError):
    """The fault lies at `query[position : position + length]`. Each suggestion is a whole query, ready to run."""

    def __init__(
        self, message: str, query: str = "", position: int = 0, length: int = 0, suggestions: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        self.query = query
        self.position = position
        self.length = length
        self.suggestions = tuple(dict.fromkeys(filter(None, suggestions)))


class ClauseError(Exception):
    """One clause makes no sense. Whoever knows where it stands turns this into a `QueryError`."""

    def __init__(self, message: str, *replacements: str) -> None:
        super().__init__(message)
        self.replacements = replacements  # clauses to offer in its place, best first; "" offers to leave it out


class NotAssignedError(ClauseError):
    """The clause asks for something that news articles are not given, which is all that its message names."""
