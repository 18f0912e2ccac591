"""Finds the names of headings, and the lexicon's phrases, in a batch of passages."""

from enum import IntEnum

import numpy as np

from model.classifiers.fusion.names import NOTHING, Source
from model.classifiers.fusion.words import Flag, Runs, Words

_SIEVE_BITS = 21

MATCH = np.dtype(
    [
        ("first", "i4"),  # and the last of its words
        ("last", "i4"),
        ("heading", "i4"),
        ("kind", "u1"),
        ("source", "u1"),
        ("acronym", "?"),
        ("key", "u4"),  # stands for this phrase, matched in this way, wherever it occurs
        ("capitalised", "?"),  # within a sentence
        ("in_proper_name", "?"),  # next to another capitalised word, as in "Mercy Hospital"
        ("text", "i4"),  # the reader of whole texts fills in the rest
        ("position", "i4"),
        ("in_title", "?"),
        ("in_lead", "?"),
    ]
)


class Kind(IntEnum):
    NAME = 0  # a name, entry term or lexicon name, give or take a plural
    VARIANT = 1  # the same stems: "vaccinating" for Vaccination
    NESTED = 2  # a name inside a longer one: "cancer" in "breast cancer"
    HINT = 3
    PLACE = 4  # a town or county that lies in the heading


class Matcher:
    def __init__(self, names: np.ndarray, is_place: np.ndarray) -> None:
        self._names = names.copy()
        self._names["proper"] |= is_place[names["heading"]] & (names["source"] != Source.HINT) & (names["heading"] >= 0)
        self._stems = np.ascontiguousarray(names["stems"])
        # Few runs of words are names, and this table rules out most others faster than a search does.
        self._sieve = np.zeros(1 << _SIEVE_BITS, bool)
        self._sieve[_slots(self._stems)] = True

    def find(self, words: Words) -> np.ndarray:
        """An array of `MATCH`, in order. The longest name wins its words, and names within it are marked as nested."""
        lower = words.have(Flag.LOWER)
        # In a passage that was typed without any capital, "france" is France.
        uncapitalised = lower & (np.bincount(words.passage, ~lower) > 0)[words.passage]
        matches = np.concatenate([self._match(words, runs, uncapitalised) for runs in words.runs()])
        matches = matches[
            np.lexsort((matches["source"], matches["kind"], matches["heading"], -matches["last"], matches["first"]))
        ]
        new_span = (np.diff(matches["first"], prepend=-1) != 0) | (np.diff(matches["last"], prepend=-1) != 0)
        span = np.cumsum(new_span) - 1

        def reach(chosen: np.ndarray) -> np.ndarray:
            """For each span, the last word that chosen matches cover, of those in the spans before it and in it."""
            ends = np.full(len(span) + 1, -1)
            ends[span[chosen] + 1] = matches["last"][chosen]
            return np.maximum.accumulate(ends)

        name, own = matches["kind"] == Kind.NAME, matches["source"] == Source.USER
        nested = reach(name)[span] >= matches["last"]
        blocked = reach(name & (matches["heading"] == NOTHING))[span + 1] >= matches["last"]
        overruled = np.isin(span, span[name & own]) & ~own
        repeated = ~new_span & (np.diff(matches["heading"], prepend=NOTHING) == 0)
        matches["kind"][nested & (matches["kind"] < Kind.NESTED)] = Kind.NESTED
        matches["key"] += nested
        matches = matches[(matches["heading"] != NOTHING) & (own | ~blocked) & ~overruled & ~repeated]

        joined = np.append(~words.have(Flag.BREAK_AFTER)[:-1] & (np.diff(words.passage) == 0), False)
        adjacent = joined & ~words.have(Flag.COMMA_AFTER)
        first, last, capital = matches["first"], matches["last"], np.append(~lower, False)
        matches["capitalised"] = capital[first] & joined[first - 1]
        in_name = (adjacent[first - 1] & capital[first - 1]) | (adjacent[last] & capital[last + 1])
        matches["in_proper_name"] = capital[first] & in_name
        return matches

    def _match(self, words: Words, runs: Runs, uncapitalised: np.ndarray) -> np.ndarray:
        firsts = np.flatnonzero(self._sieve[_slots(runs.stems)] & runs.unbroken)
        starts = np.searchsorted(self._stems, runs.stems[firsts])
        counts = np.searchsorted(self._stems, runs.stems[firsts], "right") - starts
        firsts = np.repeat(firsts, counts)
        names = self._names[np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(len(firsts))]
        flags, in_capitals, hint = words.columns["flags"][firsts], names["capitals"], names["source"] == Source.HINT

        form = words.forms(runs, firsts, names["acronyms"])
        same = names["form"] == form
        # "AIDS" is not "aids", "WHO" is not "Who", and "turkey" is not Turkey.
        capitals = runs.capitals[firsts] | ((flags & int(Flag.SHORT_TITLE) > 0) & ~hint)
        fits = same | ~(in_capitals | names["proper"] | (names["acronyms"] > 0) | (names["heading"] == NOTHING))
        fits &= (capitals | ~in_capitals) & ~(names["proper"] & uncapitalised[firsts])
        if runs.length == 1:
            fits &= in_capitals | (flags & int(Flag.STOP_WORD) == 0)
        elif runs.length == 2:
            fits &= flags & int(Flag.COMMA_AFTER) == 0

        matches = np.zeros(len(firsts), MATCH)
        matches["first"], matches["last"] = firsts, firsts + runs.length - 1
        matches["heading"], matches["source"], matches["acronym"] = names["heading"], names["source"], in_capitals
        matches["kind"] = np.where(hint, Kind.HINT, np.where(same, Kind.NAME, Kind.VARIANT))
        matches["key"] = names["stems"].astype(np.uint32) + form * np.uint32(8) + matches["kind"] * np.uint32(2)
        return matches[fits]


def _slots(stems: np.ndarray) -> np.ndarray:
    return (stems & np.uint64((1 << _SIEVE_BITS) - 1)).astype(np.int32)
