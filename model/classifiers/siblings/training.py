"""Trains a classifier for each node, on the records that fall under its parent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse import coo_array, csr_array
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from model.classifiers.neighbours import NeighbourIndex
from model.classifiers.siblings.classifier import SiblingModel, predictors
from model.classifiers.siblings.deciders import Forests, Regressions
from model.classifiers.siblings.evidence import NEIGHBOURS, Evidence, Tree
from model.corpora.records import Record
from model.features import count_terms
from model.mesh.vocabulary import Vocabulary
from model.training.options import Learner, Progress, no_progress

MIN_EXAMPLES = 20  # with the heading, and as many without
_MOST_EXAMPLES = 4000  # a few dozen predictors need no more

Estimator: TypeAlias = DecisionTreeClassifier | LogisticRegression | RandomForestClassifier


def new_estimator(learner: Learner) -> Estimator:
    if learner is Learner.ONE_RULE:
        return DecisionTreeClassifier(max_depth=1, random_state=0)
    if learner is Learner.FOREST:
        return RandomForestClassifier(30, min_samples_leaf=5, max_leaf_nodes=64, random_state=0)
    return LogisticRegression(solver="liblinear", intercept_scaling=10, tol=1e-3, random_state=0)


@dataclass(frozen=True)
class Examples:
    """The predictors of every indexed record, found without the record itself."""

    evidence: Evidence
    predictors: csr_array
    citations: np.ndarray  # how many other indexed records each one cites

    @classmethod
    def of(cls, records: Sequence[Record], index: NeighbourIndex, vocabulary: Vocabulary) -> "Examples":
        """`records` are those of the index, in its order."""
        evidence = Evidence(Tree.of(vocabulary, index.uis), index)
        nearest = index.nearest(count_terms([r.text for r in records]), NEIGHBOURS, np.arange(len(records)))
        cited = evidence.cited_records(set(record.cited) - {record.id} for record in records)
        return cls(evidence, predictors(evidence.counts(nearest, cited)), np.diff(cited.indptr))


def train_siblings(examples: Examples, learner: Learner, progress: Progress = no_progress) -> SiblingModel:
    tree = examples.evidence.tree
    fitted = _fit_nodes(examples, learner, progress)
    return SiblingModel(tree, (_regressions if learner is Learner.LOGISTIC else _forests)(fitted, len(tree)))


Fitted = Iterator[tuple[int, np.ndarray, Estimator]]  # a node, the columns of its predictors, and its classifier


def _fit_nodes(examples: Examples, learner: Learner, progress: Progress) -> Fitted:
    evidence, by_column, under = examples.evidence, examples.predictors.tocsc(), examples.evidence.under.tocsc()
    parents = np.flatnonzero(np.diff(under.indptr) >= 2 * MIN_EXAMPLES).tolist()
    for done, parent in enumerate(parents, 1):
        children, columns = evidence.tree.children(parent), evidence.columns(parent)
        rows = under.indices[under.indptr[parent] : under.indptr[parent + 1]]
        rows = np.random.default_rng(parent).permutation(rows)[:_MOST_EXAMPLES]
        inputs = by_column[:, columns].tocsr()[rows].toarray()
        targets = under[:, children.start : children.stop].tocsr()[rows].toarray() > 0
        for node, target in zip(children, targets.T, strict=True):
            if MIN_EXAMPLES <= target.sum() <= len(rows) - MIN_EXAMPLES:
                yield node, columns, new_estimator(learner).fit(inputs, target)
        progress("Telling siblings apart", done, len(parents))


def _regressions(fitted: Fitted, nodes: int) -> Regressions:
    biases = np.full(nodes, np.nan, np.float32)
    rows, columns, weights = [], [], []
    for node, used, regression in fitted:
        biases[node] = regression.intercept_[0]
        rows += used.tolist()
        columns += [node] * len(used)
        weights += regression.coef_[0].round(2).tolist()  # rounded, they compress to a third
    matrix = coo_array((weights, (rows, columns)), shape=(2 * nodes, nodes), dtype=np.float32).tocsr()
    matrix.eliminate_zeros()
    return Regressions(matrix, biases)


def _forests(fitted: Fitted, nodes: int) -> Forests:
    roots: dict[int, list[int]] = {}
    pieces = [(np.zeros(1), np.zeros(1), np.zeros((1, 2)), np.zeros(1))]  # an unused leaf, in case there is no tree
    splits = 1
    for node, used, estimator in fitted:
        for tree in (member.tree_ for member in getattr(estimator, "estimators_", [estimator])):
            roots.setdefault(node, []).append(splits)
            branches = np.column_stack([tree.children_left, tree.children_right])
            branches = splits + np.where(branches < 0, np.arange(tree.node_count)[:, np.newaxis], branches)
            pieces.append((used[np.maximum(tree.feature, 0)], tree.threshold, branches, tree.value[:, 0, 1]))
            splits += tree.node_count
    table = np.full((nodes, max(map(len, roots.values()), default=1)), -1, np.int32)
    for node, starts in roots.items():
        table[node] = starts
    kinds = (np.int32, np.float32, np.int32, np.float32)
    arrays = (np.concatenate(part).astype(kind) for part, kind in zip(zip(*pieces, strict=True), kinds, strict=True))
    return Forests(table, *arrays)
