"""Lists that a team can edit: topics and priority diseases."""

import streamlit as st

from app.dashboard import address
from app.dashboard.view import explained, flash, title, view
from model.errors import NewsmeshError
from pipeline.archive.watches import list_watches
from pipeline.clock import utc_now
from pipeline.monitor import Monitor
from pipeline.query.topics import delete_topic, list_topics, reset_topics, save_topic, uses_topic
from pipeline.query.writing import topic_clause
from pipeline.signals.priority_list import priority_text, reset_priority_diseases, save_priority_diseases


def show(monitor: Monitor) -> None:
    title("Lists")
    lists = {"topics": "Topics", "diseases": "Priority diseases"}
    if address.choice("List", "list", lists, label_visibility="collapsed") == "topics":
        _topics(monitor)
    else:
        _diseases(monitor)


def _topics(monitor: Monitor) -> None:
    home, topics = monitor.settings.home, list_topics(monitor.settings.home)
    topic = next((topic for topic in topics if topic.name == address.parameter("topic")), None)
    st.write('A topic is a search with a name. Use it in any search, trend or watch as `"mental health"[topic]`.')
    form, listing = st.columns([2, 3], gap="large")
    with form:
        with st.form(f"topic {topic and topic.name}"):
            st.subheader("Change the topic" if topic else "New topic", anchor=False)
            name = st.text_input("Name", topic.name if topic else "", disabled=bool(topic))
            query = st.text_area("Search", topic.query if topic else "", 200)
            with st.container(horizontal=True):
                save = st.form_submit_button("Save the topic", type="primary")
                delete = topic and st.form_submit_button("Delete it")
        with explained():
            if save:
                flash(f"Saved “{save_topic(home, name, query, utc_now()).name}”.")
            elif delete:
                if users := [watch.name for watch in list_watches(monitor.archive) if uses_topic(watch.query, name)]:
                    raise NewsmeshError(f"These watches use the topic, so change them first: {', '.join(users)}.")
                delete_topic(home, name)
                flash(f"Deleted “{name}”. It was:\n{query}")
            if save or delete:
                st.query_params.clear()
                st.rerun()
        if st.button("Bring back the standard topics", help="Undoes changes to them. Your own topics stay."):
            reset_topics(home)
            flash("The standard topics are as they came.")
            st.rerun()
    with listing:
        view("topics", topics=topics, clause=topic_clause)


def _diseases(monitor: Monitor) -> None:
    home = monitor.settings.home
    st.write("Any story that is mainly about one of these, or about a narrower heading, appears on Today.")
    mistakes = st.container()
    with st.form("diseases", border=False):
        text = st.text_area("One MeSH heading or synonym a line", priority_text(home), 380)
        with st.container(horizontal=True):
            save = st.form_submit_button("Save the list", type="primary")
            reset = st.form_submit_button("Go back to the standard list")
    with mistakes, explained():
        if save:
            save_priority_diseases(home, monitor.searcher.vocabulary, text)
        elif reset:
            reset_priority_diseases(home)
        if save or reset:
            flash("The list is saved.")
            st.rerun()
