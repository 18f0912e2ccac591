"""What an empty archive shows in place of Today."""

import streamlit as st

from app.dashboard import address
from app.dashboard.view import explained, notice, title
from app.demo.launching import launch_demo
from pipeline.collect.lists import starter_feeds
from pipeline.collect.subscriptions import add_feeds
from pipeline.monitor import Monitor


def show(monitor: Monitor) -> None:
    title("Welcome to newsmesh")
    st.write("It reads the news for you, tags the health stories with MeSH headings, and shows what is rising.")
    starters, own, demo = st.columns(3, border=True)
    with starters:
        st.subheader("Follow the starter feeds", anchor=False)
        st.write(f"{len(starter_feeds())} feeds: general news, health desks, and agencies such as WHO, CDC and UKHSA.")
        if st.button("Follow them", type="primary"):
            add_feeds(monitor.archive, starter_feeds())
            st.rerun()
    with own:
        st.subheader("Add your own", anchor=False)
        st.write("Paste the address of a feed or a news site, or bring a list from your feed reader.")
        st.button("Add feeds", on_click=address.go, args=["/feeds"])
    with demo:
        st.subheader("See the demo", anchor=False)
        st.write("Three months of fictional local news, with one outbreak. It leaves your own archive alone.")
        if monitor.settings.sign_in:
            st.write("On your own computer, run `newsmesh demo`.")
        elif st.button("Start the demo"):
            with explained(), st.spinner("Collecting the fictional news…"):
                notice("The demo is ready.", "done", launch_demo(monitor.settings), "Open the demo ↗")
    st.caption("newsmesh contacts nothing until you follow a feed.")
