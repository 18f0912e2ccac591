"""The lower half of Trends: what one line is made of, and its numbers."""

from dataclasses import dataclass, replace
from datetime import date, datetime

import streamlit as st

from app.dashboard import address
from app.dashboard.trend_charts import remark, show_lines, show_map, show_parts
from app.dashboard.view import explained, notice, view
from app.markup import counted, day
from pipeline.search.searcher import Searcher
from pipeline.trends.breakdown import by_country, by_heading, by_source
from pipeline.trends.comparison import before_and_after
from pipeline.trends.series import Line, Point, Trends, stories_query
from pipeline.trends.view import View

DETAILS = {
    "headings": "Headings",
    "sources": "Sources",
    "map": "Map",
    "compare": "Before and after",
    "numbers": "Numbers",
}
SPANS = {"28": "4 weeks", "7": "1 week", "14": "2 weeks", "56": "8 weeks", "91": "13 weeks"}
MOST_DAYS = 200  # beyond these, six daily lines are an unreadable tangle


def marked_date() -> date | None:
    return address.day("mark") if address.parameter("detail") == "compare" else None


def show_details(searcher: Searcher, found: Trends, options: View, measure: str, now: datetime) -> None:
    st.header("Look closer", anchor=False)
    with st.container(horizontal=True):
        detail = address.choice("Detail", "detail", DETAILS, label_visibility="collapsed", size="large")
        position = 0
        if len(found.lines) > 1:
            lines = {str(number): line_name(line) for number, line in enumerate(found.lines)}
            position = int(address.choice("Of", "line", lines, widget=st.selectbox, label_visibility="collapsed"))
    period = " to ".join(day(end) for end in (found.first, found.last) if end) + "."
    closer = _Closer(searcher, found.lines[position], period, options, now)
    with explained():
        if detail == "compare":
            closer.comparison()
        elif detail == "numbers":
            view("numbers", trends=found, line=closer.line, remark=remark, listing=closer.listing)
        elif not closer.line.stories:
            notice("No story matches in this range.")
        elif detail == "headings":
            closer.headings(measure)
        elif detail == "sources":
            closer.sources()
        else:
            closer.countries()


def line_name(line: Line) -> str:
    return line.query or "All news"


@dataclass(frozen=True)
class _Closer:
    searcher: Searcher
    line: Line
    period: str
    options: View
    now: datetime

    def listing(self, point: Point) -> str:
        return stories_query(self.searcher, self.line.query, point.period, point.last)

    def headings(self, measure: str) -> None:
        tangled = self.options.by == "day" and len(self.line.points) > MOST_DAYS
        options = replace(self.options, by="week") if tangled else self.options
        made_of = by_heading(self.searcher, self.line.query, self.now, options)
        if not made_of.parts:
            notice("These stories have no other headings.")
            return
        if made_of.narrower:
            narrower = counted(made_of.narrower, "narrower heading", "narrower headings")
            st.write(f"This search includes {narrower}. These are the commonest.")
        else:
            st.write("These headings occur most often in its stories.")
        show_parts(made_of.parts, f"Headings: {line_name(self.line)}", f"{self.period} A story can have several.")
        leading = [part.name for part in made_of.parts[: len(made_of.series.lines)]]
        show_lines(made_of.series, leading, measure, height=340, band=False)

    def sources(self) -> None:
        parts = by_source(self.searcher, self.line.query, self.now, self.options)
        show_parts(parts, f"Sources: {line_name(self.line)}", self.period)

    def countries(self) -> None:
        parts = by_country(self.searcher, self.line.query, self.now, self.options)
        if not parts:
            notice("None of these stories is about a particular country.")
            return
        caption = f"{self.period} A story counts for each country that it is about."
        show_map(parts, f"Countries in the news: {line_name(self.line)}", caption)
        show_parts(parts, f"Countries: {line_name(self.line)}", self.period)

    def comparison(self) -> None:
        with st.container(horizontal=True):
            marked = address.day_input("Mark a date, such as the start of a campaign", "mark", width=320)
            days = int(address.choice("On each side", "days", SPANS, widget=st.selectbox, width=150))
        if marked:
            compared = before_and_after(self.searcher, self.line.query, marked, self.now, self.options, days)
            view("comparison", comparison=compared)
