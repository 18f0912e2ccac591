"""Finds the names of headings, and the lexicon's phrases, in a text."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

from model.features import STOP_WORDS
from model.mesh.lexicon import Lexicon
from model.mesh.spelling import WORD, Spelling, american, stem
from model.mesh.synonyms import Synonyms
from model.mesh.vocabulary import Heading, term_key

_BREAK = re.compile(r"""[;:!?\n|"“”–—]|\w{3}\. """)
_QUALIFIER = re.compile(r" \(.*\)$| as Topic$")
_NOTHING = -1  # in place of a heading, for a phrase that only looks medical


class Kind(IntEnum):
    NAME = 0  # a name, entry term or lexicon name, give or take a plural
    VARIANT = 1  # the same stems: "vaccinating" for Vaccination
    NESTED = 2  # a name inside a longer one: "cancer" in "breast cancer"
    HINT = 3
    PLACE = 4  # a town or county that lies in the heading


class Source(IntEnum):
    USER = 0
    HEADING = 1
    LEXICON = 2
    ENTRY_TERM = 3
    SYNONYM = 4
    HINT = 5


class Term(NamedTuple):
    spelling: Spelling
    heading: int  # its number in the list of headings
    source: Source
    proper: bool  # it counts only with a capital: Turkey, Polish


class Sense(NamedTuple):
    """One reading of some words."""

    heading: int
    kind: Kind
    source: Source
    acronym: bool
    key: int  # stands for these words read in this way, wherever they occur


class Match(NamedTuple):
    sense: Sense
    position: int  # in words
    length: int
    nested: bool
    capitalised: bool  # within a sentence
    in_proper_name: bool  # next to another capitalised word, as in "Mercy Hospital"
    words: str


def natural_name(heading: Heading) -> str:
    """The name as it would be said: "Rural Hospitals" for "Hospitals, Rural"."""
    return " ".join(reversed(_QUALIFIER.sub("", heading.name).split(", ")))


