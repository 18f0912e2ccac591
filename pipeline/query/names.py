"""Finds headings by what people call them: MeSH names and entry terms, everyday words, plurals, British spellings."""

import re
from functools import cached_property, lru_cache
from pathlib import Path

from model.mesh.lexicon import Lexicon, load_lexicon
from model.mesh.vocabulary import CHECK_TAGS, Vocabulary, load_vocabulary, term_key
from pipeline.query.words import word_test

_BRITISH = [
    (re.compile(british), american)
    for british, american in [
        (r"ae(?=\w)", "e"),
        (r"oe(?=\w\w|a)", "e"),
        (r"(?<=\w{3})our", "or"),
        (r"(?<=\w{3})is(?=ation|e[ds]?\b|ing)", "iz"),
        (r"(?<=\w[tb])re(?=s?\b)", "er"),
        (r"sulph", "sulf"),
        (r"\bageing", "aging"),
        (r"gramme", "gram"),
    ]
]


class Names:
    def __init__(self, home: Path | None) -> None:
        self.vocabulary = load_vocabulary(home)
        self._home = home

    @cached_property
    def lexicon(self) -> Lexicon:
        return load_lexicon(self._home)

    def headings(self, text: str) -> tuple[str, ...]:
        """What the text means under [mh]: MeSH's own heading if it has one, and otherwise the lexicon's."""
        if heading := self.vocabulary.find(text):
            return (heading.ui,)
        # A newer MeSH may have dropped the name by which a saved query calls a heading.
        if (bundled := load_vocabulary().find(text)) and bundled.ui in self.vocabulary:
            return (bundled.ui,)
        return self.subjects(text)

    def subjects(self, text: str) -> tuple[str, ...]:
        """What untagged words mean: MeSH's heading and the lexicon's."""
        for form in _forms(term_key(text)):
            heading = self.vocabulary.find(form)
            if uis := ((heading.ui,) if heading else ()) + self.lexicon.find(form):
                return tuple(dict.fromkeys(uis))
        return ()

    def fitting(self, pattern: str) -> list[str]:
        """The headings with a name or entry term that fits a pattern with wildcards."""
        terms = self.vocabulary.terms_starting(pattern.partition("*")[0])
        return sorted({ui for key, ui in terms if word_test(pattern)(key)} - CHECK_TAGS)

    def nearest(self, text: str, limit: int = 3) -> list[str]:
        """The headings whose names or synonyms are spelt most like the text."""
        from rapidfuzz import fuzz, process

        keys, uis = _spellings(self.vocabulary, self.lexicon)
        close = process.extract(term_key(text)[:100], keys, scorer=fuzz.ratio, limit=limit * 8, score_cutoff=65)
        good = (uis[at] for _, score, at in close if score >= close[0][1] - 12)
        return list(dict.fromkeys(good))[:limit]


def _forms(key: str) -> list[str]:
    american = key
    for british, replacement in _BRITISH:
        american = british.sub(replacement, american)
    forms = [key, american]
    for form in dict.fromkeys(forms):
        # Short words are left alone, or "aid" would be AIDS and "new" News.
        if len(form) > 3:
            forms += [form + "s", re.sub("y$", "ies", form)]
        if len(form) > 4:
            forms += [form.removesuffix("s"), re.sub("ies$", "y", form), form.removesuffix(" s")]
    return list(dict.fromkeys(forms))


@lru_cache(maxsize=1)
def _spellings(vocabulary: Vocabulary, lexicon: Lexicon) -> tuple[list[str], list[str]]:
    everyday = [(key, ui) for key, uis in lexicon.terms.items() for ui in uis]
    pairs = [(key, ui) for key, ui in [*vocabulary.terms_starting(""), *everyday] if ui not in CHECK_TAGS]
    return [key for key, _ in pairs], [ui for _, ui in pairs]
