"""Plotly charts. Each can be clicked for its stories, and saved as data or as a picture."""

import hashlib
import textwrap
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from app.dashboard import address
from app.dashboard.view import view
from app.markup import link
from app.spreadsheets import csv_file

Trace = dict[str, Any]

# Plotly fetches a base map from the internet even to draw none. It adds a file's name to this, after the "#".
NO_BASE_MAP = 'data:application/json,{"type":"Topology","objects":{},"arcs":[]}#'


def label(text: str, width: int = 60) -> str:
    """Text for Plotly, which would otherwise read the markup in it."""
    return escape(text if len(text) <= width else text[: width - 1] + "…", quote=False)


def count_axis(most: int) -> dict[str, Any]:
    """There is no such thing as half a story."""
    return {"tickformat": ",d", "dtick": 1} if most < 6 else {"tickformat": ",d"}


def show_chart(
    traces: Sequence[Trace],
    layout: Mapping[str, Any],
    title: str,
    caption: str,
    rows: Callable[[], Sequence[Mapping[str, Any]]],
    query_at: Callable[[int, int], str | None],
    hint: str = "",
) -> None:
    """`query_at(trace, point)` gives the query that lists the stories of a clicked point, and `rows()` its data."""
    # A chart with other content gets another key, so that it does not inherit a click.
    key = "chart-" + hashlib.sha256(f"{title}{st.query_params}".encode()).hexdigest()[:12]

    def clicked() -> None:
        for point in st.session_state[key]["selection"]["points"][:1]:
            if query := query_at(point["curve_number"], point["point_index"]):
                address.go(link("search", q=query))

    plain = {"margin": {"l": 0, "r": 10, "t": 10, "b": 0}, "dragmode": False, "template": "streamlit"}
    # Validation takes longer than the search itself, and the browser tests draw every chart.
    figure = go.Figure({"data": list(traces), "layout": plain | dict(layout)}, _validate=False)
    config = {"displayModeBar": False, "scrollZoom": False, "topojsonURL": NO_BASE_MAP}
    st.plotly_chart(figure, key=key, on_select=clicked, selection_mode="points", config=config, alt=label(title, 200))

    def table() -> bytes:
        return csv_file(rows())

    with st.container(horizontal=True, vertical_alignment="center", key=f"tools-{key}"):
        view(
            "chart_tools",
            f"picture-{key}",
            chart=key,
            hint=hint,
            title=label(title, 80),
            caption="<br>".join(label(line, 200) for line in textwrap.wrap(caption, 150, max_lines=2, placeholder="…")),
        )
        st.download_button(
            "Data (CSV)", table, "newsmesh-chart.csv", "text/csv", f"data-{key}", on_click="ignore", size="medium"
        )
