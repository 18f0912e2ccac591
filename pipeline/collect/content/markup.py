"""Turns pages, and the HTML inside feeds, into trees and plain text."""

import re

from bs4.dammit import UnicodeDammit
from lxml import etree
from lxml.html import HtmlElement
from trafilatura import load_html

from pipeline.collect.characters import printable, unescape
from pipeline.collect.content import clutter
from pipeline.collect.content.notices import own_story

BLOCKS = ("p", "div", "br", "li", "tr", "blockquote", "figure", "section", "pre", "dt", "dd", "h1", *clutter.HEADINGS)
TAG = re.compile(r"</[A-Za-z]\w*>|<(?:p|br|img|div|hr)\b[^<>]*>", re.IGNORECASE)
# Only what publishers really put in headlines is taken for markup, so that "children <5" keeps its sign.
FORMATTING = re.compile(
    r"</?(?:a|b|i|u|p|em|strong|span|font|su[bp]|mark)(?:\s+[\w-]+=[^<>]*)?>|<!\[CDATA\[|\]\]>", re.I
)
BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
SIGN_OFF = re.compile(r"The post .{1,300} (?:appeared first|first appeared) on .{1,100}$|Continue reading\W*$")
LONGEST_TITLE = 1000


def parse_page(body: bytes, charset: str | None) -> HtmlElement | None:
    # Bytes that are valid UTF-8 are UTF-8, whatever the server or the page declares.
    decoded = UnicodeDammit(body, user_encodings=["utf-8", charset or "utf-8"], is_html=True, smart_quotes_to="html")
    return load_html(decoded.unicode_markup or "")


def plain_title(markup: str) -> str:
    text = unescape(unescape(markup[: 4 * LONGEST_TITLE]))
    return " ".join(printable(FORMATTING.sub("", BREAK.sub(" ", text))).split())[:LONGEST_TITLE]


def plain_text(markup: str) -> str:
    """A feed's own text, a paragraph a line, without other stories' headlines."""
    text = printable(markup)
    if not TAG.search(text):
        text = unescape(text)
    if TAG.search(text) and (tree := load_html(f"<html><body>{' '.join(text.split())}</body></html>")) is not None:
        clutter.prune(tree)
        etree.strip_elements(tree, "script", with_tail=False)
        for element in tree.iter(*BLOCKS, "td", "th"):
            gap = "\n" if element.tag in BLOCKS else " "
            element.text, element.tail = gap + (element.text or ""), gap + (element.tail or "")
        text = tree.text_content()
    lines = (SIGN_OFF.sub("", " ".join(line.split())).strip() for line in unescape(text).splitlines())
    return printable("\n".join(own_story("\n".join(filter(None, lines))).lines))
