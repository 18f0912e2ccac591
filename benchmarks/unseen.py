"""Trains fusion without any example of some diseases, and measures how well it finds them all the same."""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from model.classifiers import centroid, neighbours
from model.classifiers.fusion import classifier
from model.classifiers.fusion.training import train_fusion
from model.corpora.labelled import read_labelled
from model.evaluation.scores import Tally
from model.mesh.vocabulary import load_vocabulary
from model.store import ModelStore
from model.training.bundle import news_examples

DISEASES = [
    "Measles",
    "Cholera",
    "Hemorrhagic Fever, Ebola",
    "Meningitis, Meningococcal",
    "Dengue",
    "Malaria",
    "Plague",
    "Poliomyelitis",
    "Yellow Fever",
    "Encephalopathy, Bovine Spongiform",
    "Asthma",
    "Parkinson Disease",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data, vocabulary = parser.parse_args().data, load_vocabulary()
    hidden = {heading.ui for heading in map(vocabulary.find, DISEASES) if heading}
    dev = list(read_labelled(data / "labelled/dev.parquet"))

    def without(uis: list[str]) -> list[str]:
        return ["hidden" if ui in hidden else ui for ui in uis]

    with TemporaryDirectory() as folder:
        news = [record for path in news_examples(data, Path(folder)) for record in read_labelled(path)]
        store = ModelStore(draft=Path(folder))
        # MEDLINE must not speak for them either.
        index = neighbours.NeighbourIndex.load(store.path(neighbours.PART))
        replace(index, uis=without(index.uis)).save(Path(folder, neighbours.PART))
        centroids = centroid.Centroids.load(store.path(centroid.PART))
        replace(centroids, uis=without(centroids.uis)).save(Path(folder, centroid.PART))
        kept = [record for record in news if hidden.isdisjoint(record.mesh)]
        train_fusion(kept, store, vocabulary, Path(folder), print)
        models = {"hidden": classifier.load(store, vocabulary), "bundled": classifier.load(ModelStore(), vocabulary)}

    print(f"{len(hidden)} diseases; {len(news) - len(kept)} training texts left out")
    for name, model in models.items():
        taggings = model.classify([record.text for record in dev])
        found = [hidden & {heading.ui for heading in tagging.headings} for tagging in taggings]
        tally = Tally.of([(uis, hidden & set(record.mesh)) for uis, record in zip(found, dev, strict=True)])
        print(f"{name:<8} of {tally.expected} on dev: precision {tally.precision:.2f}, recall {tally.recall:.2f}")


if __name__ == "__main__":
    main()
