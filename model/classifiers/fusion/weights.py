"""Everything that training fusion produces, and its file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from model.classifiers.fusion.examples import Examples
from model.classifiers.fusion.network import Committee
from model.matrices import load_arrays, save_arrays

PART = "fusion.npz"
_COMMITTEES = ("first_pass", "second_pass", "major", "health")


@dataclass(frozen=True)
class Weights:
    examples: Examples
    first_pass: Committee  # each candidate by itself
    second_pass: Committee  # each shortlisted heading among the others
    major: Committee  # whether a heading is a major topic
    health: Committee  # without networks if every example was about health
    cutoff: float
    major_cutoff: float
    uses_centroids: bool

    def save(self, path: Path) -> None:
        arrays = self.examples.pack() | {"settings": np.array([self.cutoff, self.major_cutoff, self.uses_centroids])}
        for name in _COMMITTEES:
            arrays |= getattr(self, name).pack(name)
        save_arrays(path, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_arrays(path)
        first_pass, second_pass, major, health = (Committee.unpack(arrays, name) for name in _COMMITTEES)
        cutoff, major_cutoff, uses_centroids = arrays["settings"].tolist()
        examples = Examples.unpack(arrays)
        return cls(examples, first_pass, second_pass, major, health, cutoff, major_cutoff, bool(uses_centroids))
