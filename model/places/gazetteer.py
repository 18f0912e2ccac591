"""Finds the towns, counties and regions that a text names, and tells namesakes apart by the rest of the text."""

import gzip
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path

from model.classifiers.base import Text
from model.mesh.vocabulary import BUNDLED

GAZETTEER = BUNDLED / "places.tsv.gz"
TOWN, AREA, CONTEXT = "town", "area", "context"

_READ_CHARACTERS = 6000
_LEAD_CHARACTERS = 2000  # a place first named after this must be named twice
_MAX_NAME_WORDS = 5
_MAX_LABELS = 12
_SMALL_TOWN, _LARGE_TOWN = 40_000, 200_000
_ENGLISH_SPEAKING = {"GB": 2.5, "US": 1.0, "IE": 1.0, "AU": 0.5, "CA": 0.5, "NZ": 0.5}  # odds, as logarithms
WITH_COUNTIES = ("GB", "IE", "US")

_CAPITALISED = r"[A-ZÀ-Þ][\w.'’-]{0,40}"
_RUN = re.compile(rf"{_CAPITALISED}(?:(?<!\w{{3}}\.) (?:(?:upon|on|of|de|del|do|es|and|au) )?{_CAPITALISED}){{0,15}}")
_NAME_WORD = re.compile(r"[^\W\d_]{2,}|U\.[SK]")
_WORD_BEFORE = re.compile(r"(\w+) $")
_LOCATIVES = frozenset(
    """in near across outside around throughout north south east west northern southern eastern western central rural
    downtown greater""".split()  # noqa: SIM905
)
_WEAK_LOCATIVES = frozenset({"at", "from", "of", "to", "and", "the"})
_INSTITUTIONS = frozenset(
    """hospital hospitals infirmary council county city district province royal general nhs children police crown
    coroner airport prison zoo borough women teaching""".split()  # noqa: SIM905
)
_AFTER_A_PLACE = _INSTITUTIONS | {"university", "college", "school", "state", "health", "public", "and", "on"}
_MONTHS = frozenset({"march", "april", "may", "june", "august"})


@dataclass(frozen=True, slots=True)
class Place:
    kind: str  # a `CONTEXT` is a country, a state or a word such as "NHS": it gets no label, but places others
    labels: tuple[str, ...]  # its own, then its county's
    region: str
    country: str
    population: int
    uis: tuple[str, ...]  # the headings that it lies in, narrowest first
    doubtful: bool  # the name is mostly an ordinary word or a person's


@dataclass(frozen=True, slots=True)
class Mention:
    words: str
    start: int  # in characters, counting the title first
    place: Place


@dataclass(frozen=True, slots=True)
class Name:
    """A place's name in a text, and what the words around it say."""

    key: str
    words: str
    start: int
    located: bool  # "in Bath", "Bath Hospital"
    alone: bool  # not part of a longer name, as in "Sarah Kent"
    following: str


