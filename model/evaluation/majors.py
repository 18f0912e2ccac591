"""Joubert's measures of a ranking: given a text's true headings, do the major ones come first?"""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import comb
from statistics import fmean

from model.classifiers.base import Tagging
from model.corpora.records import Record

CHANCE = 0.05


def leading_count(headings: int, majors: int) -> int:
    """The paper's k: the fewest headings that, drawn at random, hold all the major ones 5% of the time."""
    return next(
        k for k in range(majors, headings + 1) if comb(headings - majors, k - majors) / comb(headings, k) >= CHANCE
    )


def major_scores(record: Record, tagging: Tagging) -> dict[str, float]:
    """How a classifier ranks the record's headings: those that it calls major first, and then by score."""
    return {heading.ui: heading.major + heading.score for heading in tagging.headings if heading.ui in record.mesh}


@dataclass(frozen=True, slots=True)
class MajorRanking:
    records: int
    accuracy_rate: float  # the share of the s major headings that are among the first k
    proportion: float  # the same among the first s


def rank_majors(scored: Iterable[tuple[Record, Mapping[str, float]]]) -> MajorRanking:
    """Each record comes with scores for its headings. Records without both major and minor ones are left out."""
    rates, proportions = [], []
    for record, scores in scored:
        uis = set(record.mesh)
        majors = uis.intersection(record.major or ())
        if majors and majors != uis:
            # Ties fall at random, because some sources list the major headings first.
            ranked = sorted(uis, key=lambda ui: (-scores.get(ui, 0), zlib.crc32(f"{ui}{record.id}".encode())))
            rates.append(len(majors.intersection(ranked[: leading_count(len(uis), len(majors))])) / len(majors))
            proportions.append(len(majors.intersection(ranked[: len(majors)])) / len(majors))
    return MajorRanking(len(rates), fmean(rates or [0]), fmean(proportions or [0]))
