"""Builds the bundled parts that fusion reads and that training on a user's texts leaves as they are."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pyarrow.parquet as pq

from model.classifiers.base import Text
from model.classifiers.fusion import names, vectors
from model.classifiers.fusion.distillation import distil_vectors, encode_with_teacher
from model.mesh.vocabulary import BUNDLED, load_vocabulary
from model.places.bundle import bundle_gazetteer
from model.places.gazetteer import GAZETTEER


def bundle_knowledge(
    mesh: Path, news: Sequence[Text], other_news: Sequence[Text], titles: Sequence[str], progress: Callable[[str], None]
) -> None:
    """`mesh` is the folder of descriptors.parquet and lay-texts.parquet. `news` is mostly on health, `other_news` is
    general, and `titles` are of MEDLINE records.
    """
    progress("Building the gazetteer")
    bundle_gazetteer(GAZETTEER, [*news, *other_news])
    progress("Learning names")
    names.save_names(BUNDLED / names.PART, list(load_vocabulary()), synonym_pairs(mesh))
    progress("Distilling word vectors, which takes several minutes")
    distilled = distil_vectors(news, titles, mesh / "descriptors.parquet", load_vocabulary(), encode_with_teacher)
    distilled.save(BUNDLED / vectors.PART)


def synonym_pairs(mesh: Path) -> Iterator[tuple[str, str]]:
    for row in pq.read_table(mesh / "descriptors.parquet").to_pylist():
        title = (row["wikipedia_title"] or "").replace("_", " ").partition(" (")[0]
        for phrase in [*row["entry_terms_extra"], *row["entry_terms_en_gb"], title]:
            if not load_vocabulary().find(phrase):
                yield phrase, row["ui"]
    for row in pq.read_table(mesh / "lay-texts.parquet").to_pylist():
        yield from (
            (phrase, row["ui"]) for phrase in [row["title"], *row["synonyms"]] if not load_vocabulary().find(phrase)
        )
