"""The meaning of one clause, by its tag."""

import re
from collections.abc import Iterable
from datetime import date

from model.mesh.vocabulary import CHECK_TAGS, term_key
from pipeline.query.dates import read_dates
from pipeline.query.errors import MAX_NEAR_WORDS, MAX_PHRASE_WORDS, ClauseError, NotAssignedError
from pipeline.query.languages import language_code
from pipeline.query.mapping import Concept, concept_term, find_concepts
from pipeline.query.names import Names
from pipeline.query.subheadings import is_subheading
from pipeline.query.syntax import Clause, without_quotes
from pipeline.query.tags import Tag
from pipeline.query.terms import (
    DateField,
    DateRange,
    Everything,
    HeadingTerm,
    Label,
    Near,
    Phrase,
    Term,
    TextField,
    combine,
)
from pipeline.query.words import patterns_of
from pipeline.query.writing import heading_clause, tagged

_TEXT_FIELDS: dict[str, TextField] = {"ti": "ti", "tiab": "tiab", "tw": "tw", "all": "all"}
_DATE_FIELDS: dict[str, DateField] = {"dp": "published", "edat": "stored", "reported": "reported"}
_OTHER_ENGINES = [
    (re.compile(r"(?<!\S)-[^\W\d]"), "A minus sign was read as a space. Write NOT to leave a term out."),
    (
        re.compile(r"\b(adj|near/?)\d+\b", re.IGNORECASE),
        'ADJ and NEAR were read as words. For words near each other, write "measles outbreak"[tiab:~3].',
    ),
]
_SUBHEADINGS = "subheadings"
_SHORTEST_STEM = 4
_MAX_WILDCARD_HEADINGS = 500
_MAX_SPELLING_SEARCHES = 10  # each compares the text with every name in MeSH


