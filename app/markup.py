"""All HTML and XML is made here, from templates that escape every value, so that text from feeds stays text."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


@cache
def _templates() -> Environment:
    return Environment(loader=PackageLoader("app"), autoescape=True, undefined=StrictUndefined)


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)
