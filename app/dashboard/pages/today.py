"""Today: what is rising, what is new, and what to pass on."""

from functools import partial
from urllib.parse import unquote

import streamlit as st

from app.dashboard import address
from app.dashboard.controls import apply_mark, progress_of
from app.dashboard.pages import welcome
from app.dashboard.view import Action, flash, notice, show_flashes, view
from app.markup import counted, day
from pipeline.archive.marks import clear_stars
from pipeline.clock import utc_now
from pipeline.collect.subscriptions import list_feeds
from pipeline.monitor import Monitor
from pipeline.query.writing import heading_clause, place_clause
from pipeline.search.searcher import Searcher
from pipeline.today import PRIORITY_DAYS, gather_today
from pipeline.watches.editing import mark_read

AREA_COOKIE = "newsmesh-area"
PLACES_OFFERED = 3000


def show(monitor: Monitor) -> None:
    searcher, now = monitor.searcher, utc_now()
    feeds, empty = list_feeds(monitor.archive), not searcher.index().articles
    if empty and not feeds:
        welcome.show(monitor)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(f"Today, {day(now)}", anchor=False)
        area = _area_picker(searcher)
    show_flashes()
    followed = [feed for feed in feeds if feed.followed]
    progress_of(monitor, expecting=any(not feed.last_success and not feed.problem for feed in followed))
    if failing := [feed for feed in followed if feed.failing]:
        verb = counted(len(failing), "feed is", "feeds are")
        notice(f"{verb} failing, so some news may be missing.", "problem", "/feeds", "See what is wrong")
    if empty:
        notice("There are no articles yet. This page fills as they arrive.")
        return
    today = gather_today(searcher, now, area)
    if today.signals.as_of and (now.date() - today.signals.as_of).days > 1:
        notice(f"No news has been collected since {day(today.signals.as_of)}, so this page is as of that day.")
    clause = partial(heading_clause, searcher.vocabulary)
    act = partial(_act, monitor)
    view("today", "today", act, {AREA_COOKIE: area}, today=today, clause=clause, priority_days=PRIORITY_DAYS)


def _area_picker(searcher: Searcher) -> str:
    """The area is in the address, and the browser remembers it for the next morning."""
    index, vocabulary = searcher.index(), searcher.vocabulary
    regions = [ui for ui in index.headings if ui in vocabulary and vocabulary[ui].is_in("Z01")]
    regions = sorted({*regions, *(above for ui in regions for above in vocabulary.ancestors(ui))}, key=vocabulary.name)
    towns = sorted(sorted(index.places, key=lambda place: -len(index.places[place]))[:PLACES_OFFERED])
    names = {heading_clause(vocabulary, ui): vocabulary.name(ui) for ui in regions}
    names |= {place_clause(place): place for place in towns}
    remembered = st.session_state.get("area", unquote(st.context.cookies.get(AREA_COOKIE, "")))
    area = st.session_state["area"] = address.parameter("area", remembered)
    st.session_state["area box"] = area or None

    def chosen() -> None:
        choice = st.session_state["area box"] or ""
        st.query_params["area"] = choice if not choice or "[" in choice else place_clause(choice)

    st.selectbox(
        "Your area",
        list(names | ({area: area} if area else {})),
        None,
        lambda clause: names.get(clause, clause),
        key="area box",
        on_change=chosen,
        placeholder="Everywhere: choose your area",
        label_visibility="collapsed",
        icon=":material/location_on:",
        accept_new_options=True,
        width=300,
    )
    return area


def _act(monitor: Monitor, action: Action) -> None:
    if action["action"] == "read":
        mark_read(monitor.searcher, int(action["watch"]), utc_now(), int(action["through"]))
    elif action["action"] == "unstar":
        clear_stars(monitor.archive)
        flash("The stars are cleared. Notes stay with their stories.")
    else:
        apply_mark(monitor, action)
