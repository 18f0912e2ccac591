"""What the user can choose about training. This module is light, so that the command line can import it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

# The stage's name, how much of it is done, and how much there is if that is known.
Progress = Callable[[str, int, int | None], None]


def no_progress(stage: str, done: int, total: int | None) -> None:
    pass


class Learner(StrEnum):
    """What tells a heading from its siblings."""

    ONE_RULE = "one-rule"
    LOGISTIC = "logistic"
    FOREST = "forest"


@dataclass(frozen=True, slots=True)
class FineTuning:
    """The defaults are the NewsMeSH paper's."""

    encoder: str = "xlnet/xlnet-base-cased"
    epochs: int = 3
    learning_rate: float = 3e-5
    max_tokens: int = 256


@dataclass(frozen=True, slots=True)
class Options:
    fresh: bool | None = None  # None: add to the model in use if it has seen clearly more records than these
    hold_out_latest_year: bool = False  # records without a year could be of that year, and are left out too
    major_only: bool = False
    leave_out: tuple[str, ...] = ()  # branches, such as "Z" or "L01"
    min_records: int = 3  # that a heading needs to get a centroid
    sample: int = 100_000  # the most records for the methods that hold theirs in memory
    workers: int | None = None  # local processes; one for each core if None
    scheduler: str | None = None  # the address of a Dask cluster
    scratch: Path | None = None  # where parsed records wait; the data folder if None
    learner: Learner = Learner.LOGISTIC
    fine_tuning: FineTuning = FineTuning()
