"""Controls that several pages have."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import streamlit as st

from app.dashboard.view import Action, view
from app.markup import counted
from pipeline.archive.marks import mark_story
from pipeline.monitor import Monitor
from pipeline.query.topics import list_topics
from pipeline.query.writing import topic_clause
from pipeline.search.headings import Counted, complete

TABLE_TYPES = ["csv", "tsv", "txt", "xlsx", "xls", "jsonl", "json", "parquet"]


@st.fragment
def subject_picker(monitor: Monitor, href: Callable[[str], str], suggest_topics: bool) -> None:
    """Completes topics and headings as one types. `href` gives the link that adds a clause to the search."""
    typed = _typing_box("Pick a subject", "Or pick a subject: type bird flu, jab, loneliness…")
    topics = [
        {"name": topic.name, "hint": "topic" if typed else "", "href": href(topic_clause(topic.name))}
        for topic in list_topics(monitor.settings.home)
        if (typed or suggest_topics) and typed.casefold() in topic.name.casefold()
    ]
    headings = [_offer(found, href(found.clause)) for found in complete(monitor.searcher, typed)] if typed else []
    if typed or topics:
        view("choices", choices=topics + headings)


@st.fragment
def heading_picker(
    monitor: Monitor, label: str, href: Callable[[str], str] | None = None, pick: Callable[[str], None] | None = None
) -> None:
    """Completes headings. Each is a link made by `href` from its id, or else a button that calls `pick` with it."""

    def picked(action: Action) -> None:
        st.session_state["picked"] = action["key"]
        st.session_state[label] = ""

    if pick and (ui := st.session_state.pop("picked", None)):
        pick(ui)
        st.rerun()  # the rest of the page shows the change
    if typed := _typing_box(label, f"{label}: type a name or a synonym"):
        offers = [_offer(found, href(found.ui) if href else "") for found in complete(monitor.searcher, typed)]
        view("choices", on_action=picked, choices=offers)


def _typing_box(label: str, placeholder: str) -> str:
    # What was typed for one search is of no use for the next.
    address = st.query_params.to_dict()
    if st.session_state.get("typed at") != address:
        st.session_state["typed at"], st.session_state[label] = address, ""
    return st.text_input(
        label, key=label, placeholder=placeholder, label_visibility="collapsed", live="150ms", icon=":material/sell:"
    ).strip()


def _offer(found: Counted, href: str) -> dict[str, str]:
    hint = (f"({found.matched}) " if found.matched else "") + counted(found.stories)
    return {"name": found.name, "hint": hint, "href": href, "key": found.ui}


def apply_mark(monitor: Monitor, action: Action) -> None:
    """Carries out a story's Star, Dismiss or note."""
    story, on = int(action["story"]), bool(action.get("on"))
    if action["action"] == "star":
        mark_story(monitor.archive, story, starred=on)
    elif action["action"] == "dismiss":
        mark_story(monitor.archive, story, dismissed=on)
    else:
        mark_story(monitor.archive, story, note=action["value"])


def progress_of(monitor: Monitor, expecting: bool) -> None:
    """Shows the work under way, and redraws the page when it ends. `expecting` says that some is about to start."""

    def state() -> tuple[bool, bool, int]:
        busy = bool(monitor.under_way())
        # While work goes on, only the first articles are worth a redraw: each one disturbs whoever is reading.
        return busy, bool(monitor.searcher.index().articles), 0 if busy else monitor.archive.commits

    drawn = state()

    @st.fragment(run_every=1.5 if drawn[0] or expecting else None)
    def bars() -> None:
        for activity in monitor.under_way():
            label = activity.label.partition(" ")[0]  # the rest may be a file's name, and this is Markdown
            of_total = f" of {activity.total:,}" if activity.total else ""
            st.progress(min(activity.done / (activity.total or 1e9), 1.0), f"{label}: {activity.done:,}{of_total}")
        if ticking and state() != drawn:
            st.rerun()

    ticking = False  # a redraw during the page's own run could go round for ever
    bars()
    ticking = True


@contextmanager
def saved(upload: BinaryIO) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "upload"
        with path.open("wb") as file:
            upload.seek(0)
            shutil.copyfileobj(upload, file)
        yield path
