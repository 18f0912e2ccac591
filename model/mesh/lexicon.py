"""Everyday words for headings ("bird flu", "jab"), from the bundled lexicon.txt and the user's own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from model.errors import NewsmeshError
from model.mesh.vocabulary import Vocabulary, load_vocabulary, term_key

FILE_NAME = "lexicon.txt"
BUNDLED_LEXICON = Path(__file__).with_name(FILE_NAME)
NO_HEADING = "nothing"

_LINE = re.compile(r"([^=~]+)([=~])([^=~]+)")
_TABBED_LINE = re.compile(r"([^\t]+)(\t)\s*([^\t]+)")  # two columns pasted from a spreadsheet


@dataclass(frozen=True, slots=True)
class Entry:
    phrase: str  # as written, because an acronym counts only in capitals
    uis: tuple[str, ...]  # none for a phrase that only looks medical, such as "went viral"
    hint: bool = False  # the phrase suggests the headings to the tagger, but is no name for them
    own: bool = False  # from the user's file


@dataclass(frozen=True)
class Lexicon:
    entries: tuple[Entry, ...]

    @cached_property
    def terms(self) -> dict[str, tuple[str, ...]]:
        """The heading ids for the `term_key` of every phrase that names them."""
        terms: dict[str, tuple[str, ...]] = {}
        for entry in self.entries:
            if entry.uis and not entry.hint:
                key = term_key(entry.phrase)
                terms[key] = tuple(dict.fromkeys(terms.get(key, ()) + entry.uis))
        return terms

    def find(self, phrase: str) -> tuple[str, ...]:
        """The headings that the phrase names, in any letter case, singular or plural."""
        key = term_key(phrase)
        return next((self.terms[form] for form in (key, key.removesuffix("s"), key + "s") if form in self.terms), ())


def lexicon_files(home: Path | None) -> list[Path]:
    """The bundled file, then the user's if there is one."""
    return [BUNDLED_LEXICON, *([home / FILE_NAME] if home and (home / FILE_NAME).is_file() else [])]


def load_lexicon(home: Path | None = None) -> Lexicon:
    """The bundled lexicon, with the user's lines in place of any for the same phrase."""
    own = next(iter(lexicon_files(home)[1:]), None)
    return _load(load_vocabulary(home), own, own.read_bytes() if own else b"")


@lru_cache(maxsize=2)
def _load(vocabulary: Vocabulary, own_path: Path | None, own_content: bytes) -> Lexicon:
    bundled = _parse(BUNDLED_LEXICON.read_text(encoding="utf-8"), BUNDLED_LEXICON, vocabulary)
    if own_path is None:
        return Lexicon(tuple(bundled))
    from charset_normalizer import from_bytes

    own = tuple(_parse(str(from_bytes(own_content).best()).lstrip("\ufeff"), own_path, vocabulary))
    replaced = {term_key(entry.phrase) for entry in own}
    return Lexicon(own + tuple(entry for entry in bundled if term_key(entry.phrase) not in replaced))


def _parse(content: str, path: Path, vocabulary: Vocabulary) -> Iterator[Entry]:
    own = path != BUNDLED_LEXICON
    for number, line in enumerate(map(str.strip, content.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        parts = _LINE.fullmatch(line) or _TABBED_LINE.fullmatch(line)
        if not parts:
            raise NewsmeshError(f"{path}, line {number}: write it like this: bird flu, avian flu = Influenza in Birds")
        phrases, sign, names = parts.groups()
        uis = []
        for name in filter(None, map(str.strip, names.split(";"))):
            # A newer MeSH may have renamed a heading that the line calls by its bundled name.
            if heading := vocabulary.find(name) or load_vocabulary().find(name):
                uis.append(heading.ui)
            elif name.casefold() != NO_HEADING:
                raise NewsmeshError(f'{path}, line {number}: MeSH has no heading "{name}". Correct or remove the line.')
        current = tuple(ui for ui in uis if ui in vocabulary)
        if uis and not current:
            continue
        for phrase in filter(None, map(str.strip, re.split("[,;]", phrases))):
            yield Entry(phrase, current, hint=sign == "~", own=own)
