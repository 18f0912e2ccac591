"""The figures of docs/methods.md: every method on abstracts and on news, Kehoe and Torvik's Table 2, Joubert's rate."""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from model.classifiers import cooccurrence, neighbours, transformer
from model.classifiers.siblings.training import Examples, new_estimator
from model.corpora.labelled import read_labelled
from model.corpora.records import Record
from model.evaluation.analysis import TOPIC_DEPTHS, tag_records, topic_results
from model.evaluation.majors import major_scores, rank_majors
from model.evaluation.scores import heading_pairs, score
from model.mesh.vocabulary import Vocabulary, load_vocabulary
from model.store import ModelStore
from model.tagger import METHODS, load_tagger
from model.training.options import Learner

# The paper's three problems, as parent and child. MeSH has since put 2-Ring under Fused-Ring.
PROBLEMS = [
    ("Heterocyclic Compounds", "Heterocyclic Compounds, 2-Ring"),
    ("Diagnostic Techniques, Neurological", "Neuroimaging"),
    ("Dementia", "Alzheimer Disease"),
]
FOLDS = 10


def compare_methods(sets: dict[str, list[Record]], home: Path | None, vocabulary: Vocabulary) -> None:
    for method in METHODS:
        if method == "transformer" and not ModelStore(home).path(transformer.PART).exists():
            print("transformer: not trained; give --home a data folder that has one")
            continue
        tagger = load_tagger(method, home)
        for name, records in sets.items():
            began = time.process_time()
            taggings = list(tag_records(tagger, records))
            speed = len(records) / (time.process_time() - began)
            scores = "  ".join(f"{key} {value:.3f}" for key, value in score(records, taggings, vocabulary).items())
            print(f"{method:<13}{name:<13}{scores}  texts/CPU s {speed:,.0f}")
            if not records[0].medline:
                topics = topic_results(records, heading_pairs(records, taggings), vocabulary)
                at = TOPIC_DEPTHS.index(3)
                print(f"{'':<13}depth3:", "; ".join(f"{t.name} ({t.texts}) {t.by_depth[at].f1:.2f}" for t in topics))


def table_2(records: list[Record], vocabulary: Vocabulary) -> None:
    examples = Examples.of(records, neighbours.NeighbourIndex.train(records), vocabulary)
    evidence, citing = examples.evidence, examples.citations >= 2
    print(f"\nKehoe and Torvik, {FOLDS}-fold: precision, recall, F, AUROC. {citing.sum():,} records cite two others.")
    for names in PROBLEMS:
        above, below = (heading.tree_numbers for heading in map(vocabulary.find, names) if heading)
        number, child = next((a, b) for a in above for b in below if b.startswith(a + "."))
        parent, node = evidence.tree.node_of[number], evidence.tree.node_of[child]
        in_family, target = evidence.under[:, [parent, node]].toarray().T > 0
        columns = np.union1d(evidence.columns(parent), [node, node + len(evidence.tree)])
        inputs = examples.predictors[:, columns].toarray()
        similar, cited = np.hsplit(inputs, 2)
        variants = [("Absim", similar, in_family)]
        variants += [(n, x, in_family & citing) for n, x in (("Absim", similar), ("Cit", cited), ("Both", inputs))]
        for kind, x, rows in variants:
            print(
                f"{names[1]:<31}{kind:<6}{target[rows].sum():>5} of {rows.sum():<6}",
                cross_validate(x[rows], target[rows]),
            )


def cross_validate(inputs: np.ndarray, target: np.ndarray) -> str:
    if min(target.sum(), (~target).sum()) < FOLDS:
        return "too few of one class"
    results = []
    for learner in Learner:
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
        chances = cross_val_predict(new_estimator(learner), inputs, target, cv=folds, method="predict_proba")[:, 1]
        # The paper does not say how it averages. Weighting both classes fits its recalls, which track its F-scores.
        figures = precision_recall_fscore_support(target, chances >= 0.5, average="weighted", zero_division=0)[:3]
        results.append(f"{learner} " + " ".join(f"{value:.2f}" for value in (*figures, roc_auc_score(target, chances))))
    return " | ".join(results)


def joubert(sets: dict[str, list[Record]], home: Path | None) -> None:
    graph = cooccurrence.CooccurrenceGraph.load(ModelStore(home).path(cooccurrence.PART))
    print("\nJoubert: records, accuracy rate, proportion")
    for name, records in sets.items():
        records = [record for record in records if record.major]
        rankings = {
            "chance": [{} for _ in records],
            "graph": [dict(zip(record.mesh, graph.scores(record.mesh), strict=True)) for record in records],
            "fusion": map(major_scores, records, tag_records(load_tagger("fusion", home), records, cutoff=0)),
        }
        for ranking, scores in rankings.items():
            found = rank_majors(zip(records, scores, strict=True))
            print(f"{name:<13}{ranking:<8}{found.records:>6} {found.accuracy_rate:.2f} {found.proportion:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--home", type=Path, help="a data folder whose model to use, such as one with a transformer")
    parser.add_argument("--only", choices=["methods", "table2", "joubert"])
    arguments = parser.parse_args()
    vocabulary = load_vocabulary(arguments.home)
    sets = {name: list(read_labelled(arguments.data / f"{name}.parquet")) for name in ("medline/test", "labelled/dev")}
    if arguments.only in (None, "methods"):
        compare_methods(sets, arguments.home, vocabulary)
    if arguments.only in (None, "table2"):
        table_2(list(read_labelled(arguments.data / "medline/train.parquet")), vocabulary)
    if arguments.only in (None, "joubert"):
        joubert(sets, arguments.home)


if __name__ == "__main__":
    main()
