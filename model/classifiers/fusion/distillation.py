"""Makes the bundled `Vectors`: a sentence encoder reads many short passages, and the words learn to add up to its
vector for each. Only this step needs torch; training and tagging use the result.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from scipy.sparse import csr_array

from model.classifiers.base import Text
from model.classifiers.fusion.vectors import Vectors, unit
from model.features import Frequencies, count_terms
from model.mesh.vocabulary import Vocabulary

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 160
_TERMS = 50_000
_NEWS_PASSAGES, _TITLES, _SYNONYMS = 110_000, 40_000, 50_000
_PASSAGE_WORDS, _NOTE_WORDS = 16, 28
_PENALTY = 0.15
_STEPS = 30

Encoder = Callable[[Sequence[str]], np.ndarray]


def distil_vectors(
    news: Sequence[Text], titles: Sequence[str], descriptors: Path, vocabulary: Vocabulary, encode: Encoder
) -> Vectors:
    """`titles` are of MEDLINE records. `descriptors` is a table of `ui`, `scope_note` and `medline_count`."""
    rows = {
        row["ui"]: row for row in pq.read_table(descriptors, columns=["ui", "scope_note", "medline_count"]).to_pylist()
    }
    headings = [heading for heading in vocabulary if heading.ui in rows]
    names = [" ".join(reversed(heading.name.split(", "))) for heading in headings]
    notes = [
        f"{name}: {' '.join((rows[heading.ui]['scope_note'] or '').split()[:_NOTE_WORDS])}"
        for name, heading in zip(names, headings, strict=True)
    ]
    synonyms = [term for heading in headings for term in heading.entry_terms if "," not in term]
    sentences = [passage for text in news for passage in _passages(text)]
    passages = _sample(sentences, _NEWS_PASSAGES) + _sample(titles, _TITLES) + _sample(synonyms, _SYNONYMS)
    word_counts = Counter(re.findall(r"[a-z]{3,}", " ".join([*sentences, *titles, *names]).lower()))
    passages = names + notes + passages + sorted(word for word, count in word_counts.items() if count >= 3)

    targets = encode(passages)
    targets -= targets.mean(axis=0)
    axes = np.linalg.eigh(targets.T @ targets)[1][:, ::-1][:, :DIMENSIONS]
    targets = targets @ axes
    terms = count_terms([Text("", passage) for passage in passages])
    features = Frequencies.of(terms).features(min_words=3, min_phrases=12, limit=_TERMS)
    counts = [rows[heading.ui]["medline_count"] or 0 for heading in headings]
    return Vectors(
        features,
        _least_squares(features.tfidf(terms), targets),
        [heading.ui for heading in headings],
        unit(targets[: len(names)] + targets[len(names) : 2 * len(names)]),
        np.nan_to_num(counts).astype(np.int32),
    )


def encode_with_teacher(passages: Sequence[str]) -> np.ndarray:
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(TEACHER), AutoModel.from_pretrained(TEACHER).eval()
    tokens = tokenizer(list(passages), truncation=True, max_length=56)["input_ids"]
    lengths = np.array([len(row) for row in tokens])
    vectors = np.zeros((len(passages), model.config.hidden_size), np.float32)
    with torch.inference_mode():
        model.to(torch.bfloat16)
        for length in np.unique(lengths):  # passages of one length need no padding
            rows = np.flatnonzero(lengths == length)
            for batch in np.array_split(rows, len(rows) * length // 1024 + 1):
                states = model(torch.tensor([tokens[row] for row in batch])).last_hidden_state
                vectors[batch] = states.float().mean(dim=1).numpy()
    return unit(vectors)


def _passages(text: Text) -> Iterable[str]:
    for sentence in [text.title, *re.split(r"(?<=[a-z]{2}[.!?])\s|\n", text.body[:2000])]:
        words = sentence.split()
        for start in range(0, len(words) - 3, _PASSAGE_WORDS):
            yield " ".join(words[start : start + _PASSAGE_WORDS])


def _sample(items: Sequence[str], count: int) -> list[str]:
    distinct = sorted(set(items))
    return random.Random(0).sample(distinct, min(count, len(distinct)))


def _least_squares(inputs: csr_array, targets: np.ndarray) -> np.ndarray:
    """Ridge regression by preconditioned conjugate gradients. SciPy's solvers take one column of targets at a time."""
    transposed = inputs.T.tocsr()
    diagonal = (transposed.power(2).sum(axis=1) + _PENALTY).astype(np.float32)[:, None]
    residual = transposed @ targets
    weights, direction, previous = np.zeros_like(residual), np.zeros_like(residual), np.float32(1)
    for _ in range(_STEPS):
        step = residual / diagonal
        current = (residual * step).sum(axis=0) + np.float32(1e-20)
        direction = step + direction * (current / previous)
        image = transposed @ (inputs @ direction) + _PENALTY * direction
        length = current / ((direction * image).sum(axis=0) + np.float32(1e-20))
        weights += length * direction
        residual -= length * image
        previous = current
    return weights
