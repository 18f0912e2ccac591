"""Turns pages, and the HTML inside feeds, into trees and plain text."""

import html
import re

from bs4.dammit import UnicodeDammit
from lxml import etree
from lxml.html import HtmlElement
from trafilatura import load_html

from pipeline.collect import clutter

BLOCKS = ("p", "div", "br", "li", "tr", "blockquote", "figure", "section", "pre", "dt", "dd", "h1", *clutter.HEADINGS)
ENTITY = re.compile(r"&(?:#\d+|#[xX][0-9a-fA-F]+|[A-Za-z]\w+);")
TAG = re.compile(r"</[A-Za-z]\w*>|<(?:p|br|img|div|hr)\b[^<>]*>", re.IGNORECASE)
# Only what publishers really put in headlines is taken for markup, so that "children <5" keeps its sign.
FORMATTING = re.compile(
    r"</?(?:a|b|i|u|p|em|strong|span|font|su[bp]|mark)(?:\s+[\w-]+=[^<>]*)?>|<!\[CDATA\[|\]\]>", re.I
)
BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
SIGN_OFF = re.compile(r"The post .{1,300} (?:appeared first|first appeared) on .{1,100}$|Continue reading\W*$")
LONGEST_TITLE = 1000


def parse_page(body: bytes, charset: str | None) -> HtmlElement | None:
    # Bytes that are valid UTF-8 are UTF-8, whatever the server or the page declares.
    decoded = UnicodeDammit(body, user_encodings=["utf-8", charset or "utf-8"], is_html=True, smart_quotes_to="html")
    return load_html(decoded.unicode_markup or "")


def plain_title(markup: str) -> str:
    text = _unescape(_unescape(markup[: 4 * LONGEST_TITLE]))
    return " ".join(UNPRINTABLE.sub("", FORMATTING.sub("", BREAK.sub(" ", text))).split())[:LONGEST_TITLE]


def plain_text(markup: str) -> str:
    """A feed's own text, a paragraph a line, without other stories' headlines."""
    text = UNPRINTABLE.sub("", markup)
    if not TAG.search(text):
        text = _unescape(text)
    if TAG.search(text) and (tree := load_html(f"<html><body>{' '.join(text.split())}</body></html>")) is not None:
        clutter.prune(tree)
        etree.strip_elements(tree, "script", with_tail=False)
        for element in tree.iter(*BLOCKS, "td", "th"):
            gap = "\n" if element.tag in BLOCKS else " "
            element.text, element.tail = gap + (element.text or ""), gap + (element.tail or "")
        text = tree.text_content()
    lines = (SIGN_OFF.sub("", " ".join(line.split())).strip() for line in _unescape(text).splitlines())
    return UNPRINTABLE.sub("", "\n".join(clutter.story("\n".join(filter(None, lines))).lines))


def _unescape(text: str) -> str:
    """Unlike `html.unescape`, leaves "R&D&copy" alone."""
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
