"""All HTML and XML is made here, from templates that escape every value, so that text from feeds stays text."""

import re
from collections.abc import Iterable
from datetime import date
from functools import cache
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def render(template: str, **values: Any) -> str:
    return _NOT_XML.sub("", _templates().get_template(template).render(values))


def link(page: str, /, **parameters: Any) -> str:
    """The address of a dashboard page or REST route, without the parameters that are empty."""
    return f"/{page}?{urlencode({name: value for name, value in parameters.items() if value}, doseq=True)}".rstrip("?")


def counted(number: int, one: str = "story", many: str = "stories") -> str:
    return f"{number:,} {one if number == 1 else many}"


def day(moment: date) -> str:
    return f"{moment.day} {moment:%b %Y}"


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


def period_remark(stories: int | None, unfinished: bool, partial: bool) -> str:
    """Why a trend's period cannot be taken at face value, if it cannot."""
    if stories is None:
        return "not collected"
    return "unfinished" if unfinished else "partly collected" if partial else ""


def _web_address(url: str | None) -> str:
    """Nothing for an address such as `javascript:…`, which must never become a link."""
    return url if url and re.match("https?://", url, re.IGNORECASE) else ""


def _highlighted(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if end > position:
            start = max(start, position)
            pieces += [text[position:start], Markup("<mark>{}</mark>").format(text[start:end])]
            position = end
    return Markup().join([*pieces, text[position:]])


@cache
def _templates() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined  # not for commands that never show a page

    templates = Environment(
        loader=PackageLoader("app"), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.globals["link"] = link
    templates.filters |= {"counted": counted, "day": day, "percent": percent, "number": "{:,}".format}
    templates.filters |= {"web_address": _web_address, "highlighted": _highlighted}
    return templates