class Matcher:
    def __init__(self, headings: Sequence[Heading], lexicon: Lexicon, synonyms: Synonyms) -> None:
        self._headings = headings
        self._number_of = {heading.ui: number for number, heading in enumerate(headings)}
        self._synonyms = synonyms
        # Stemming every term would take seconds, so they wait under their first letters until a text needs them.
        self._waiting: dict[str, list[tuple[str, int, Source]]] = defaultdict(list)
        for number, heading in enumerate(headings):
            name = natural_name(heading)
            self._waiting[_opening(name)].append((name, number, Source.HEADING))
            for phrase in heading.entry_terms:
                if ", " not in phrase:
                    self._waiting[_opening(phrase)].append((phrase, number, Source.ENTRY_TERM))
        for entry in lexicon.entries:
            source = Source.HINT if entry.hint else Source.USER if entry.own else Source.LEXICON
            for number in [self._number_of[ui] for ui in entry.uis] or [_NOTHING]:
                self._waiting[_opening(entry.phrase)].append((entry.phrase, number, source))
        self._group = cache(self._group_terms)
        self._starting = lru_cache(maxsize=1 << 17)(self._terms_starting)
        self._senses = lru_cache(maxsize=1 << 16)(self._read)

    def find(self, content: str) -> list[Match]:
        """Every match in order. The longest name wins its words, and names within it are marked as nested."""
        found = list(WORD.finditer(content))
        words = [word[1] for word in found]
        stems = tuple(map(stem, words))
        uncased = content.islower()
        matches = []
        taken = blocked = 0  # the ends of the last name, and of the last phrase that only looks medical
        for start, phrases in enumerate(map(self._starting, words)):
            end = start
            while end < len(words) and stems[start : end + 1] in phrases:
                end += 1
            for end in range(end, max(start, blocked), -1):  # noqa: B020
                if not phrases[stems[start:end]]:
                    continue
                first, last = found[start].start(), found[end - 1].end()
                senses = self._senses(written := content[first:last], uncased)
                if not senses:
                    continue
                if senses[0].heading == _NOTHING:
                    blocked = end
                    break
                capitalised = proper = False
                if not written[0].islower():
                    gap = content[found[start - 1].end() : first] if start else ""
                    capitalised = gap in (" ", ", ")
                    following = content[last : last + 2]
                    proper = (gap == " " and words[start - 1].istitle()) or (
                        following[:1] == " " and following.isupper()
                    )
                nested = end <= taken
                matches += [Match(sense, start, end - start, nested, capitalised, proper, written) for sense in senses]
                if senses[0].kind == Kind.NAME:
                    taken = max(taken, end)
        return matches

    def _group_terms(self, opening: str) -> dict[int, list[tuple[str, int, Source]]]:
        groups = defaultdict(list)
        for term in self._waiting[opening]:
            if first := WORD.search(term[0]):
                groups[stem(first[1])].append(term)
        return groups

    def _terms_starting(self, word: str) -> dict[tuple[int, ...], list[Term]]:
        """The terms that start with the word, by their stems. The beginning of a longer term has an empty list."""
        terms = [
            Term(Spelling.of(phrase), number, source, source == Source.HINT and phrase[0].isupper())
            for opening in {_opening(word), _opening(american(word)), _opening(word.removesuffix("s"))}
            & self._waiting.keys()
            for phrase, number, source in self._group(opening).get(stem(word), ())
        ]
        terms += [
            Term(spelling, self._number_of[ui], Source.SYNONYM, proper=False)
            for spelling, ui in self._synonyms.starting(stem(word))
            if ui in self._number_of
        ]
        phrases: dict[tuple[int, ...], list[Term]] = {}
        for term in terms:
            for length in range(1, len(term.spelling.stems) + 1):
                phrases.setdefault(term.spelling.stems[:length], [])
            phrases[term.spelling.stems].append(term)
        return phrases

    def _read(self, written: str, uncased: bool) -> tuple[Sense, ...]:
        """What these words may mean, the surest first."""
        words, spelling = WORD.findall(written), Spelling.of(written)
        if (
            _BREAK.search(written)
            or (len(words) == 2 and ", " in written)
            or american(written) in STOP_WORDS
            and not spelling.acronym
        ):
            return ()
        readings = sorted(
            (kind, term.source, term.heading, term.spelling.acronym > 0)
            for term in self._starting(words[0])[spelling.stems]
            if (kind := self._kind(term, written, spelling, uncased)) is not None
        )
        own = [reading for reading in readings if reading[1] == Source.USER and reading[0] == Kind.NAME]
        senses: dict[int, Sense] = {}
        for kind, source, heading, acronym in own or readings:
            if heading == _NOTHING:
                return (Sense(_NOTHING, kind, source, acronym, 0),)
            key = zlib.crc32(f"{spelling.form} {self._headings[heading].ui} {kind}".encode())
            senses.setdefault(heading, Sense(heading, kind, source, acronym, key))
        return tuple(senses.values())

    def _kind(self, term: Term, written: str, spelling: Spelling, uncased: bool) -> Kind | None:
        """How the words match a term with the same stems, if they do."""
        if term.spelling.acronym and term.spelling.acronym != spelling.acronym:
            # "AIDS" is not "aids", and "WHO" is not "Who". British papers do write "Aids" and "Sars".
            styled = len(written) == 4 and written.istitle() and term.source != Source.HINT
            if not (styled and Spelling.of(written.upper()).acronym == term.spelling.acronym):
                return None
        same = term.spelling.form == spelling.form
        if term.heading == _NOTHING:
            return Kind.NAME if same else None
        if term.proper or (self._headings[term.heading].is_in("Z") and term.source != Source.HINT):
            if not same or (written.islower() and not uncased):
                return None
        return Kind.HINT if term.source == Source.HINT else Kind.NAME if same else Kind.VARIANT


def _opening(phrase: str) -> str:
    letters = phrase[:3].lower()
    return letters if letters.isalpha() and letters.isascii() else term_key(phrase).partition(" ")[0][:3]
