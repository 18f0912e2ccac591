"""NewsMeSH's second classifier (section 2.3): a pretrained encoder and a linear layer over depth-3 headings."""

import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from scipy.sparse import csr_array

from model.classifiers import health
from model.classifiers.base import Tagging, Text
from model.classifiers.ranking import best_as_major
from model.errors import NewsmeshError
from model.features import count_terms
from model.matrices import ranked_rows
from model.mesh.vocabulary import Vocabulary
from model.store import ModelStore

if TYPE_CHECKING:
    from model.classifiers.encoder import Encoder

PART = "transformer"


def require_torch() -> None:
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise NewsmeshError('The transformer needs PyTorch. In the source folder, run: pip install ".[transformer]"')


@dataclass(frozen=True)
class TransformerClassifier:
    encoder: "Encoder"
    health: health.HealthFilter

    def classify(self, texts: Sequence[Text], cutoff: float | None = None) -> list[Tagging]:
        scores = csr_array(self.encoder.probabilities(texts))
        ranked = ranked_rows(scores, self.encoder.uis, self.encoder.cutoff if cutoff is None else cutoff)
        return self.health.taggings(count_terms(texts), list(map(best_as_major, ranked)), cutoff)


def load(store: ModelStore, vocabulary: Vocabulary) -> TransformerClassifier:
    folder = store.path(PART)
    if not folder.exists():
        raise NewsmeshError("No transformer has been trained yet. Run `newsmesh train --method transformer FILE`.")
    require_torch()
    from model.classifiers.encoder import Encoder

    return TransformerClassifier(Encoder.load(folder), health.HealthFilter.load(store.path(health.PART)))
