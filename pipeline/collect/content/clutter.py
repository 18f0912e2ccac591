"""Cuts from a page's tree what its markup shows to be no part of the story, above all other stories' headlines.

Any of it could give an article a heading that it is not about. Cutting it also leaves trafilatura less to do.
"""

from collections.abc import Collection, Iterator

from lxml import etree
from lxml.html import HtmlElement

from pipeline.collect.content.notices import CONSENT, HEADLINE_LENGTH, LABEL, LABEL_LENGTH, SENTENCE_END, TEASER_LENGTH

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
CONTAINERS = frozenset({"body", "div", "header", "section", "main", "article"})
TIME_STAMP = 20  # characters that may stand beside a headline
HEADLINE_WORDS = 4  # a shorter link is a name or a menu entry

_SCRIPTS = etree.XPath("//script[not(@type='application/ld+json')]")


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
                continue  # "Read more: ..." within a line is left to `own_story`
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
    """Lines that are only a link: headlines, and the entries of menus."""
    for link in tree.iter("a"):
        words = link.text_content().split()
        if not 0 < len(words) <= 60 or link.get("href", "#").startswith("#"):
            continue
        block = _block(link)
        is_headline = len(words) >= HEADLINE_WORDS
        if block.tag in ("li", "dd") or (is_headline and block.tag in ("p", *HEADINGS)):
            line = _text(block)
            if len(line) <= len(" ".join(words)) + TIME_STAMP * is_headline and not SENTENCE_END.search(line):
                yield block
        elif (is_headline and next(link.iterdescendants(*HEADINGS, "p", "div"), None) is not None) or (
            block.tag in CONTAINERS and link.getparent() is block and not _has_words_beside(link)
        ):
            yield link


def _has_words_beside(link: HtmlElement) -> bool:
    previous = link.getprevious()
    before = _parent(link).text if previous is None else previous.tail
    neighbours = [element for element in (previous, link.getnext()) if element is not None]
    return any(map(str.isalnum, f"{before or ''}{link.tail or ''}")) or any(one.tag in INLINE for one in neighbours)
