"""Trends: searches compared over time, and what one of them is made of."""

from datetime import date, datetime, timedelta
from typing import Any, cast

import streamlit as st

from app.dashboard import address
from app.dashboard.controls import subject_picker
from app.dashboard.theme import COLOURS
from app.dashboard.trend_charts import MEASURES, show_lines
from app.dashboard.trend_details import line_name, marked_date, show_details
from app.dashboard.view import explained, notice, title, view
from pipeline.clock import utc_now
from pipeline.monitor import Monitor
from pipeline.query.reader import Reading
from pipeline.search.searcher import Searcher
from pipeline.trends.series import trends
from pipeline.trends.view import View

OPENING_QUERY = '"Public Health"[mh]'
PERIODS = {"day": "Day", "week": "Week", "month": "Month"}
RANGES = {"all": "All dates", "30": "Last 30 days", "90": "Last 90 days", "365": "Last year", "dates": "Choose dates"}
KINDS = {
    "usual": "General feeds, if any",
    "general,specialist,official": "All feeds",
    "specialist": "Specialist feeds",
    "official": "Official feeds",
}


def show(monitor: Monitor) -> None:
    searcher, now = monitor.searcher, utc_now()
    title("Trends")
    if not searcher.index().articles:
        notice("There are no articles yet.", href="/feeds", label="Follow some feeds")
        return
    asked = st.query_params.get_all("q")[: len(COLOURS)]
    queries = [query.strip() for query in asked] or [OPENING_QUERY]
    _query_boxes(queries)
    if len(queries) < len(COLOURS):
        subject_picker(monitor, lambda clause: address.here("trends", q=[*asked, clause]), suggest_topics=False)
    measure, options = _options(now, searcher)
    readings = [_read(searcher, queries, position, now) for position in range(len(queries))]
    if not all(readings):
        return
    found = trends(searcher, queries, now, options)
    if not found.lines[0].points:
        notice("No news was collected in this range.")
        return
    show_lines(found, [line_name(line) for line in found.lines], measure, marked_date())
    if found.marks and not options.steady:
        warning = "The feeds changed during this range, which can move a line by itself."
        notice(warning, href=address.here("trends", steady="True"), label="Count only the feeds that cover it all")
    view("readings", readings=zip(readings, queries, strict=True))
    show_details(searcher, found, options, measure, now)


def _read(searcher: Searcher, queries: list[str], position: int, now: datetime) -> Reading | None:
    """Nothing for a query with a mistake, which is explained on the page."""
    with explained(lambda fixed: address.here("trends", q=[*queries[:position], fixed, *queries[position + 1 :]])):
        return searcher.read(queries[position], now)
    return None


def _query_boxes(queries: list[str]) -> None:
    keys = [f"trend {position}" for position in range(min(len(queries) + 1, len(COLOURS)))]

    def changed() -> None:
        st.query_params["q"] = [query for key in keys if (query := st.session_state[key].strip())]

    with st.grid(min_column_width=320):
        for position, key in enumerate(keys):
            st.session_state[key] = [*queries, ""][position]
            st.text_input(
                f"Search {position + 1}",
                key=key,
                type="search",
                on_change=changed,
                placeholder="Compare with another search" if position else "All news",
                label_visibility="collapsed",
            )


def _options(now: datetime, searcher: Searcher) -> tuple[str, View]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        measure = address.choice("Show", "measure", MEASURES, widget=st.selectbox, width=200)
        span = address.choice("When", "range", RANGES, widget=st.selectbox, width=160)
        first, last = (now.date() - timedelta(int(span)) if span.isdecimal() else None), None
        if span == "dates":
            first, last = address.day_input("From", "from", width=140), address.day_input("To", "to", width=140)
        by = address.choice("By", "by", PERIODS, _fitting_period(searcher, first, last or now.date()), size="large")
        with st.popover("Feeds"):
            kinds = address.choice("Take shares over", "kinds", KINDS, widget=st.radio)
            steady = address.switch("Only feeds that cover the whole range", "steady")
    chosen = () if kinds == "usual" else tuple(kinds.split(","))
    return measure, View(cast(Any, by), first, last, "health" if measure == "health" else "news", chosen, steady)


def _fitting_period(searcher: Searcher, first: date | None, last: date) -> str:
    days = searcher.index().story_day
    known = days[days > 0]
    span = (last - first).days if first else int(known.max() - known.min()) if len(known) else 0
    return "day" if span <= 60 else "week" if span <= 1100 else "month"
