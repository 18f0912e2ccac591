"""Earlier searches, which a query calls by number: #1 AND #2."""

import re
from collections.abc import Sequence

from pipeline.query.errors import MAX_CHARACTERS, QueryError
from pipeline.query.syntax import tokens_of

_NUMBERED_LINE = re.compile(r"\s*#?(\d{1,4})[.):]?\s+(\S.*)")


def expand_history(query: str, history: Sequence[str]) -> str:
    """The query with each number replaced by that search in parentheses. `history[0]` is #1.

    A pasted strategy of lines numbered from 1 is its own history, and its last line is the query.
    """
    _check_length(query, len(query))
    searches = numbered_lines(query) or [*history, query]
    # Only what the query uses is expanded, earliest first, so an unrelated mistake in the history does no harm.
    needed = {len(searches)}
    for number in range(len(searches), 0, -1):
        if number in needed:
            needed.update(_references(searches[number - 1], number - 1).values())
    expanded: dict[int, str] = {}
    for number in sorted(needed):
        text = searches[number - 1]
        for (start, end), earlier in reversed(_references(text, number - 1).items()):
            text = f"{text[:start]}({expanded[earlier].strip() or 'all[sb]'}){text[end:]}"
            _check_length(query, len(text))
        expanded[number] = text
    return expanded[len(searches)]


def numbered_lines(query: str) -> list[str]:
    """The lines without their numbers, if there are several and they are numbered from 1."""
    lines = [_NUMBERED_LINE.fullmatch(line) for line in query.splitlines() if line.strip()]
    numbered = len(lines) > 1 and all(line and int(line[1]) == number for number, line in enumerate(lines, 1))
    return [line[2] for line in lines if line] if numbered else []


def _references(query: str, known: int) -> dict[tuple[int, int], int]:
    """The number that stands at each (start, end)."""
    references = {}
    for token in tokens_of(query):
        if token.kind == "history":
            if len(token.text) > 9 or not 1 <= int(token.text[1:]) <= known:
                so_far = f"The last one is #{known}." if known else "There are no earlier searches here."
                raise QueryError(f"There is no search {token.text}. {so_far}", query, token.start, len(token.text))
            references[token.start, token.end] = int(token.text[1:])
    return references


def _check_length(query: str, length: int) -> None:
    if length > MAX_CHARACTERS:
        message = f"A query can have {MAX_CHARACTERS:,} characters at most, with the earlier searches that it uses."
        raise QueryError(message, query[:MAX_CHARACTERS])
