"""Which language a text is in. Doubt counts for English, since a wrong guess leaves an article untagged."""

import re

from model.classifiers.base import Text

ENGLISH = "en"

_SAMPLE_CHARACTERS = 1000
_WORD = re.compile(r"[^\W\d_]+")
# Common in English, and next to unknown in other languages.
_FUNCTION_WORDS = re.compile(
    r"\b(?:the|and|of|to|with|for|that|from|have|has|been|were|are|this|their|they|said|says|after|would|which|what"
    r"|how|why|its|it|not|you|your|could|new)\b"
)
_PLAINLY_ENGLISH = 0.12  # share of function words
# Log-likelihood over English. A headline such as "Chikungunya virus" reaches 34; a French one typically has 90.
_MARGIN = 40.0
# Species names look Latin, and surnames look Luxembourgish.
_NEVER = frozenset({"la", "lb"})


def detect_language(text: Text) -> str:
    """The text's ISO 639-1 code."""
    written = f"{text.title[:_SAMPLE_CHARACTERS]} {text.body[:_SAMPLE_CHARACTERS]}"
    sample = written.lower()
    if len(_FUNCTION_WORDS.findall(sample)) >= _PLAINLY_ENGLISH * len(_WORD.findall(sample)):
        return ENGLISH  # most articles end here, which saves loading the detector
    import py3langid

    if not written.isupper():
        # Names say nothing of the language around them: "Dengue fever - Côte d'Ivoire".
        first, *others = written.split()
        sample = " ".join([first.lower(), *(word for word in others if word == word.lower())])
    scores = {code: score for code, score in py3langid.rank(sample) if len(code) == 2 and code not in _NEVER}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] - scores[ENGLISH] > _MARGIN else ENGLISH
