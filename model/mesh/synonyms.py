"""Further names for headings ("breast cancer", "Zoloft"), learnt from tables that are not ours to pass on.

The bundled vocabulary has only the entry terms of each heading's preferred concept. Like the words of every other
model here, these are kept as hashes of stems, which recognise a phrase and cannot be read.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from model.matrices import load_arrays, save_arrays
from model.mesh.spelling import Spelling
from model.mesh.vocabulary import BUNDLED

PART = "synonyms.npz"
_MAX_WORDS = 5


@dataclass(frozen=True)
class Synonyms:
    stems: np.ndarray  # a row for each synonym, filled up with zeros, in order of the first
    forms: np.ndarray
    acronyms: np.ndarray
    uis: np.ndarray

    @classmethod
    def learn(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        """From pairs of a phrase and a heading id."""
        spelt = {(Spelling.of(phrase), ui) for phrase, ui in pairs if ", " not in phrase}
        rows = sorted((spelling, ui) for spelling, ui in spelt if 0 < len(spelling.stems) <= _MAX_WORDS)
        return cls(
            np.array([spelling.stems + (0,) * (_MAX_WORDS - len(spelling.stems)) for spelling, _ in rows], np.uint32),
            np.array([spelling.form for spelling, _ in rows], np.uint32),
            np.array([spelling.acronym for spelling, _ in rows], np.uint32),
            np.array([ui for _, ui in rows], "S"),
        )

    def starting(self, stem: int) -> list[tuple[Spelling, str]]:
        """The synonyms whose first word has this stem, each with its heading id."""
        firsts = self.stems[:, 0]
        rows = slice(firsts.searchsorted(np.uint32(stem)), firsts.searchsorted(np.uint32(stem), "right"))
        columns = (column[rows].tolist() for column in (self.stems, self.forms, self.acronyms, self.uis))
        return [
            (Spelling(tuple(filter(None, stems)), form, acronym), ui.decode())
            for stems, form, acronym, ui in zip(*columns, strict=True)
        ]

    def save(self, path: Path) -> None:
        # Column by column in memory, so that the first stems can be searched where they lie.
        save_arrays(path, vars(self) | {"stems": np.asfortranarray(self.stems)})


@cache
def load_synonyms() -> Synonyms:
    return Synonyms(**load_arrays(BUNDLED / PART))
