"""Feeds: what is followed, how each is doing, and bringing in more."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from zoneinfo import available_timezones

import streamlit as st

from app.dashboard.controls import TABLE_TYPES, progress_of, saved
from app.dashboard.view import Action, explained, flash, notice, title, view
from app.markup import counted, day
from pipeline.clock import utc_now
from pipeline.collect.lists import NewFeed, read_feed_list, starter_feeds
from pipeline.collect.subscriptions import FeedStatus, add_feeds, list_feeds, remove_feed, update_feed
from pipeline.monitor import Monitor

FEEDS_SHOWN = 60
KINDS = {"general": "General news", "specialist": "Specialist health news", "official": "Official agency"}
KIND_HELP = "Shares of the news are taken over general feeds, because a health feed is all health news."
DATE_ORDERS = {"Work it out from the file": None, "Day first (31/01/2026)": True, "Month first (01/31/2026)": False}


def show(monitor: Monitor) -> None:
    title("Feeds")
    addresses, feed_list, articles = st.tabs(["Add addresses", "Import a list of feeds", "Import articles"])
    with addresses:
        _add_addresses(monitor)
    with feed_list:
        _import_list(monitor)
    with articles:
        _import_articles(monitor)
    feeds = list_feeds(monitor.archive)
    progress_of(monitor, expecting=any(f.followed and not f.last_success and not f.problem for f in feeds))
    if not feeds:
        notice("No feed is followed yet.")
        return
    failing = sum(feed.failing for feed in feeds if feed.followed)
    following = counted(sum(feed.followed for feed in feeds), "feed", "feeds")
    st.header(f"Following {following}" + f", {failing:,} failing" * bool(failing), anchor=False)
    wanted = st.text_input("Find a feed", live=True).casefold() if len(feeds) > FEEDS_SHOWN else ""
    found = [feed for feed in feeds if wanted in f"{feed.name} {feed.url}".casefold()]
    found.sort(key=lambda feed: (not feed.followed, not feed.failing, not feed.problem, feed.name.casefold()))

    def chosen(action: Action) -> None:
        st.session_state["feed action"] = action

    more, ago = max(0, len(found) - FEEDS_SHOWN), partial(_ago, utc_now())
    view("feeds", on_action=chosen, feeds=found[:FEEDS_SHOWN], more=more, ago=ago)
    action = st.session_state.pop("feed action", None)
    for feed in feeds:
        if action and feed.id == int(action["feed"]):
            (_change if action["action"] == "change" else _remove)(monitor, feed)


def _add_addresses(monitor: Monitor) -> None:
    with st.form("addresses", clear_on_submit=True, border=False):
        text = st.text_input("Address of a feed or a news site", placeholder="https://www.example.org/health/rss.xml")
        with st.container(horizontal=True, vertical_alignment="center"):
            pressed = st.form_submit_button("Follow", type="primary")
            kind = st.selectbox(
                "Kind",
                KINDS,
                None,
                KINDS.__getitem__,
                placeholder="Kind: general news",
                label_visibility="collapsed",
                width=230,
            )
            origin = "site" if st.checkbox("The site has no feed: read its pages on a schedule") else "feed"
    with explained():
        if pressed:
            addresses = filter(None, re.split(r"[,;]?\s+|[,;](?=https?://)", text))
            _follow(monitor, [NewFeed(url, kind=kind or "", origin=origin) for url in addresses])


def _import_list(monitor: Monitor) -> None:
    upload = st.file_uploader("OPML from a feed reader, CSV, Excel, or one address a line")
    with explained(), st.container(horizontal=True):
        if st.button("Follow these feeds", type="primary", disabled=not upload) and upload:
            with saved(upload) as path:
                _follow(monitor, read_feed_list(path, upload.name))
        if st.button("Follow the starter feeds"):
            _follow(monitor, starter_feeds())


def _follow(monitor: Monitor, feeds: Iterable[NewFeed]) -> None:
    added = add_feeds(monitor.archive, feeds)
    statuses = [feed.status for feed in added]
    if refused := [f"{feed.url}: {feed.problem}" for feed in added if feed.status == "refused"]:
        flash("\n".join(refused[:20]), "problem")
    if "added" in statuses:
        flash(f"Added {counted(statuses.count('added'), 'feed', 'feeds')}. Articles will start to arrive in a moment.")
    if "known" in statuses:
        flash(f"{counted(statuses.count('known'), 'feed was', 'feeds were')} already followed.", "plain")
    st.rerun()


def _import_articles(monitor: Monitor) -> None:
    with st.form("articles", border=False):
        upload = st.file_uploader("A table with title, text and published, and optionally url and source", TABLE_TYPES)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            kind = st.selectbox("It holds", list(KINDS), format_func=KINDS.__getitem__, help=KIND_HELP, width=230)
            order = st.selectbox("Dates such as 01/02/2026", list(DATE_ORDERS), width=250)
            pressed = st.form_submit_button("Import", type="primary")
    if pressed and upload:
        with explained(), saved(upload) as path, st.spinner("Tagging and storing…", show_time=True):
            report = monitor.import_file(path, upload.name, kind, DATE_ORDERS[order])
            lines = [f"Stored {counted(report.stored, 'article', 'articles')}; {report.known:,} were already there."]
            lines += [f"{report.undated:,} have no usable date, so they count in no trend."] * bool(report.undated)
            lines += [f"Row {row.number} was left out: {row.reason}" for row in report.bad_rows[:20]]
            lines += [f"In all, {report.bad:,} rows were left out."] * (report.bad > 20)
            notice("\n".join(lines), "problem" if report.bad else "done")


@st.dialog("Change this feed")
def _change(monitor: Monitor, feed: FeedStatus) -> None:
    name = st.text_input("Name", feed.name)
    kind = st.radio("Kind", list(KINDS), list(KINDS).index(feed.kind), KINDS.__getitem__, help=KIND_HELP)
    zones = sorted(available_timezones())
    zone = st.selectbox(
        "Time zone, for dates that name none or an unclear one",
        zones,
        zones.index(feed.zone) if feed.zone in zones else None,
    )
    if st.button("Save", type="primary"):
        with explained():
            update_feed(monitor.archive, feed.id, name=name, kind=kind, zone=zone or "")
            st.rerun()


@st.dialog("Remove this feed")
def _remove(monitor: Monitor, feed: FeedStatus) -> None:
    st.text(feed.name)
    delete = st.checkbox(f"Delete its {counted(feed.articles, 'article', 'articles')} too. This cannot be undone.")
    if st.button("Remove", type="primary", disabled=not (feed.followed or delete)):
        with explained():
            remove_feed(monitor.archive, feed.id, delete)
            flash(f"Removed {feed.name}. Its articles {'are deleted' if delete else 'stay'}.")
            st.rerun()


def _ago(now: datetime, moment: datetime | None) -> str:
    if moment is None:
        return ""
    minutes = int((now - moment).total_seconds() // 60)
    if minutes < 60:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    return f"{minutes // 60} h ago" if minutes < 48 * 60 else day(moment)
