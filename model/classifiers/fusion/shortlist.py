"""The likeliest candidates of each text, described by how they stand to one another: a parent beside its child, a
second country, a rival for the same words.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from model.classifiers.fusion.candidates import Candidates, Proposer
from model.classifiers.fusion.headings import BRANCHES
from model.classifiers.fusion.network import probability
from model.classifiers.fusion.reading import LEAD_WORDS

_SIZE = 30  # every text has at least as many candidates, unless MeSH itself has fewer
_NEVER = -15.0  # log-odds


@dataclass(frozen=True)
class Shortlist:
    headings: np.ndarray  # a row for each text, the likeliest first
    in_title: np.ndarray  # for each of them, whether the title matches it
    features: np.ndarray  # a row for each of them
    summaries: np.ndarray  # a row for each text, for deciding whether it is health news


def shortlist(proposer: Proposer, candidates: Candidates, log_odds: np.ndarray) -> Shortlist:
    table = proposer.table
    size = min(_SIZE, len(table))
    log_odds = np.where(candidates.impossible, np.float32(_NEVER), log_odds)
    starts = np.searchsorted(candidates.texts, np.arange(len(candidates.signs)))
    rows = np.lexsort((-log_odds, candidates.texts))[starts[:, None] + np.arange(size)]
    headings, odds = candidates.headings[rows], log_odds[rows]
    chances = probability(odds)
    others = chances[:, None, :] * (1 - np.eye(size, dtype=np.float32))  # text, candidate, other candidate
    likelier = others * np.tri(size, dtype=np.float32)

    distinct, numbers = np.unique(headings, return_inverse=True)
    pairs = numbers[:, :, None] * len(distinct) + numbers[:, None, :]

    def between(relation: csr_array) -> np.ndarray:
        return relation[distinct][:, distinct].toarray().take(pairs)

    def products(values: np.ndarray) -> np.ndarray:
        return values @ values.transpose(0, 2, 1)

    above, parent, together = between(table.ancestors), between(table.parents), between(proposer.together)
    below, child = above.transpose(0, 2, 1), parent.transpose(0, 2, 1)
    branches = table.branches[headings]
    same_category = products(branches[:, :, : BRANCHES.index("Z") + 1]) > 0
    nearness = products(table.vectors[headings])
    counts = proposer.counts[headings]
    given_other = together / (counts[:, None, :] + 2)
    expected = counts[:, :, None] * counts[:, None, :] / proposer.labels.shape[0]
    lift = np.log((together + 0.5) / (expected + 0.5))
    places = candidates.places[rows]
    same_words = (places[:, :, None] == places[:, None, :]) & (places[:, :, None] != 0)
    total = np.broadcast_to(chances.sum(axis=1, keepdims=True), chances.shape)

    columns = [odds, chances, total, np.broadcast_to(np.log1p(np.arange(size)), odds.shape), likelier.sum(axis=2)]
    for relation in (above, below, parent, child, same_category, same_words, np.maximum(nearness, 0) ** 3, given_other):
        columns += [
            (relation * others).max(axis=2),
            (relation * likelier).max(axis=2),
            np.log1p((relation * others).sum(axis=2)),
        ]
    columns += [(lift * others).sum(axis=2) / total, (lift * others).min(axis=2), (lift * others).max(axis=2)]
    columns += [
        (nearness * others).sum(axis=2) / total,
        nearness[:, :, 0],
        (lift * others * (nearness > 0.5)).sum(axis=2),
    ]
    features = np.hstack(
        [np.stack(columns, axis=2).reshape(rows.size, -1), candidates.features[rows.ravel()]], dtype=np.float32
    )

    by_branch = (branches * chances[:, :, None]).max(axis=1)
    summaries = np.column_stack(
        [
            total[:, 0],
            chances.take([0, 1, 2, 4, 7], axis=1, mode="clip"),
            by_branch,
            candidates.signs,
        ]
    )
    return Shortlist(headings, places > LEAD_WORDS, features, summaries.astype(np.float32))
