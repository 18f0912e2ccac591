"""The peer of the search benchmark: the same result from plain SQL joins over the archive's tables."""

import re

import duckdb

from model.mesh.vocabulary import Vocabulary
from pipeline.archive.database import Archive
from pipeline.query.terms import Chain, DateRange, Everything, HeadingTerm, Label, Near, Phrase, Term

_RESULT = (
    """SELECT id, title, source, text FROM articles
       WHERE id IN (SELECT min(id) FROM hits GROUP BY story ORDER BY min(published) DESC LIMIT 20)""",
    """SELECT date_trunc('week', day), count(*)
       FROM (SELECT min(published) AS day FROM articles WHERE story IN (SELECT story FROM hits) GROUP BY story)
       GROUP BY 1""",
    "SELECT heading, count(DISTINCT story) FROM hits JOIN headings ON article = id GROUP BY 1 ORDER BY 2 DESC LIMIT 20",
    "SELECT place, count(DISTINCT story) FROM hits JOIN places ON article = id GROUP BY 1 ORDER BY 2 DESC LIMIT 8",
    "SELECT source, count(DISTINCT story) FROM hits GROUP BY 1 ORDER BY 2 DESC LIMIT 12",
)


def full_result(archive: Archive, term: Term, vocabulary: Vocabulary, seconds: float) -> int | None:
    """Fetches page, histogram and filter counts, and gives the number of stories, or None if it took too long."""
    with archive.read() as cursor:
        cursor.execute(f"SET max_execution_time = {int(seconds * 1000)}")
        try:
            hits = f"SELECT id, story, published, source FROM articles WHERE {_condition(term, vocabulary)}"
            cursor.execute(f"CREATE TEMP TABLE hits AS {hits}")
            for query in _RESULT:
                cursor.execute(query).fetchall()
            return cursor.execute("SELECT count(DISTINCT story) FROM hits").fetchall()[0][0]
        except duckdb.InterruptException:
            return None


def _condition(term: Term, vocabulary: Vocabulary) -> str:
    match term:
        case Everything():
            return "true"
        case HeadingTerm(ui, explode, major):
            uis = ", ".join(f"'{one}'" for one in {ui} | (vocabulary.descendants(ui) if explode else set()))
            return f"id IN (SELECT article FROM headings WHERE heading IN ({uis}){' AND major' if major else ''})"
        case Phrase(words, field):
            return _matches(r"\W+".join(word.replace("*", r"\w*") for word in words), field)
        case Near(words, gap, field):
            between = rf"\W+(\w+\W+){{0,{gap}}}"
            return _matches(f"({between.join(words)}|{between.join(reversed(words))})", field)
        case DateRange(field, first, last):
            return f"{'stored' if field == 'stored' else 'published'}::DATE BETWEEN '{first}' AND '{last}'"
        case Label("place", value):
            return f"id IN (SELECT article FROM places WHERE place = '{value}')"
        case Label(kind, value):
            return f"{kind} = '{value}'"
        case Chain(head, steps):
            condition = _condition(head, vocabulary)
            for operator, step in steps:
                condition = f"({condition} {re.sub('^NOT', 'AND NOT', operator)} {_condition(step, vocabulary)})"
            return condition
    raise AssertionError(term)


def _matches(pattern: str, field: str) -> str:
    # Heading and source names are left out of [tw] and [all], which only spares SQL some work.
    columns = ["title"] if field == "ti" else ["title", "text"]
    return "(" + " OR ".join(rf"regexp_matches({column}, '(?i)\b{pattern}\b')" for column in columns) + ")"
