"""What pages put around a story: consent notices, paywall offers and other stories' headlines.

Any of it could give an article a heading that it is not about. What the markup gives away is cut from the tree,
which also leaves trafilatura less to do. What only its wording gives away is cut from the extracted lines.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from lxml import etree
from lxml.html import HtmlElement

NEVER_STORY = (
    "style",
    "svg",
    "link",
    "nav",
    "footer",
    "iframe",
    "button",
    "select",
    "input",
    "dialog",
    "img",
    "source",
)
HEADINGS = ("h2", "h3", "h4", "h5", "h6")
INLINE = frozenset({"span", "strong", "b", "em", "i", "u", "font", "small"})
HEADLINE_WORDS = 4  # a shorter link is a name or a menu entry
LABEL_LENGTH = 80
HEADLINE_LENGTH = 200
TEASER_LENGTH = 350  # a headline with a sentence about it
NOTICE_LENGTH = 1500

_OTHER_STORIES = r"""
    (?:(?:the\ )?latest|top|more|other|related|recent|popular|trending|breaking|recommended|similar|featured
      |today['’]s\ top)
      (?:\ \w+)?\ (?:news|stories|story|headlines|articles?|posts|coverage|content|links|reading|videos?)
    |most[\ -](?:read|popular|viewed|shared|watched|commented|recent)(?:\ \w+){0,2}
    |more\ (?:from|on|in|like|about)\ [^.:!?]{2,30}
    |(?:you|readers)\ (?:may|might|could|will)\ (?:also\ )?(?:like|enjoy|be\ interested\ in|have\ missed)
    |read\ (?:more|next|also|this\ next)|(?:also|must|now)[\ -]read|see\ also|also\ on\ [^.:!?]{2,30}
    |related|trending(?:\ now|\ today)?|popular(?:\ now)?|latest|recommended(?:\ for\ you)?|up\ next|headlines
    |don['’]t\ miss|in\ other\ news|also\ in\ the\ news|in\ case\ you\ missed\ it|editor['’]?s['’]?\ picks?
    |what\ to\ read\ next|elsewhere\ on\ [^.:!?]{2,30}|people\ are\ (?:also\ )?reading
    |(?:à\ )?lire\ aussi|lesen\ sie\ auch|mehr\ zum\ thema|auch\ interessant|(?:lee|leer)\ también
"""
LABEL = re.compile(rf"\W*(?:{_OTHER_STORIES})\W*", re.IGNORECASE | re.VERBOSE)
LABELLED_HEADLINE = re.compile(rf"\W*(?:{_OTHER_STORIES})\s*(?::|\||>>|»)", re.IGNORECASE | re.VERBOSE)
SENTENCE_END = re.compile(r"[.:;。][\"'”’)\]]*$")


class Notice:
    """Wordings, in lower case. They are slow to search for, so they only see lines that hold one of the clues."""

    def __init__(self, clues: tuple[str, ...], *wordings: str) -> None:
        self._clue = re.compile("|".join(clues))
        self._wording = re.compile("|".join(wordings))

    def is_in(self, line: str) -> bool:
        """Whether the page itself says it. In quotation marks, somebody in the story does."""
        lower = line.lower()
        found = len(line) <= NOTICE_LENGTH and self._clue.search(lower) and self._wording.search(lower)
        return sum(lower.count(mark, 0, found.start()) for mark in '"“”') % 2 == 0 if found else False


# Notices speak to the reader ("we", "you", commands), which tells them from news about cookies or subscriptions.
CONSENT = Notice(
    ("cookie", "privacy", "consent", "device", "partners", "vendors", "t all", "your ", "personali", "continue"),
    r"\b(?:we|(?:this|our) (?:web)?site)\b[^.]{0,60}\b(?:uses?|using|stores?|place|set)\b[^.]{0,40}"
    r"\bcookies\b(?=[.,]| (?:to|and|on|for|in|or|so|that|which)\b)",
    r"\b(?:accept|reject|allow|decline|manage|enable) (?:(?:all|our|your|optional|additional) )*cookies",
    r"\b(?:our|the) use of (?:\w+ )?cookies|\bcookies? (?:policy|settings|preferences|notice|consent|choices)",
    r"\bcookies (?:and|or) (?:similar|other|data|device) (?:tech|track|ident|to )",
    r"\b(?:essential|necessary|analytics) cookies (?:are|help|allow)|\bthese cookies (?:help|allow|enable|collect)",
    r"\bwe (?:value|care about|respect) your privacy|\byour privacy (?:choices|settings|matters|is important)",
    r"\bwe and our (?:\d+ )?(?:\w+ )?(?:partners|vendors)\b[^.]{0,80}\b(?:data|device|information|cookies)",
    r"\baccess information on (?:a|your) device|\b(?:choose|click|select)(?:ing)? (?:to |on )?\W?(?:accept|reject) all",
    r"\byou (?:can|may) (?:withdraw|change|manage) (?:or \w+ )?your (?:consent|choices|preferences)",
    r"\bpersonali[sz]ed (?:ads|advertising|content) and (?:content|ads)|^before you continue\b",
    r"\b(?:utilisons|utilise) des cookies|\b(?:verwenden|verwendet|nutzen) cookies|\b(?:usamos|utilizamos) cookies",
)
PAYWALL = Notice(
    ("subscri", "reading", "to read", "and read", "member", "account", "unlock", "access", "continue", "your ",
     "cancel", "limit", "free", "abonn", "weiterlesen"),
    r"\b(?:subscribe|sign (?:in|up)|log ?in|register)\b[^.]{0,50}\b(?:to|and) "
    r"(?:continue(?:\W*$| reading)|keep reading|unlock|read (?:on|more|this|the (?:full|rest|whole)))",
    r"\bto (?:continue|keep|carry on) reading(?:[,.!:]|$| this| the| our| you| subs| please| sign| log)",
    r"^(?:continue|keep) reading (?:with|for|by)\b",
    r"\bto read (?:this|the (?:full|rest of \w+|whole)) (?:article|story)\b[^.]{0,40}\b(?:subscri|log|sign|regist)",
    r"\balready (?:an?|have an?) (?:\w+ )?(?:subscriber|member|account|subscription) ?\?",
    r"\bthis (?:\w+ )?(?:article|story|content|post) is (?:\w+ ){0,3}(?:for|to) (?:\w+ ){0,2}(?:subscribers|members)",
    r"^\W*(?:subscribers?|members?)[ -]only(?: (?:content|article|story)|\W*$)",
    r"\byou(?:['’]ve| have) (?:reached|read|used)\b[^.]{0,40}\b(?:articles?|stories)\b",
    r"(?:^|[.!?] )(?:get|enjoy|unlock)\b[^.]{0,20}\b(?:unlimited|full) (?:digital )?access",
    r"(?:^|[.!?] )(?:subscribe (?:now|today|for|from)|become a (?:\w+ )?subscriber|unlock (?:this|the full) \w+)",
    r"(?:^|[.!?] )(?:start your (?:\w+ )?(?:trial|subscription)|choose your (?:plan|subscription))",
    r"\bcancel (?:at )?any ?time[.!]?$|\bréservée? aux abonnés|\bdéjà abonné|\bjetzt weiterlesen",
)  # fmt: skip
_SCRIPTS = etree.XPath("//script[not(@type='application/ld+json')]")


class Story(NamedTuple):
    lines: list[str]
    paywalled: bool = False  # an offer stands where the story should go on
    consent: bool = False  # a consent notice was taken out


def prune(tree: HtmlElement) -> None:
    """Cuts what the markup shows to be no part of the story."""
    for script in _SCRIPTS(tree):
        script.tag = "style"  # structured data stays: it sometimes holds the only copy of the body
    etree.strip_elements(tree, *NEVER_STORY, with_tail=False)
    _drop(_labelled_lists(tree))
    _drop(_linked_headlines(tree))


def prune_notices(tree: HtmlElement, also: Collection[str]) -> None:
    """Cuts consent notices and the given lines, so that they cannot outweigh a short story."""
    leaves = (block for block in tree.iter("p", "li", "div") if _is_leaf(block))
    _drop(leaf for leaf in leaves if _text(leaf) in also or CONSENT.is_in(_text(leaf)))


def story(text: str) -> Story:
    """The lines of an extracted text that are the story's own."""
    kept: list[str] = []
    among_headlines = consent = False
    lines = text.splitlines()
    for line in lines:
        if len(line) < LABEL_LENGTH and LABEL.fullmatch(line):
            among_headlines = True
        elif among_headlines and len(line) < HEADLINE_LENGTH and (line[:2] == "- " or not SENTENCE_END.search(line)):
            continue
        elif CONSENT.is_in(line):
            consent = True
        elif PAYWALL.is_in(line):
            # An offer goes on for paragraphs, with benefits and prices. A plea within a whole story is one line.
            if len(text) < 2 * NOTICE_LENGTH and sum(map(len, kept)) < NOTICE_LENGTH:
                return Story(kept, True, consent)
        elif not (len(line) < TEASER_LENGTH and LABELLED_HEADLINE.match(line)):
            among_headlines = False
            kept.append(line)
    return Story(kept, False, consent)


def _drop(elements: Iterator[HtmlElement]) -> None:
    for element in list(elements):
        if element.getparent() is not None:
            element.drop_tree()


def _text(element: HtmlElement) -> str:
    return " ".join(element.text_content().split())


def _is_leaf(block: HtmlElement) -> bool:
    return all(child.tag in INLINE or child.tag in ("a", "br") for child in block)


def _labelled_lists(tree: HtmlElement) -> Iterator[HtmlElement]:
    """A label such as "Most read", and the headlines or teasers under it."""
    for label in tree.iter(*HEADINGS, "p", "strong", "b", "span", "div"):
        if len(label) or not label.text or len(label.text) > LABEL_LENGTH or not LABEL.fullmatch(label.text):
            continue
        while label.getnext() is None and not (label.tail or "").strip() and len(_parent(label)) == 1:
            label = _parent(label)
            if len(_text(label)) > LABEL_LENGTH or label.tag == "html":
                break
        else:
            if label.tag in INLINE and _parent(label).tag == "p":
                continue  # "Read more: ..." within a line is left to `story`
            yield label
            for sibling in label.itersiblings():
                if not _is_teasers(sibling):
                    break
                yield sibling


def _parent(element: HtmlElement) -> HtmlElement:
    parent = element.getparent()
    return element if parent is None else parent


def _is_teasers(element: HtmlElement) -> bool:
    if element.tag in ("ul", "ol"):
        return all(len(_text(item)) < TEASER_LENGTH for item in element)
    if element.tag == "p":  # a sentence is the story going on
        return len(_text(element)) < HEADLINE_LENGTH and not SENTENCE_END.search(_text(element))
    links = [link for link in element.iter("a") if len(_text(link).split()) >= HEADLINE_WORDS]
    return bool(links) and len(_text(element)) < TEASER_LENGTH * len(links) and not any(map(_in_sentence, links))


def _block(link: HtmlElement) -> HtmlElement:
    block = _parent(link)
    while block.tag in INLINE:
        block = _parent(block)
    return block


def _in_sentence(link: HtmlElement) -> bool:
    block = _block(link)
    return block.tag == "p" and len(_text(block)) > len(_text(link)) + 25


def _linked_headlines(tree: HtmlElement) -> Iterator[HtmlElement]:
    """Lines that are only a link of a headline's length."""
    for link in tree.iter("a"):
        words = link.text_content().split()
        if not HEADLINE_WORDS <= len(words) <= 60 or link.get("href", "#").startswith("#"):
            continue
        block = _block(link)
        headline = " ".join(words)
        if block.tag in ("p", "li", "dd", *HEADINGS):
            if len(_text(block)) <= len(headline) + 20 and not SENTENCE_END.search(_text(block)):
                yield block
        elif next(link.iterdescendants(*HEADINGS, "p", "div"), None) is not None:
            yield link
