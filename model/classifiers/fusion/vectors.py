"""Word and heading vectors, which tell that "elderly" is near Aged though no training text may say so."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from model.features import Features, Terms
from model.matrices import load_arrays, save_arrays

PART = "vectors.npz"
_LEVELS = 31  # steps on each side of zero; more change no tag and compress worse


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-9))


@dataclass(frozen=True)
class Vectors:
    features: Features
    terms: np.ndarray  # a row for each of `features`
    uis: list[str]
    headings: np.ndarray  # a row of unit length for each of `uis`
    medline_counts: np.ndarray  # how many records in all of MEDLINE carry each of `uis`

    def embed(self, terms: Terms) -> np.ndarray:
        """A row of unit length for each text."""
        return unit(self.features.tfidf(terms) @ self.terms)

    def save(self, path: Path) -> None:
        arrays = {"uis": np.array(self.uis, "S"), "medline_counts": self.medline_counts}
        for name, vectors in (("terms", self.terms), ("headings", self.headings)):
            steps = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9) / _LEVELS
            arrays |= {name: np.rint(vectors / steps).astype(np.int8), f"{name}.steps": steps.astype(np.float16)}
        save_arrays(path, arrays | self.features.pack())

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_arrays(path)
        terms, headings = (arrays[name] * arrays[f"{name}.steps"].astype(np.float32) for name in ("terms", "headings"))
        uis = arrays["uis"].astype(str).tolist()
        return cls(Features.unpack(arrays), terms, uis, unit(headings), arrays["medline_counts"])
