"""Cleans the characters of text from strangers."""

import html
import re

ENTITY = re.compile(r"&(?:#\d{1,8}|#[xX][0-9a-fA-F]{1,8}|[A-Za-z]\w{1,31});")
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")


def unescape(text: str) -> str:
    """Unlike `html.unescape`, leaves "?id=1&copy=2" alone."""
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def printable(text: str) -> str:
    """Without what XML, the archive or a terminal cannot take."""
    return UNPRINTABLE.sub("", text)
