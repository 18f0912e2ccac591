"""Chooses what to call an event, from the headings of the stories that raised it."""

from dataclasses import dataclass

import numpy as np

from pipeline.signals.alarms import Excess
from pipeline.signals.headings import Headings
from pipeline.signals.ranks import Rank
from pipeline.signals.timeline import among

MOST = 0.5  # of an alarm's stories: with so many in common, two headings tell of one event
_NEARLY_ALL = 0.8


@dataclass(frozen=True, slots=True)
class Name:
    ui: str
    # If set, only the disease's stories with this heading too: Ebola, which is not up, in Guinea, which is.
    within: str | None
    specific: bool  # whether it is one disease or hazard

    def rows(self, headings: Headings) -> np.ndarray:
        rows = headings.rows(self.ui)
        return rows[among(rows, headings.rows(self.within))] if self.within else rows


def choose_name(headings: Headings, rows: np.ndarray, candidates: list[Excess]) -> tuple[Name, Excess]:
    """The name for these stories, and which of the headings that are up on them it rests on."""
    shared = headings.counts(rows)

    def narrowest(column: int, columns: list[int]) -> int:
        """The narrowest heading below this one that leaves out few of its stories. A mere category is gladly left."""
        enough = shared[column] * (_NEARLY_ALL if headings.is_specific(column, rows) else MOST)
        below = [c for c in columns if shared[c] >= enough and headings.uis[column] in headings.ancestors(c)]
        return max(below, key=lambda c: (len(headings.ancestors(c)), shared[c]), default=column)

    by_column = {excess.column: excess for excess in candidates}
    majors = dict(zip(by_column, headings.major_counts(list(by_column), rows), strict=True))
    best = min(candidates, key=lambda e: (headings.ranks[e.column], -majors[e.column], e.p, e.column))
    best = by_column[narrowest(best.column, list(by_column))]
    ui, specific = headings.uis[best.column], headings.is_specific(best.column, rows)
    if headings.ranks[best.column] == Rank.DISEASE:
        return Name(ui, None, specific), best

    rows = rows[among(rows, headings.rows(ui))]
    shared = headings.counts(rows)
    diseases = np.flatnonzero((shared >= _NEARLY_ALL * len(rows)) & (headings.ranks == Rank.DISEASE)).tolist()
    if diseases := [column for column in diseases if headings.is_specific(column, rows)]:
        return Name(headings.uis[narrowest(max(diseases, key=lambda c: shared[c]), diseases)], ui, True), best
    return Name(ui, None, specific), best
