"""The way in to tagging: any method by name, with the language and the places of each text added."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from threading import Lock

from model.classifiers.base import Classifier, Tagging, Text
from model.errors import NewsmeshError
from model.language import ENGLISH, detect_language
from model.mesh.lexicon import lexicon_files
from model.mesh.vocabulary import load_vocabulary
from model.places.gazetteer import load_gazetteer
from model.store import ModelStore

# Each module has `load(store, vocabulary)`, and is imported only when its method is asked for.
_MODULES = {
    "fusion": "model.classifiers.fusion.classifier",
    "centroid": "model.classifiers.centroid",
    "exemplar": "model.classifiers.exemplar",
    "siblings": "model.classifiers.siblings.classifier",
    "cooccurrence": "model.classifiers.cooccurrence",
    "transformer": "model.classifiers.transformer",
}
METHODS = tuple(_MODULES)

_MAX_CHARACTERS = 100_000  # a text is about what its first 15,000 words are about
_loading = Lock()


@dataclass(frozen=True)
class Tagger:
    method: Classifier

    def classify(self, texts: Sequence[Text], cutoff: float | None = None) -> list[Tagging]:
        texts = [Text(text.title[:_MAX_CHARACTERS], text.body[:_MAX_CHARACTERS]) for text in texts]
        languages = [detect_language(text) for text in texts]
        english = [text for text, language in zip(texts, languages, strict=True) if language == ENGLISH]
        taggings = iter(self.method.classify(english, cutoff) if english else ())
        gazetteer = load_gazetteer()
        return [
            replace(next(taggings), places=gazetteer.labels(text))
            if language == ENGLISH
            else Tagging(health=False, headings=(), language=language)
            for text, language in zip(texts, languages, strict=True)
        ]


def load_tagger(method: str = "fusion", home: Path | None = None) -> Classifier:
    """The method with the data folder's model. It is loaded once, and again when its version changes."""
    with _loading:
        return _load(method, home, model_version(method, home))


def model_version(method: str = "fusion", home: Path | None = None) -> str:
    """An id that changes whenever the method's tags would. Nothing is loaded to find it."""
    if method not in METHODS:
        raise NewsmeshError(f"There is no method {method!r}. Choose one of: {', '.join(METHODS)}.")
    digest = hashlib.sha256(ModelStore(home).version().encode())
    for path in lexicon_files(home) if method == "fusion" else ():
        digest.update(b"\n".join(path.read_bytes().splitlines()))  # git may check the file out with other line ends
    return f"{method}-{digest.hexdigest()[:12]}"


@lru_cache(maxsize=3)
def _load(method: str, home: Path | None, _version: str) -> Tagger:
    return Tagger(import_module(_MODULES[method]).load(ModelStore(home), load_vocabulary(home)))