@lru_cache(maxsize=1 << 12)
def name_key(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return " ".join(_NAME_WORD.findall(plain)).lower().replace("saint ", "st ")


class Gazetteer:
    def __init__(self, rows: dict[str, str]) -> None:
        self._rows = rows  # parsed when a text names them, so that loading takes milliseconds
        self._names_in = lru_cache(maxsize=1 << 15)(self._split_run)
        self._places = cache(self._parse)

    def labels(self, text: Text) -> tuple[str, ...]:
        """Labels such as "Canterbury, England" and "Kent, England", in the order of the text."""
        mentions = self.mentions(text)
        counts = Counter(label for mention in mentions for label in mention.place.labels)
        labels = [
            label
            for mention in mentions
            for label in mention.place.labels
            if mention.start < _LEAD_CHARACTERS or counts[label] > 1
        ]
        return tuple(dict.fromkeys(labels))[:_MAX_LABELS]

    def mentions(self, text: Text) -> list[Mention]:
        names = list(self.names(text))
        namesakes = {name.key: self._places(name.key) for name in names}
        # Each name votes for the region and country of its likeliest bearer.
        votes = {key: max(places, key=_prominence) for key, places in namesakes.items()}
        chosen: dict[str, Place] = {}
        for name in names:
            if name.key in chosen or votes[name.key].kind == CONTEXT:  # such a name has no namesake of another kind
                continue
            if place := _choose(name, namesakes[name.key], votes):
                chosen[name.key] = place
        return [
            Mention(name.words, name.start, chosen[name.key])
            for name in names
            if name.key in chosen and (name.alone or name.located)
        ]

    def names(self, text: Text) -> Iterator[Name]:
        """Every longest run of capitalised words that is the name of some place."""
        title = text.title[:_LEAD_CHARACTERS]
        content = f"{title}\n{text.body[:_READ_CHARACTERS]}"
        # Capitals tell nothing in a headline that gives one to nearly every word.
        all_capitals = sum(word[0].islower() for word in title.split() if len(word) > 3) == 0
        for run in _RUN.finditer(content):
            for start, end, key, after in self._names_in(run[0]):
                free = all_capitals and run.start() < len(title)
                opens_run = start <= len("A ")
                yield _name(content, (run.start() + start, run.start() + end), key, opens_run, after, free)

    def _split_run(self, run: str) -> list[tuple[int, int, str, str]]:
        """The start, end and key of each name in a run of capitalised words, and the run's next word."""
        keys, spans = name_key(run).split(), [word.span() for word in _NAME_WORD.finditer(run)]
        found, first = [], 0
        while first < len(keys) == len(spans):
            ends = range(min(len(keys), first + _MAX_NAME_WORDS), first, -1)
            if end := next((end for end in ends if " ".join(keys[first:end]) in self._rows), 0):
                found.append(
                    (spans[first][0], spans[end - 1][1], " ".join(keys[first:end]), "".join(keys[end : end + 1]))
                )
            first = end or first + 1
        return found

    def _parse(self, key: str) -> list[Place]:
        rows = (row.split("\t") for row in self._rows[key].split("\v"))
        return [
            Place(
                kind, tuple(filter(None, labels.split("|"))), region, country, int(size), tuple(uis.split()), flag > ""
            )
            for kind, labels, region, country, size, uis, flag in rows
        ]


def _name(content: str, span: tuple[int, int], key: str, opens_run: bool, after: str, free: bool) -> Name:
    start, end = span
    previous = _WORD_BEFORE.search(content, max(0, start - 20), start)
    before = previous[1].lower() if previous else ""
    clear_before = opens_run or free or not before or before in _LOCATIVES or before in _WEAK_LOCATIVES
    clear_after = not after or free or after in _AFTER_A_PLACE or content[end] != " "
    located = clear_before and clear_after and (before in _LOCATIVES or after in _INSTITUTIONS)
    following = name_key(content[end : end + 30]) if content.startswith(", ", end) else ""
    return Name(key, content[start:end], start, located, clear_before and clear_after, following)


def _prominence(place: Place) -> float:
    return 1.5 * math.log(place.population + 1000) + _ENGLISH_SPEAKING.get(place.country, 0.0)


def _choose(name: Name, namesakes: list[Place], votes: dict[str, Place]) -> Place | None:
    """The place that is meant, or None if the name is probably not used for a place."""
    others = [place for key, place in votes.items() if key != name.key and not place.doubtful]

    def support(place: Place) -> float:
        if name.following and place.region and name.following.startswith(name_key(place.region)):
            return 12.0  # "Paris, Texas"
        compatriots = [other for other in others if other.country == place.country]
        named = any(other.kind == CONTEXT for other in compatriots)
        near = [other.kind for other in compatriots if other.region and other.region == place.region]
        return 1.0 * bool(compatriots) + 1.0 * named + 1.5 * bool(near) + 1.0 * (CONTEXT in near)

    place, backing = max(zip(namesakes, map(support, namesakes), strict=True), key=lambda p: _prominence(p[0]) + p[1])
    known = place.population >= _LARGE_TOWN or (place.kind == AREA and place.country in WITH_COUNTIES)
    if backing > 10:
        return place
    if place.doubtful:
        return place if name.located and backing >= 2 and name.key not in _MONTHS else None
    if name.located:
        return (
            place if known or backing or place.country in _ENGLISH_SPEAKING or place.population > _SMALL_TOWN else None
        )
    needed = 2.0 if place.population > _SMALL_TOWN else 2.5
    well_placed = known or backing >= needed or (place.country == "GB" and place.population > _SMALL_TOWN)
    return place if name.alone and well_placed else None


def gazetteer_rows(places: list[tuple[str, Place]]) -> dict[str, str]:
    """For each name key, the rows of all the places that bear the name."""
    ordered = sorted(places, key=lambda pair: (pair[0], -pair[1].population, pair[1].labels))
    return {
        key: "\v".join(
            "\t".join([p.kind, "|".join(p.labels), p.region, p.country, str(p.population), " ".join(p.uis), flag])
            for _, p in group
            for flag in ["?" * p.doubtful]
        )
        for key, group in groupby(ordered, key=lambda pair: pair[0])
    }


def write_gazetteer(path: Path, places: list[tuple[str, Place]]) -> None:
    lines = "\n".join(f"{key}\t{rows}" for key, rows in gazetteer_rows(places).items())
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(gzip.compress(lines.encode(), mtime=0))
    unfinished.replace(path)


@cache
def load_gazetteer() -> Gazetteer:
    lines = gzip.decompress(GAZETTEER.read_bytes()).decode().split("\n")
    return Gazetteer(dict(line.split("\t", 1) for line in lines))
