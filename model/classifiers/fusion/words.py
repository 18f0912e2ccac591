"""Texts as arrays of words, with hashes that ignore letter case, accents, British spelling and endings."""

import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import chain
from typing import Self

import numpy as np
import Stemmer

from model.features import STOP_WORDS
from model.mesh.vocabulary import term_key

WORD = re.compile(r"([^\W_]+)(?:['’]s\b)?")
MAX_PHRASE_WORDS = 7

_BRITISH_EXTRA_LETTERS = re.compile(
    r"(?<=\w)[ao](?=e[a-z]{2})|^o(?=e[sd])|o(?=eal?$)"  # anaemia, oesophagus, diarrhoea
    r"|(?<=[a-z]{2}o)u(?=r(?:s|al|ed|ing)?$)|(?<=gram)me(?=s?$)|(?<=^ag)e(?=ing)"  # tumour, programme, ageing
)
_RESPELLINGS = (
    (re.compile(r"(?<=[a-z]{3}[iy])s(?=(?:e[ds]?|ers?|ing|ations?)$)"), "z"),
    (re.compile(r"(?<=[a-z][bt])re(?=s?$)"), "er"),
    (re.compile(r"sulph"), "sulf"),
)
_MAYBE_BRITISH = re.compile(r"[ao]e|our|mme|gei|[iy]s[eia]|[bt]re|lph")
_ENDING = re.compile(r"(?<=..)(?:ies|ys?|[es]+)$")
_BREAKS = frozenset(';:!?|"“”–—')
_MAX_TOKEN = 200
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

_PACKING = struct.Struct("<IIIHBB")
_COLUMNS = np.dtype(
    [("stem", "<u4"), ("form", "<u4"), ("letters", "<u4"), ("flags", "<u2"), ("start", "u1"), ("end", "u1")]
)


class Flag(IntEnum):
    LOWER = 1
    CAPITALS = 2
    SHORT_TITLE = 4  # as British papers write "Aids" and "Sars"
    STOP_WORD = 8
    BREAK_AFTER = 16  # no name goes on past it
    COMMA_AFTER = 32


@lru_cache(maxsize=1 << 17)
def _spelling(word: str) -> tuple[int, int, int, int]:
    """Hashes of the word's stem, of its form in the singular and of its very letters, and its flags."""
    if len(word) > 2 and word.endswith("s") and word[:-1].isupper():
        word = word[:-1]  # "GPs"
    letters = plain = word.lower() if word.isascii() else term_key(word).replace(" ", "")
    if _MAYBE_BRITISH.search(plain):  # names are respelt too, so an overeager rule does no harm
        plain = _BRITISH_EXTRA_LETTERS.sub("", plain)
        for pattern, replacement in _RESPELLINGS:
            plain = pattern.sub(replacement, plain)
    stem = Stemmer.Stemmer("english", 0).stemWord(plain)
    flags = (
        Flag.LOWER * (not word[0].isupper())
        + Flag.CAPITALS * word.isupper()
        + Flag.SHORT_TITLE * (len(word) == 4 and word.istitle())
        + Flag.STOP_WORD * (letters in STOP_WORDS)
    )
    return zlib.crc32(stem.encode()), zlib.crc32(_ENDING.sub("", plain).encode()), zlib.crc32(letters.encode()), flags


@lru_cache(maxsize=1 << 17)
def _packed(token: str) -> bytes:
    """The words in what stands between two spaces. Punctuation on its own is a word that matches nothing."""
    found = list(WORD.finditer(token, 0, _MAX_TOKEN))
    if not found:
        return b"" if token in ("&", "-") else _PACKING.pack(0, 0, 0, Flag.LOWER | Flag.BREAK_AFTER, 0, 0)
    packed = b""
    for word, following in zip(found, [*(word.start() for word in found[1:]), len(token)], strict=True):
        *hashes, flags = _spelling(word[1])
        if after := token[word.end() : following]:
            # A full stop after one or two letters is an abbreviation's: "E. coli", "St. Louis".
            ends = not _BREAKS.isdisjoint(after) or ("." in after and len(word[0]) > 2 and following == len(token))
            flags += Flag.BREAK_AFTER * ends + Flag.COMMA_AFTER * ("," in after)
        packed += _PACKING.pack(*hashes, flags, *word.span())
    return packed


@dataclass(frozen=True)
class Runs:
    """For each word, the run of `length` words that starts with it."""

    length: int
    stems: np.ndarray
    forms: np.ndarray
    capitals: np.ndarray  # whether it is all in capitals
    unbroken: np.ndarray


@dataclass(frozen=True)
class Words:
    tokens: list[str]
    columns: np.ndarray  # of `_COLUMNS`, a row for each word
    token: np.ndarray  # of each word
    passage: np.ndarray  # of each word
    position: np.ndarray  # of each word's token in its passage

    @classmethod
    def of(cls, passages: Sequence[Sequence[str]]) -> Self:
        """Each passage is a list of tokens, as `str.split` gives them."""
        tokens = list(chain.from_iterable(passages))
        packed = list(map(_packed, tokens))
        token = np.repeat(np.arange(len(tokens)), np.fromiter(map(len, packed), int, len(packed)) // _PACKING.size)
        sizes = np.fromiter(map(len, passages), int, len(passages))
        passage = np.repeat(np.arange(len(passages)), sizes)[token]
        columns = np.frombuffer(b"".join(packed), _COLUMNS)
        return cls(tokens, columns, token, passage, token - (np.cumsum(sizes) - sizes)[passage])

    def have(self, flag: int) -> np.ndarray:
        return self.columns["flags"] & int(flag) > 0

    def runs(self) -> Iterator[Runs]:
        """The runs of one word, then of two, and so on. There are fewer each time, by those that pass the end."""
        stems, forms = (self.columns[name].astype(np.uint64) + np.uint64(1) for name in ("stem", "form"))
        capitals = self.have(Flag.CAPITALS)
        goes_on = ~self.have(Flag.BREAK_AFTER)[:-1] & (np.diff(self.passage) == 0)
        runs = Runs(1, stems, forms, capitals, np.ones(len(capitals), bool))
        for length in range(1, MAX_PHRASE_WORDS + 1):
            yield runs
            runs = Runs(
                length + 1,
                runs.stems[:-1] * _MULTIPLIER + stems[length:],
                runs.forms[:-1] * _MULTIPLIER + forms[length:],
                runs.capitals[:-1] & capitals[length:],
                runs.unbroken[:-1] & goes_on[length - 1 :],
            )

    def forms(self, runs: Runs, firsts: np.ndarray, acronyms: np.ndarray) -> np.ndarray:
        """16 bits that tell apart runs with the same stems. `acronyms` has a bit for each word that has no other form:
        "SAIDS" is no plural of "said".
        """
        forms = runs.forms[firsts].astype(np.uint32)
        for word in range(runs.length):
            forms += self.columns["letters"][firsts + word] * (acronyms >> word & 1)
        return forms.astype(np.uint16)

    def written(self, first: int, last: int) -> str:
        """The words from `first` to `last`, as the text has them."""
        *tokens, final = self.tokens[self.token[first] : self.token[last] + 1]
        return " ".join([*tokens, final[: self.columns["end"][last]]])[self.columns["start"][first] :]
