"""Words reduced to hashes that ignore letter case, accents, British spelling and endings."""

import re
import zlib
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import Stemmer

from model.mesh.vocabulary import term_key

WORD = re.compile(r"([^\W_]+)(?:['’]s\b)?")

_BRITISH_EXTRA_LETTERS = re.compile(
    r"(?<=\w)[ao](?=e[a-z]{2})|^o(?=e[sd])|o(?=eal?$)"  # anaemia, oesophagus, diarrhoea
    r"|(?<=[a-z]{2}o)u(?=r(?:s|al|ed|ing)?$)|(?<=gram)me(?=s?$)|(?<=^ag)e(?=ing)"  # tumour, programme, ageing
)
_RESPELLINGS = (
    (re.compile(r"(?<=[a-z]{3}[iy])s(?=(?:e[ds]?|ers?|ing|ations?)$)"), "z"),
    (re.compile(r"(?<=[a-z][bt])re(?=s?$)"), "er"),
    (re.compile(r"sulph"), "sulf"),
)
_ENDING = re.compile(r"(?<=..)(?:ies|ys?|[es]+)$")


class Spelling(NamedTuple):
    stems: tuple[int, ...]
    form: int  # the same for singular and plural, but not for "nurse" and "nursing"
    acronym: int  # the hash of the capitals, for a short acronym, which counts only in capitals; otherwise 0

    @classmethod
    def of(cls, phrase: str) -> "Spelling":
        words = WORD.findall(phrase)
        letters = "".join(words).removesuffix("s")
        is_acronym = letters.isupper() and letters.isalpha() and len(letters) <= 4
        return cls(tuple(map(stem, words)), _hash(map(_singular, words)), _hash([letters]) if is_acronym else 0)


@lru_cache(maxsize=1 << 17)
def american(word: str) -> str:
    """The word in lower case and American spelling. Both sides are respelt, so an overeager rule does no harm."""
    word = _BRITISH_EXTRA_LETTERS.sub("", word.lower() if word.isascii() else term_key(word).replace(" ", ""))
    for pattern, replacement in _RESPELLINGS:
        word = pattern.sub(replacement, word)
    return word


@lru_cache(maxsize=1 << 17)
def stem(word: str) -> int:
    return _hash([Stemmer.Stemmer("english", 0).stemWord(american(word))])


def _singular(word: str) -> str:
    return _ENDING.sub("", american(word))


def _hash(words: Iterable[str]) -> int:
    return zlib.crc32(" ".join(words).encode())
