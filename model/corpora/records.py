"""A text with the headings that somebody gave it."""

from dataclasses import dataclass

from model.classifiers.base import Text


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    title: str
    body: str
    mesh: tuple[str, ...]
    major: tuple[str, ...] | None = None  # None where the source does not mark major topics
    health: bool | None = None  # None where the source does not say, as in MEDLINE
    year: int | None = None
    qualifiers: tuple[str, ...] = ()  # heading and subheading, as in "D008457/Q000453"
    cited: tuple[str, ...] = ()  # PMIDs
    medline: bool = False  # whether the id is a PMID

    @property
    def text(self) -> Text:
        return Text(self.title, self.body)
