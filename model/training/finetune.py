"""Fine-tunes the `transformer` method. Importing this module needs the `transformer` extra."""

import math
import random
from collections.abc import Sequence

import numpy as np
import torch

from model.classifiers.encoder import Encoder
from model.corpora.records import Record
from model.errors import NewsmeshError
from model.evaluation.scores import cut_numbers
from model.matrices import indicator
from model.mesh.vocabulary import Vocabulary
from model.training.options import FineTuning, Progress

DEPTH = 3
BATCH = 16
# The new layer starts from nothing, so it has to learn much faster than the encoder.
HEAD_LEARNING_RATE = 5e-3
_HELD_OUT = 300  # records that choose the cut-off, and a tenth of all at most


def fine_tune(records: Sequence[Record], vocabulary: Vocabulary, options: FineTuning, progress: Progress) -> Encoder:
    """Binary cross-entropy over the headings at depth 3 that the records fall under."""
    records = random.Random(0).sample(records, len(records))
    heading_at = {number: heading.ui for heading in vocabulary for number in heading.tree_numbers}
    labels = [
        {heading_at[n] for ui in record.mesh for n in cut_numbers(vocabulary, ui, DEPTH) if n in heading_at}
        for record in records
    ]
    uis = sorted(set().union(*labels))
    if not uis or len(records) < 10:
        raise NewsmeshError("A transformer needs at least 10 records with headings to learn from.")
    targets = indicator(labels, {ui: column for column, ui in enumerate(uis)})
    texts = [record.text for record in records]
    held_out = min(_HELD_OUT, len(records) // 10)

    torch.manual_seed(0)
    encoder = Encoder(options.encoder, uis, options.max_tokens)
    # Starting each heading at its base rate saves the first thousands of steps.
    rates = torch.tensor(targets.sum(axis=0) / (len(records) + 1))
    encoder.head.load_state_dict({"weight": torch.zeros_like(encoder.head.weight), "bias": rates.logit()})
    optimiser = torch.optim.AdamW(
        [{"params": encoder.body.parameters()}, {"params": encoder.head.parameters(), "lr": HEAD_LEARNING_RATE}],
        lr=options.learning_rate,
        fused=True,
    )
    steps = options.epochs * math.ceil((len(records) - held_out) / BATCH)
    warm_up = max(1, steps // 20)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / warm_up, 1 - n / steps))

    encoder.train()
    shuffler = np.random.default_rng(0)
    for _ in range(options.epochs):
        order = shuffler.permutation(np.arange(held_out, len(records)))
        for start in range(0, len(order), BATCH):
            rows = order[start : start + BATCH]
            logits = encoder([texts[row] for row in rows])
            wanted = torch.from_numpy(targets[rows].toarray()).to(encoder.device)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum") / len(rows)
            loss.backward()
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            progress("Fine-tuning", schedule.last_epoch, steps)

    encoder.cutoff = _best_cutoff(encoder.probabilities(texts[:held_out]), targets[:held_out].toarray() > 0)
    return encoder


def _best_cutoff(scores: np.ndarray, truth: np.ndarray) -> float:
    def f1(cutoff: float) -> float:
        return 2 * (truth & (scores >= cutoff)).sum() / max(truth.sum() + (scores >= cutoff).sum(), 1)

    return max((step / 50 for step in range(2, 36)), key=f1)
