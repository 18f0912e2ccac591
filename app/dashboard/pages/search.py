"""Search: stories, with their histogram and filters."""

from contextlib import suppress
from dataclasses import asdict
from functools import partial

import streamlit as st

from app.dashboard import address
from app.dashboard.charts import count_axis, show_chart
from app.dashboard.controls import apply_mark, subject_picker
from app.dashboard.theme import COLOURS
from app.dashboard.view import explained, notice, title, view
from app.markup import counted, day, link
from pipeline.archive.marks import all_marks
from pipeline.clock import utc_now
from pipeline.monitor import Monitor
from pipeline.query.errors import QueryError
from pipeline.query.writing import heading_clause, narrow
from pipeline.search.related import related
from pipeline.search.results import Result, search
from pipeline.search.searcher import Searcher

HELP = """
| Type | To find |
|---|---|
| `bird flu` | the heading Influenza in Birds, or these words |
| `measles[mh]` | a heading with its narrower ones; `[majr]` for main topics only |
| `"care home"[ti]` | a phrase in the headline; `[tiab]` for the body too |
| `vaccin*` | words that start like this |
| `measles AND (school* OR nursery)` | AND, OR and NOT are read from left to right |
| `Kent[place]`, `"BBC News"[ta]` | a town or county; a source |
| `2026/03[dp]`, `"last 7 days"[dp]` | a month; recent days |
| `#1 NOT #2` | earlier searches, by their numbers below |
"""


def show(monitor: Monitor) -> None:
    searcher, now, query = monitor.searcher, utc_now(), address.parameter("q").strip()
    history: dict[str, int] = st.session_state.setdefault("history", {})
    title("Search")
    _query_box(searcher, query, history)
    picker, tips = st.columns([4, 1])
    with picker:
        subject_picker(monitor, lambda clause: link("search", q=narrow(query, clause)), suggest_topics=not query)
    with explained():
        best, page = address.parameter("order") == "best", address.number("page") or 1
        result = search(searcher, query, now, history=list(history), order="best" if best else "newest", page=page)
        if query:
            history[result.query] = result.stories
        view("search_summary", result=result, related=related(searcher, result.query, now) if query else ())
        if result.stories:
            _histogram(result)
            view(
                "search_results",
                on_action=partial(apply_mark, monitor),
                result=result,
                order="best" if best else "newest",
                marks=all_marks(monitor.archive),
                clause=partial(heading_clause, searcher.vocabulary),
            )
        elif searcher.index().articles:
            notice("No story matches. Try fewer words, or pick a subject above.")
        else:
            notice("There are no articles yet.", href="/feeds", label="Follow some feeds")
    with tips.popover("Tips and history", width="stretch"):
        st.markdown(HELP)
        view("history", history=history.items())


def _query_box(searcher: Searcher, query: str, history: dict[str, int]) -> None:
    def submit() -> None:
        typed = st.session_state["query"].strip()
        with suppress(QueryError):  # the page explains it
            typed = searcher.read(typed, utc_now(), list(history)).query  # history numbers mean nothing to a colleague
        st.query_params.from_dict({"q": typed})

    st.session_state["query"] = query
    with st.form("search", border=False), st.container(horizontal=True, wrap=False):
        # A text area keeps the line breaks of a pasted strategy. The page's script makes Enter search all the same.
        hint = "Type words, or paste a MeSH search strategy"
        st.text_area("Search", key="query", placeholder=hint, label_visibility="collapsed", height="content")
        st.form_submit_button("Search", type="primary", on_click=submit)


def _histogram(result: Result) -> None:
    by, bars = result.histogram.by, result.histogram.bars
    if len(bars) < 2:
        return
    trace = {
        "type": "bar",
        "x": [bar.first for bar in bars],
        "y": [bar.stories for bar in bars],
        "hoverinfo": "text",
        "hovertext": [f"{'' if by == 'day' else 'From '}{day(bar.first)}: {counted(bar.stories)}" for bar in bars],
        "marker": {"color": COLOURS[0]},
    }
    show_chart(
        [trace],
        {
            "height": 130,
            "xaxis": {"type": "date"},
            "yaxis": count_axis(max(bar.stories for bar in bars)) | {"nticks": 3},
            "hovermode": "x",
        },
        f"Stories by {by}: {result.query or 'all news'}",
        "Source: newsmesh.",
        lambda: [asdict(bar) for bar in bars],
        lambda _, at: bars[at].query,
        f"Stories a {by}. Click a bar to keep only those.",
    )
