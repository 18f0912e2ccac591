"""How pages show text from feeds and users: as escaped HTML, and never through Streamlit's Markdown."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal

import streamlit as st

from app.dashboard.theme import ASSETS
from app.markup import link, render
from model.errors import NewsmeshError
from pipeline.query.errors import QueryError

Action = dict[str, str]  # the `data-` attributes of the button that was pressed
Tone = Literal["plain", "problem", "done"]


@cache
def _component() -> Callable[..., Any]:
    script = (ASSETS / "view.js").read_text(encoding="utf-8")
    # Plotly takes a second to load, which is better spent while the first page is being read.
    for plotly in (Path(st.__file__).parent / "static/static/js").glob("PlotlyChart.*.js"):
        script += f'setTimeout(() => requestIdle(() => import(location.origin + "/static/js/{plotly.name}")), 500);'
    return st.components.v2.component("view", html='<div class="view"></div>', css=render("view.css"), js=script)


def view(
    template: str,
    /,
    key: str = "",
    on_action: Callable[[Action], None] | None = None,
    cookies: Mapping[str, str] | None = None,
    **values: Any,
) -> None:
    """One element for a whole list of stories, which draws many times faster than a widget for each button."""
    key = f"view-{key or template}"  # it shares the session's state with whatever the pages keep there

    def act() -> None:
        if on_action and (action := st.session_state[key].get("action")):
            try:
                on_action(action)
            except NewsmeshError as error:
                flash(str(error), "problem")

    data = {"html": render(f"dashboard/{template}.html", **values), "cookies": cookies or {}}
    _component()(key=key, data=data, on_action_change=act)


def notice(text: str, tone: Tone = "plain", href: str = "", label: str = "") -> None:
    st.session_state["notices"] = number = st.session_state.get("notices", 0) + 1
    view("notice", f"notice-{number}", lines=text.split("\n"), tone=tone, href=href, label=label)


def flash(text: str, tone: Tone = "done") -> None:
    """Keeps a notice for the top of the next page that is drawn."""
    st.session_state.setdefault("flashes", []).append((text, tone))


def title(text: str) -> None:
    st.title(text, anchor=False)
    show_flashes()


def show_flashes() -> None:
    for text, tone in st.session_state.pop("flashes", []):
        notice(text, tone)


@contextmanager
def explained(href: Callable[[str], str] = lambda query: link("search", q=query)) -> Iterator[None]:
    """Shows an error in place of what could not be drawn. `href` gives the link that tries a corrected query."""
    try:
        yield
    except QueryError as error:
        view("query_error", error=error, href=href)
    except NewsmeshError as error:
        notice(str(error), "problem")
