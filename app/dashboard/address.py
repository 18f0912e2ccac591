"""A page's whole state is in its address, so that it can be bookmarked and sent, and Back works."""

from collections.abc import Mapping
from datetime import date
from typing import Any
from urllib.parse import parse_qs, urlsplit

import streamlit as st

from app.markup import link

EARLIEST, LATEST = date(1900, 1, 1), date(2200, 1, 1)


def parameter(name: str, default: str = "") -> str:
    return st.query_params.get(name, default)


def number(name: str) -> int | None:
    text = parameter(name)
    return int(text) if text.isdecimal() and len(text) < 10 else None


def day(name: str) -> date | None:
    try:
        return min(max(date.fromisoformat(parameter(name)), EARLIEST), LATEST)
    except ValueError:
        return None


def here(page: str, /, **changes: Any) -> str:
    """The present address with some parameters changed."""
    return link(page, **{name: st.query_params.get_all(name) for name in st.query_params} | changes)


def go(href: str) -> None:
    """Opens a dashboard address at the start of the next run, which is how a callback can change the page."""
    st.session_state["destination"] = href


def follow_destination(pages: Mapping[str, Any]) -> None:
    if href := st.session_state.pop("destination", None):
        address = urlsplit(href)
        st.switch_page(pages[address.path.strip("/")], query_params=parse_qs(address.query))


def choice(
    label: str, name: str, options: Mapping[str, str], default: str = "", widget: Any = None, **style: Any
) -> str:
    """A choice between `options`, which maps what the address holds to what people read."""
    default = default or next(iter(options))
    chosen = parameter(name) if parameter(name) in options else default
    if widget is None:
        widget, style = st.segmented_control, style | {"required": True}
    widget(label, list(options), format_func=options.get, **_bound(name, chosen), **style)
    return chosen


def switch(label: str, name: str, **style: Any) -> bool:
    return st.toggle(label, **_bound(name, bool(parameter(name))), **style)


def day_input(label: str, name: str, **style: Any) -> date | None:
    return st.date_input(label, None, EARLIEST, LATEST, format="YYYY-MM-DD", **_bound(name, day(name)), **style)


def _bound(name: str, value: Any) -> dict[str, Any]:
    """The address sets the widget on every run, and a change to the widget sets the address."""
    key = f"address-{name}"
    st.session_state[key] = value

    def write() -> None:
        if st.session_state[key]:
            st.query_params[name] = str(st.session_state[key])
        else:
            st.query_params.pop(name, None)

    return {"key": key, "on_change": write}
