"""The NewsMeSH paper's test: train on everything but the latest year, and test on that year."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from model.mesh import lexicon, vocabulary
from model.training.options import Options, Progress
from model.training.trainer import Outcome, train


@contextmanager
def trained_without_latest_year(
    paths: Sequence[Path], method: str, home: Path, options: Options, progress: Progress
) -> Iterator[tuple[Path, Outcome]]:
    """A passing data folder with the method trained on the earlier years, and the outcome, which has the rest."""
    home.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="holdout-", dir=home) as folder:
        for name in (vocabulary.FILE_NAME, lexicon.FILE_NAME):
            if (home / name).exists():
                shutil.copy(home / name, folder)
        options = replace(options, fresh=True, hold_out_latest_year=True)
        yield Path(folder), train(paths, method, Path(folder), options, progress)
