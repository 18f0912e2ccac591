"""Trends: searches compared over time, and what one of them is made of."""

from datetime import date, datetime, timedelta
from typing import Any, cast

import streamlit as st

from app.dashboard import address
from app.dashboard.controls import subject_picker
from app.dashboard.theme import COLOURS
from app.dashboard.trend_charts import MEASURES, remark, show_lines, show_map, show_parts
from app.dashboard.view import explained, notice, title, view
from app.markup import counted, day
from pipeline.clock import utc_now
from pipeline.monitor import Monitor
from pipeline.search.searcher import Searcher
from pipeline.trends.breakdown import by_country, by_heading, by_source
from pipeline.trends.comparison import before_and_after
from pipeline.trends.series import Line, Trends, stories_query, trends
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
DETAILS = {
    "headings": "Headings",
    "sources": "Sources",
    "map": "Map",
    "compare": "Before and after",
    "numbers": "Numbers",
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
    for position, query in enumerate(queries):
        with explained(lambda fixed: address.here("trends", q=[*queries[:position], fixed, *queries[position + 1 :]])):  # noqa: B023
            reading = searcher.read(query, now)
            for text in reading.notices:
                notice(text)
            continue
        return
    found = trends(searcher, queries, now, options)
    if not found.lines[0].points:
        notice("No news was collected in this range.")
        return
    names = [query or "All news" for query in queries]
    chart = st.container()
    view("readings", readings=[(searcher.read(query, now).text, query) for query in queries])
    marked = _details(searcher, found, names, measure, now, options)
    with chart:
        show_lines(found, names, measure, marked)
        if found.marks and not options.steady:
            steady = address.here("trends", steady="True")
            notice(
                "The feeds changed during this range, which can move a line by itself.",
                "plain",
                steady,
                "Count only the feeds that cover it all",
            )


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


def _details(
    searcher: Searcher, found: Trends, names: list[str], measure: str, now: datetime, options: View
) -> date | None:
    """Draws the chosen breakdown, and returns the date that the user has marked, if any."""
    st.header("Look closer", anchor=False)
    with st.container(horizontal=True):
        detail = address.choice("Detail", "detail", DETAILS, label_visibility="collapsed", size="large")
        position = 0
        if len(names) > 1:
            lines = {str(number): name for number, name in enumerate(names)}
            position = int(address.choice("Of", "line", lines, widget=st.selectbox, label_visibility="collapsed"))
    line, name = found.lines[position], names[position]
    assert found.first and found.last
    period = f"{day(found.first)} to {day(found.last)}."
    with explained():
        if detail == "compare":
            return _comparison(searcher, line, now, options)
        if detail == "numbers":
            listing = lambda point: stories_query(searcher, line.query, point.period, point.last)  # noqa: E731
            view("numbers", trends=found, line=line, remark=remark, listing=listing)
        elif not line.stories:
            notice("No story matches in this range.")
        elif detail == "headings":
            _headings(searcher, line, name, measure, now, options, period)
        elif detail == "sources":
            show_parts(by_source(searcher, line.query, now, options), f"Sources: {name}", period)
        elif countries := by_country(searcher, line.query, now, options):
            show_map(
                countries,
                f"Countries in the news: {name}",
                f"{period} A story counts for each country that it is about.",
            )
            show_parts(countries, f"Countries: {name}", period)
        else:
            notice("None of these stories is about a particular country.")
    return None


def _headings(
    searcher: Searcher, line: Line, name: str, measure: str, now: datetime, options: View, period: str
) -> None:
    made_of = by_heading(searcher, line.query, now, options)
    if not made_of.parts:
        notice("These stories have no other headings.")
        return
    if made_of.narrower:
        narrower = counted(made_of.narrower, "narrower heading", "narrower headings")
        st.write(f"This search includes {narrower}. These make up most of the line.")
    else:
        st.write("These headings occur most often in its stories.")
    show_parts(made_of.parts, f"Headings: {name}", f"{period} A story can have several.")
    leading = [part.name for part in made_of.parts[: len(made_of.series.lines)]]
    show_lines(made_of.series, leading, measure, height=340, band=False)


def _comparison(searcher: Searcher, line: Line, now: datetime, options: View) -> date | None:
    with st.container(horizontal=True):
        marked = address.day_input("Mark a date, such as the start of a campaign", "mark", width=320)
        spans = {"28": "4 weeks", "7": "1 week", "14": "2 weeks", "56": "8 weeks", "91": "13 weeks"}
        days = address.choice("On each side", "days", spans, widget=st.selectbox, width=150)
    if marked:
        view("comparison", comparison=before_and_after(searcher, line.query, marked, now, options, int(days)))
    return marked
