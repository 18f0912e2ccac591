"""Decides which articles are copies of one report.

Reprints are cut from the bottom and get other footers, while a series of updates repeats its background at the
bottom. So MinHash bands of the opening find the candidates. Then the words themselves decide.
"""

import re
from dataclasses import dataclass
from datetime import timedelta
from zlib import crc32

import numpy as np
from rapidfuzz.distance import Indel

from pipeline.intake.wording import contained, figures, keywords, shingles, stems, words

WINDOW = timedelta(days=7)
BAND_WORDS = 150
BANDS = 16  # of two hashes each
COMPARED_WORDS = 2000
ALIGNED_WORDS = 400
OVERLAP = 0.55  # of the shorter text's word triples
RETITLED_OVERLAP = 0.8
GROUNDED = 0.35  # of a headline's keywords
SUMMARY_WORDS = 80
SHORT_WORDS = 12  # below this, a text says too little, and the title stands in for it
SUFFIX = re.compile(r" [|–—·-] (?:(?! [|–—·-] ).){1,40}$")
NUMBER_WORDS = {
    word: str(number)
    for number, word in enumerate(words("zero one two three four five six seven eight nine ten eleven twelve"))
}

# Stored bands depend on these, so they are spelt out and not drawn from a generator that could change.
_MULTIPLIERS = np.array([pow(0x9E3779B97F4A7C15, power, 2**64) for power in range(1, 2 * BANDS + 1)], np.uint64)
_MIX = np.uint64(0xBF58476D1CE4E5B9)


def bands_of(title: str, text: str) -> list[int]:
    opening = _opening(title, text, BAND_WORDS)
    if len(opening) < 5:
        return []
    codes = np.array([crc32(word.encode(errors="replace")) for word in opening], np.uint64)
    triples = ((codes[:-2] * _MIX + codes[1:-1]) * _MIX + codes[2:]) * _MIX
    triples ^= triples >> np.uint64(31)
    least = (triples[:, None] * _MULTIPLIERS).min(axis=0)
    return (((least[::2] * _MIX + least[1::2]) * _MIX) >> np.uint64(33)).tolist()


@dataclass(frozen=True, slots=True)
class Wording:
    """What is compared of an article."""

    source: str
    title: str
    headline: str  # the title without an outlet's name at its end
    words: list[str]
    shingles: set[tuple[str, ...]]
    subject: set[str]  # the headline's keywords

    @classmethod
    def of(cls, title: str, text: str, source: str) -> "Wording":
        headline = SUFFIX.sub("", title)
        headline = headline if len(words(headline)) >= 4 else title
        body = _opening(title, text, COMPARED_WORDS)
        # In "Cholera - Haiti" the ending is no outlet's name, as the opening shows.
        subject = keywords(headline) | (keywords(title) & stems(body[:SUMMARY_WORDS]) - keywords(source))
        return cls(source.casefold(), title, headline, body, shingles(body), subject)


def same_story(one: Wording, other: Wording) -> bool:
    overlap = contained(one.shingles, other.shingles)
    if overlap < OVERLAP:
        return False
    one_outlet = one.source == other.source
    short = min(len(one.words), len(other.words)) < SUMMARY_WORDS
    if _changed_figures(one.words, other.words, one_outlet) >= (1 if one_outlet or short else 2):
        return False  # one form, filled in with another day's numbers
    mine, theirs = (figures(side.title if one_outlet else side.headline) for side in (one, other))
    if _differ(mine, theirs) and (one_outlet or short):
        return False
    if _has_own_subject(one, other) and _has_own_subject(other, one):
        return False  # one form, filled in with another place or name
    if _same_headline(one.headline, other.headline):
        return True
    if one_outlet and (short or overlap < RETITLED_OVERLAP):
        return False  # a column's standing text, or a follow-up that repeats the background
    # Under different headlines, the common text must be about both, which a cookie notice or an appeal is not.
    common = stems({word for shingle in one.shingles & other.shingles for word in shingle})
    return all(len(side.subject & common) >= max(2, GROUNDED * len(side.subject)) for side in (one, other))


def _changed_figures(one: list[str], other: list[str], from_the_top: bool) -> int:
    """In how many places the two openings, laid side by side, give different numbers."""
    changes = end = other_end = 0
    for start, other_start, size in Indel.opcodes(one[:ALIGNED_WORDS], other[:ALIGNED_WORDS]).as_matching_blocks():
        if size >= 2:
            mine, theirs = _numbers(one[end:start]), _numbers(other[other_end:other_start])
            # What stands before the first common words is, between outlets, only each one's dateline.
            changes += _differ(mine, theirs) and (end > 0 or from_the_top)
            end, other_end = start + size, other_start + size
    if max(len(one) - end, len(other) - other_end) <= SHORT_WORDS:  # longer endings are each outlet's footer
        changes += _differ(_numbers(one[end:]), _numbers(other[other_end:]))
    return changes


def _differ(mine: set[str], theirs: set[str]) -> bool:
    return bool(mine - theirs and theirs - mine)


def _numbers(passage: list[str]) -> set[str]:
    return {NUMBER_WORDS.get(word, word) for word in passage if word[0].isdigit() or word in NUMBER_WORDS}


def _has_own_subject(one: Wording, other: Wording) -> bool:
    own = one.subject - other.subject
    return bool(own and own & stems(one.words) - stems(other.words))


def _same_headline(one: str, other: str) -> bool:
    shorter, longer = sorted((words(one), words(other)), key=len)
    return shorter == longer or (len(shorter) >= 4 and set(shorter) <= set(longer))


def _opening(title: str, text: str, limit: int) -> list[str]:
    opening = words(text, limit)
    return opening if len(opening) >= SHORT_WORDS else words(title, limit) + opening
