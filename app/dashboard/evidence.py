"""Where in a text the words behind its headings are."""

import re
from collections.abc import Iterable

from pipeline.classifying import NamedHeading


def evidence_spans(text: str, headings: Iterable[NamedHeading]) -> list[tuple[int, int]]:
    phrases = sorted({phrase for heading in headings for phrase in heading.evidence if phrase}, key=len, reverse=True)
    if not phrases:
        return []
    # An acronym is evidence only in capitals: "WHO" is, and "who" is not.
    patterns = (re.escape(phrase) if phrase.isupper() else f"(?i:{re.escape(phrase)})" for phrase in phrases)
    return [match.span() for match in re.finditer(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)", text)]
