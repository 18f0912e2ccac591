"""The choices that shape a trend."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from model.errors import NewsmeshError
from pipeline.archive.files import KINDS


@dataclass(frozen=True, slots=True)
class View:
    by: Literal["day", "week", "month"] = "week"
    first: date | None = None
    last: date | None = None
    of: Literal["news", "health"] = "news"  # what a share is a share of
    kinds: tuple[str, ...] = ()  # of the feeds behind shares; by default the general ones, or all if there is none
    steady: bool = False  # count only the feeds that were collected throughout

    def __post_init__(self) -> None:
        choices = [(self.by, ("day", "week", "month")), (self.of, ("news", "health"))]
        for chosen, allowed in [*choices, *((kind, KINDS) for kind in self.kinds)]:
            if chosen not in allowed:
                raise NewsmeshError(f"“{chosen}” is not one of: {', '.join(allowed)}.")
        if self.first and self.last and self.first > self.last:
            raise NewsmeshError(f"The range starts on {self.first}, after its end on {self.last}.")