class ClauseReader:
    """Reads the clauses of one query. A clause that makes no sense raises `ClauseError`."""

    def __init__(self, names: Names, today: date) -> None:
        self.notices: list[str] = []
        self._names = names
        self._vocabulary = names.vocabulary
        self._today = today
        self._spelling_searches = 0

    def read(self, clause: Clause, tag: Tag) -> tuple[Term, list[Concept]]:
        """The clause's term and, if it is untagged words, the concepts that they were cut into."""
        if not term_key(clause.text):
            raise ClauseError("There is no word here to search for.", "")
        if tag.field == "all" and not clause.quoted:
            self._refuse_untagged_subheading(clause.text)
            self.notices += [notice for habit, notice in _OTHER_ENGINES if habit.search(clause.text)]
            if concepts := find_concepts(clause.text, self._names, self._words, self.notices):
                return combine("AND", (concept_term(c, clause.text, self._vocabulary) for c in concepts)), concepts
        return self._tagged(clause, tag), []

    def _tagged(self, clause: Clause, tag: Tag) -> Term:
        if tag.field in _TEXT_FIELDS:
            return self._text(clause, tag)
        if tag.field in _DATE_FIELDS:
            return DateRange(_DATE_FIELDS[tag.field], *read_dates(clause.text, self._today, f"[{tag.field}]"))
        match tag.field:
            case "mh" | "majr":
                return self._heading(clause, tag)
            case "la":
                return Label("language", language_code(clause.text))
            case "ta":
                return Label("source", without_quotes(clause.text))
            case "place":
                return Label("place", without_quotes(clause.text))
            case "sh":
                raise NotAssignedError(_SUBHEADINGS, "")
        if term_key(clause.text) == "all":
            return Everything()
        raise ClauseError(f"News has no subset or filter {clause}.", "")

    def _text(self, clause: Clause, tag: Tag) -> Term:
        words, field = self._words(clause.text), _TEXT_FIELDS[tag.field]
        if not words:
            raise ClauseError("There is no word here to search for.", "")
        if not clause.quoted and {"and", "or", "not"} & set(words[1:-1]):
            self.notices.append(f"{clause} was read as one phrase. Write AND, OR and NOT in capitals to combine terms.")
        if tag.gap is None:
            return Phrase(words, field)
        if len(words) == 1 or "*" in "".join(words):
            reason = "needs two or more words" if len(words) == 1 else "does not work with wildcards"
            self.notices.append(f"Proximity {reason}, so {clause} was read as a plain phrase.")
            return Phrase(words, field)
        if len(words) > MAX_NEAR_WORDS:
            raise ClauseError(f"Proximity takes {MAX_NEAR_WORDS} words at most.", tagged(clause.text, field))
        return Near(words, tag.gap, field)

    def _words(self, text: str) -> tuple[str, ...]:
        """The words of a phrase. A wildcard too near its start becomes a space."""
        words: list[str] = []
        for pattern in patterns_of(text):
            if 0 <= pattern.find("*") < (1 if words else _SHORTEST_STEM):
                self.notices.append(f"A wildcard needs {_SHORTEST_STEM} characters before it, so {pattern} lost its *.")
                words += pattern.replace("*", " ").split()
            else:
                words.append(pattern)
        if len(words) > MAX_PHRASE_WORDS:
            raise ClauseError(f"A phrase can have {MAX_PHRASE_WORDS} words at most.")
        return tuple(words)

    def _heading(self, clause: Clause, tag: Tag) -> Term:
        major, text = tag.field == "majr", clause.text
        if "*" in text.strip(" *") or text.rstrip().endswith("*"):
            text = " ".join(self._words(text)) if "/" not in text else text.replace("*", " ")
            if "*" in text:
                return self._wildcard_headings(text, major)
        uis = self._names.headings(text)
        if not uis and re.fullmatch(r"D\d{6,9}", text.strip()):
            self.notices.append(f"MeSH {self._vocabulary.year} has no heading {text}. Older articles may carry it.")
            uis = (text.strip(),)
        if not uis:
            raise self._unknown_heading(clause, tag)
        if CHECK_TAGS.intersection(uis):
            raise NotAssignedError("the check tags Humans, Male, Female and Animals", "")
        return combine("OR", (HeadingTerm(ui, tag.explode, major) for ui in uis))

    def _wildcard_headings(self, pattern: str, major: bool) -> Term:
        uis = self._names.fitting(pattern)
        if not 0 < len(uis) <= _MAX_WILDCARD_HEADINGS:
            amount = f"More than {_MAX_WILDCARD_HEADINGS} headings fit" if uis else "No heading fits"
            raise ClauseError(f"{amount} {pattern}.", tagged(pattern, "tiab"))
        return combine("OR", (HeadingTerm(ui, False, major) for ui in uis))

    def _unknown_heading(self, clause: Clause, tag: Tag) -> ClauseError:
        name, subheading = clause.text, ""
        while "/" in name and is_subheading(name.rpartition("/")[2]):
            name, _, subheading = name.rpartition("/")

        def clauses(uis: Iterable[str]) -> list[str]:
            return [heading_clause(self._vocabulary, ui, tag.field == "majr", tag.explode) for ui in uis]

        if subheading and (named := [ui for ui in self._names.headings(name) if ui not in CHECK_TAGS]):
            return NotAssignedError(_SUBHEADINGS, *clauses(named))
        self._spelling_searches += 1
        nearest = self._names.nearest(name) if self._spelling_searches <= _MAX_SPELLING_SEARCHES else []
        offers = [*clauses(nearest), tagged(name, "tiab")]
        parts = re.split(r"\s+(and|or|not)\s+", name, flags=re.IGNORECASE)
        if clause.tag and 1 < len(parts) < 40 and all(map(self._names.headings, parts[::2])):
            pieces = (part.upper() if at % 2 else part + clause.tag.text for at, part in enumerate(parts))
            offers.insert(0, f"({' '.join(pieces)})")
        hint = f" The nearest: {'; '.join(map(self._vocabulary.name, nearest))}." if nearest else ""
        return ClauseError(f'MeSH has no heading "{name.strip()}".{hint}', *offers)

    def _refuse_untagged_subheading(self, text: str) -> None:
        """In untagged words, a slash brings in a subheading only between a heading and one: HIV/AIDS has none."""
        for slash in re.finditer(r"/\s*[^\W\d]", text):
            before, after = (
                text[: slash.start()].split()[-8:],
                text[slash.start() :].replace("/", " ").split(maxsplit=4),
            )
            size = next((n for n in range(4, 0, -1) if is_subheading(" ".join(after[:n]))), 0)
            if size and any(self._names.subjects(" ".join(before[at:])) for at in range(len(before))):
                rest = " ".join([text[: slash.start()].strip(), *after[size:]])
                raise NotAssignedError(_SUBHEADINGS, rest)
