"""The frame around every page."""

import logging
from collections.abc import Callable
from functools import partial

import streamlit as st

from app.dashboard import address
from app.dashboard.pages import article, classify, feeds, headings, lists, search, today, trends, watches
from app.dashboard.theme import ASSETS
from app.dashboard.view import explained, notice
from app.demo.outlet import MARKER
from model.classifiers.base import Text
from pipeline.classifying import classify_texts
from pipeline.clock import utc_now
from pipeline.monitor import Monitor
from pipeline.schedule import Schedule

log = logging.getLogger(__name__)

PAGES: dict[str, tuple[str, Callable[[Monitor], None]]] = {
    "": ("Today", today.show),
    "search": ("Search", search.show),
    "trends": ("Trends", trends.show),
    "headings": ("Headings", headings.show),
    "watches": ("Watches", watches.show),
    "lists": ("Lists", lists.show),
    "classify": ("Classify", classify.show),
    "feeds": ("Feeds", feeds.show),
    "article": ("Article", article.show),
}


def show_site(schedule: Schedule) -> None:
    monitor = schedule.monitor
    pages = {
        path: st.Page(
            partial(show, monitor),
            title=title,
            url_path=path or "today",
            default=not path,
            visibility="hidden" if path == "article" else "visible",
        )
        for path, (title, show) in PAGES.items()
    }
    page = st.navigation(list(pages.values()), position="top")
    address.follow_destination(pages)
    st.set_page_config(f"{page.title} · newsmesh", str(ASSETS / "logo.svg"), layout="wide")
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(ASSETS / "page.css")
    st.session_state["notices"] = 0
    if (monitor.settings.home / MARKER).exists():
        st.caption(":orange-badge[Demo] All of this news is fictional. None of it happened.")
    for problem in schedule.problems(utc_now()):
        notice(problem, "problem")
    try:
        with explained():
            page.run()
    except Exception:
        log.exception("The page %s failed", page.title)
        notice("This page could not be drawn. Nothing is lost; the server’s log has the details.", "problem")


def warm_up(monitor: Monitor) -> None:
    """Loads what the first visitor would otherwise wait for."""
    import pandas  # noqa: F401  (Streamlit imports it for the first choice widget)
    import plotly.io

    plotly.io.templates["streamlit"]
    classify_texts([("", Text("Measles", "Measles in Kent."))], monitor.settings.method, monitor.settings.home)
