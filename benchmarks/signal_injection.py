"""Injects outbreaks into real news, and asks how many false signals each method raises in order to find them.

An injected story has the headings of a real one: a WHO report for a disease that is rare in the background, and one of
the background's own for a common one. The standard methods get every help: a floor on the spread, a minimum count,
alarms folded by their stories, and whichever of all their settings raises the fewest false signals.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from benchmarks.signal_peers import BASELINES
from pipeline.archive.reading import Changes
from pipeline.search.bitmaps import to_ids
from pipeline.search.index import DAY_SECONDS, Index
from pipeline.signals.headings import Headings
from pipeline.signals.replay import Replay, replay
from pipeline.signals.timeline import Timeline

SIZES = (4, 8, 16, 32)  # stories
LENGTHS = (3, 7, 14)  # days
ROUNDS = 36
RARE = ("Cholera", "Ebola Virus Disease", "Yellow Fever", "Plague", "Poliomyelitis", "Lassa Fever", "Dengue")
COMMON = 7  # so many of the background's commonest diseases
AT_ONCE = 5
FLOORS, MINIMA, THRESHOLDS = (0.1, 0.25, 0.5, 1.0), (1, 2, 3, 4), np.arange(0.5, 25, 0.25)

Donor = dict[str, list[str]]  # a real story's "headings" and "majors"


@dataclass(frozen=True)
class Outbreak:
    ui: str
    first: int
    length: int
    days: np.ndarray  # one for each story
    donors: list[Donor]


def shuffled(timeline: Timeline, seed: int) -> Timeline:
    order = np.random.default_rng(seed).permutation(len(timeline.day))
    return Timeline(timeline.article[order], timeline.day, timeline.key[order], timeline.today)


def compare_on_injected(real: Replay, reports: Index) -> None:
    timeline, chance = real.timeline, np.random.default_rng(0)
    donors = _donors(real.index, reports)
    outbreaks, delays = [], []
    for _ in range(ROUNDS):
        batch = [_outbreak(ui, donors[ui], real, chance) for ui in chance.choice(list(donors), AT_ONCE, False)]
        events = replay(*_with(real, batch)).events
        outbreaks += batch
        delays += [_delay(o, [e.course.raised for e in events if _names(real.index, e.name.ui, o.ui)]) for o in batch]
    ours, mixed = np.array(delays), shuffled(timeline, 0)
    months = (timeline.days[-1] - timeline.days[0] + 1) / 30.4

    def as_good(found: np.ndarray) -> bool:
        return np.isfinite(found).sum() >= np.isfinite(ours).sum() and np.nanmean(found) <= np.nanmean(ours)

    def row(method: str, found: np.ndarray, false: list[int], setting: str = "") -> None:
        sizes = np.array([len(outbreak.days) for outbreak in outbreaks])
        by_size = "".join(f"{np.isfinite(found[sizes == size]).mean():7.0%}" for size in SIZES)
        rates = "".join(f"{count / months:10.1f}" for count in false)
        print(f"{method:11}{by_size}{np.isfinite(found).mean():7.0%}{np.nanmean(found):7.1f}{rates}  {setting}")

    print(
        f"{len(outbreaks)} outbreaks: found, by size; days of delay; other signals a month on real and shuffled dates"
    )
    print(f"{'':11}{''.join(f'{size:7}' for size in SIZES)}{'all':>7}{'delay':>7}{'real':>10}{'shuffled':>10}")
    row("newsmesh", ours, [len(real.events), len(replay(real.index, mixed).events)])
    backgrounds = [_Background(real.index, line) for line in (timeline, mixed)]
    series = np.column_stack([backgrounds[0].series_with(outbreak) for outbreak in outbreaks])
    for method, baseline in BASELINES.items():
        settings = []
        for floor, minimum in product(FLOORS, MINIMA):
            scores, matched = _scores(series, *baseline(series), floor, minimum), None
            for threshold in THRESHOLDS:
                alarms = (np.flatnonzero(column) + timeline.days[0] for column in (scores > threshold).T)
                found = np.array(list(map(_delay, outbreaks, alarms)))
                if not as_good(found):
                    break
                matched = threshold, found
            # The strictest threshold that is as good as ours, and the next, which shows how coarse the steps are.
            for limit, outcome in filter(None, [matched, (threshold, found)]):
                false = [background.signals(baseline, floor, minimum, limit) for background in backgrounds]
                settings.append((outcome, false, f"floor {floor}, minimum {minimum}, threshold {limit}"))
        best = min((setting for setting in settings if as_good(setting[0])), key=lambda setting: setting[1])
        row(method, *best)
        stricter = (setting for setting in settings if setting[1][0] <= best[1][0] / 2)
        row("  stricter", *max(stricter, key=lambda setting: np.isfinite(setting[0]).sum()))


def _donors(background: Index, reports: Index) -> dict[str, list[Donor]]:
    """For each disease, the headings of real stories that are mainly about it and none of the others."""
    vocabulary = background.vocabulary
    diseases = [ui for ui in background.majors.commonest(background.articles) if vocabulary[ui].is_in("C", "F03")]
    common = [ui for ui in diseases if len(vocabulary.descendants(ui)) < 20 and not vocabulary[ui].is_in("C23")]
    rare = [heading.ui for name in RARE if (heading := vocabulary.find(name))]
    donors = {}
    for index, uis in ((background, common[:COMMON]), (reports, rare)):
        kinds = {"headings": index.headings, "majors": index.majors}
        for ui in uis:
            alone = index.exploded(ui, major=True) - index.majors.any_of({*common[:COMMON], *rare} - {ui})
            donors[ui] = [
                {kind: [of.names[code] for code in of.codes[of.articles == id]] for kind, of in kinds.items()}
                for id in to_ids(alone)[:200]
            ]
    return {ui: stories for ui, stories in donors.items() if stories}


def _outbreak(ui: str, donors: list[Donor], real: Replay, chance: np.random.Generator) -> Outbreak:
    size, length = int(chance.choice(SIZES)), int(chance.choice(LENGTHS))
    # Not while a real signal on the disease is open, which it would rightly join.
    courses = [event.course for event in real.events if _names(real.index, event.name.ui, ui)]
    starts = range(real.timeline.days[0] + 42, real.timeline.days[-1] - length)
    first = chance.choice([s for s in starts if not any(c.first < s + length and c.is_open_on(s) for c in courses)])
    # Coverage climbs quickly and fades slowly.
    days = first + np.append(0, (chance.beta(2, 3, size - 1) * length).astype(int))
    return Outbreak(ui, first, length, days, [donors[pick] for pick in chance.integers(len(donors), size=size)])


def _with(real: Replay, outbreaks: list[Outbreak]) -> tuple[Index, Timeline]:
    days = np.concatenate([outbreak.days for outbreak in outbreaks])
    ids = len(real.index.story) + np.arange(len(days))
    groups = {"headings": defaultdict(list), "majors": defaultdict(list)}
    for id, donor in zip(ids, (donor for outbreak in outbreaks for donor in outbreak.donors), strict=True):
        for kind, uis in donor.items():
            for ui in uis:
                groups[kind][ui].append(id)
    columns = {"id": ids, "story": ids, "published": days * DAY_SECONDS, "dated": ids > 0, "health": ids > 0}
    groups = {kind: {ui: np.array(articles) for ui, articles in of.items()} for kind, of in groups.items()}
    index = real.index.after(Changes(0, np.empty(0, int), columns, groups), real.index.vocabulary)
    old = real.timeline
    articles, days, keys = (
        np.append(old.article, ids),
        np.append(old.day, days),
        np.append(old.key, old.key[: len(ids)]),
    )
    order = np.argsort(days, kind="stable")
    return index, Timeline(articles[order], days[order], keys[order], old.today)


def _names(index: Index, signal: str, disease: str) -> bool:
    """Whether a signal of that name tells the reader of the disease: it, a narrower heading or one just above."""
    vocabulary = index.vocabulary
    return disease in (signal, *vocabulary.ancestors(signal)) or vocabulary[signal] in vocabulary.parents(disease)


def _delay(outbreak: Outbreak, alarms: np.ndarray | list[int]) -> float:
    """Days from its first story to the first alarm while it lasts, or NaN."""
    return min((day - outbreak.first for day in alarms if 0 <= day - outbreak.first < outbreak.length), default=np.nan)


def _scores(counts: np.ndarray, mean: np.ndarray, spread: np.ndarray, floor: float, minimum: int) -> np.ndarray:
    return np.where(counts >= minimum, (counts - mean) / np.maximum(spread, floor), 0)


class _Background:
    """Daily counts of every heading, as the standard methods need them."""

    def __init__(self, index: Index, timeline: Timeline) -> None:
        self._timeline, self._first = timeline, int(timeline.days[0])
        self._headings = Headings(index, timeline.article, np.ones(len(timeline.day), bool))
        self._counts = np.zeros((timeline.days[-1] - self._first + 1, len(self._headings.uis)))
        rows, columns = self._headings.matrix.nonzero()
        np.add.at(self._counts, (timeline.day[rows] - self._first, columns), 1)
        self._baselines: dict[Callable, tuple[np.ndarray, np.ndarray]] = {}

    def series_with(self, outbreak: Outbreak) -> np.ndarray:
        usual = self._counts[:, self._headings.uis.index(outbreak.ui)] if outbreak.ui in self._headings.uis else 0
        return usual + np.bincount(outbreak.days - self._first, minlength=len(self._counts)).astype(float)

    def signals(self, baseline: Callable, floor: float, minimum: int, threshold: float) -> int:
        """An alarm is no new signal if half its stories belong to a heading that alarmed today or in the past week."""
        if baseline not in self._baselines:
            self._baselines[baseline] = baseline(self._counts)
        scores = _scores(self._counts, *self._baselines[baseline], floor, minimum)
        signals, alarmed = 0, np.full(len(self._headings.uis), -99)
        for day, of_day in enumerate(scores):
            alarms = np.flatnonzero(of_day > threshold)
            rows = slice(*(self._timeline.rows_before(self._first + day + step) for step in (0, 1)))
            stories = self._headings.matrix[rows].toarray()
            held = stories[:, alarmed >= day - 7].any(axis=1)
            for column in alarms[np.argsort(-of_day[alarms])]:
                if held[stories[:, column]].mean() < 0.5:
                    signals, alarmed[column] = signals + 1, day
                    held |= stories[:, column]
            alarmed[alarms[alarmed[alarms] >= day - 7]] = day
        return signals
