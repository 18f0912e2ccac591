"""The phrases that name or suggest headings, as hashes, which recognise a phrase and cannot be read.

The bundled table holds MeSH's names and entry terms, and further synonyms ("Zoloft") learnt from the training data.
The lexicon, and the headings of a newer MeSH, are added when it is loaded.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from pathlib import Path

import numpy as np

from model.classifiers.fusion.words import Flag, Words
from model.matrices import load_arrays, save_arrays
from model.mesh.lexicon import Lexicon
from model.mesh.vocabulary import Heading

PART = "names.npz"
NOTHING = -1  # in place of a heading, for a phrase that only looks medical
NAME = np.dtype(
    [
        ("stems", "u8"),
        ("form", "u2"),
        ("acronyms", "u1"),  # a bit for each word that is one
        ("heading", "i4"),
        ("source", "u1"),
        ("capitals", "?"),  # it counts only in capitals: AIDS, WHO
        ("proper", "?"),  # it counts only with a capital: Turkey, Polish
    ]
)

_QUALIFIER = re.compile(r" \(.*\)$| as Topic$")
_SHORT_ACRONYM = re.compile(r"(?:[A-Z][.&]?){1,4}s?")  # a longer one is no ordinary word in lower case


class Source(IntEnum):
    USER = 0
    HEADING = 1
    LEXICON = 2
    ENTRY_TERM = 3
    SYNONYM = 4
    HINT = 5


Phrase = tuple[str, int, Source]  # with the number of its heading


def natural_name(heading: Heading) -> str:
    """The name as it would be said: "Rural Hospitals" for "Hospitals, Rural"."""
    return " ".join(reversed(_QUALIFIER.sub("", heading.name).split(", ")))


def save_names(path: Path, headings: Sequence[Heading], synonyms: Iterable[tuple[str, str]]) -> None:
    """`synonyms` are pairs of a phrase and a heading id."""
    number_of = {heading.ui: number for number, heading in enumerate(headings)}
    phrases = [phrase for number, heading in enumerate(headings) for phrase in _phrases(heading, number)]
    phrases += [(phrase, number_of[ui], Source.SYNONYM) for phrase, ui in synonyms if ", " not in phrase]
    names = np.unique(_hashed(phrases))
    distinct = np.unique(names[["stems", "form", "heading"]], return_index=True)[1]
    columns = {column: names[column][distinct] for column in NAME.names or ()}
    save_arrays(path, columns | {"uis": np.array(list(number_of), "S")})


def load_names(path: Path, headings: Sequence[Heading], lexicon: Lexicon, updated: bool) -> np.ndarray:
    """An array of `NAME`, in order of stems. In an `updated` MeSH, any heading may have a new name."""
    arrays, number_of = load_arrays(path), {heading.ui: number for number, heading in enumerate(headings)}
    uis = arrays["uis"].astype(str).tolist()
    bundled = np.zeros(len(arrays["stems"]), NAME)
    for column in NAME.names or ():
        bundled[column] = arrays[column]
    bundled["heading"] = np.array([number_of.get(ui, NOTHING) for ui in uis])[bundled["heading"]]

    phrases = [phrase for ui in number_of.keys() - uis for phrase in _phrases(headings[number_of[ui]], number_of[ui])]
    if updated:
        phrases += [(natural_name(heading), number, Source.HEADING) for number, heading in enumerate(headings)]
    for entry in lexicon.entries:
        source = Source.HINT if entry.hint else Source.USER if entry.own else Source.LEXICON
        phrases += [(entry.phrase, number, source) for number in [number_of[ui] for ui in entry.uis] or [NOTHING]]
    names = np.concatenate([bundled[bundled["heading"] != NOTHING], _hashed(phrases)])
    return names[np.argsort(names["stems"], kind="stable")]


def _phrases(heading: Heading, number: int) -> Iterator[Phrase]:
    yield natural_name(heading), number, Source.HEADING
    yield from ((term, number, Source.ENTRY_TERM) for term in heading.entry_terms if ", " not in term)


def _hashed(phrases: Sequence[Phrase]) -> np.ndarray:
    names = np.zeros(len(phrases), NAME)
    names["heading"] = [number for _, number, _ in phrases]
    names["source"] = [source for _, _, source in phrases]
    names["capitals"] = [bool(_SHORT_ACRONYM.fullmatch(phrase)) for phrase, _, _ in phrases]
    names["proper"] = [source == Source.HINT and phrase[0].isupper() for phrase, _, source in phrases]
    words = Words.of([phrase.split() for phrase, _, _ in phrases])
    lengths = np.bincount(words.passage, minlength=len(phrases))
    is_acronym = words.have(Flag.CAPITALS) & (words.columns["end"] - words.columns["start"] > 1)
    for runs in words.runs():
        rows = np.flatnonzero(lengths == runs.length)
        firsts = np.searchsorted(words.passage, rows)
        names["stems"][rows] = runs.stems[firsts]
        for word in range(runs.length):
            names["acronyms"][rows] += is_acronym[firsts + word].astype(np.uint8) << word
        names["form"][rows] = words.forms(runs, firsts, names["acronyms"][rows])
    return names[names["stems"] > 0]  # without those that are too long
