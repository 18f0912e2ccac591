"""Watches: saved searches, and whom they tell."""

from functools import partial

import streamlit as st

from app.dashboard import address
from app.dashboard.view import Action, explained, flash, title, view
from pipeline.archive import watches as stored
from pipeline.clock import utc_now
from pipeline.monitor import Monitor
from pipeline.watches.editing import save_watch
from pipeline.watches.recipients import is_email, label
from pipeline.watches.records import Notify, Watch
from pipeline.watches.sending import send_test

MODES: dict[Notify, str] = {
    "never": "Only shown on Today",
    "story": "A message for every new story",
    "rise": "A message when it rises unusually",
    "daily": "A daily digest",
    "weekly": "A weekly digest, on Mondays",
}


def show(monitor: Monitor) -> None:
    archive, id = monitor.archive, address.number("id")
    title("Watches")
    form, listing = st.columns([2, 3], gap="large")
    with form:
        _form(monitor, stored.get_watch(archive, id) if id else None)
    with listing:
        watches = stored.list_watches(archive)
        view(
            "watches",
            on_action=partial(_act, monitor),
            watches=watches,
            deliveries=stored.latest_deliveries(archive),
            failing=stored.failing_deliveries(archive),
            modes=MODES,
            label=label,
        )
    if doomed := st.session_state.pop("watch to delete", None):
        _delete(monitor, stored.get_watch(archive, doomed))


def _form(monitor: Monitor, watch: Watch | None) -> None:
    recipients = watch.recipients if watch else []
    webhooks = [recipient for recipient in recipients if not is_email(recipient)]
    mistakes = st.container()  # above the form, whose foot may be off the screen
    with st.form(f"watch {watch and watch.id} {st.session_state.get('watches saved', 0)}"):
        st.subheader("Change the watch" if watch else "New watch", anchor=False)
        name = st.text_input("Name", watch.name if watch else address.parameter("name"), placeholder="Measles in Kent")
        query = st.text_area(
            "Search", watch.query if watch else address.parameter("q"), 80, placeholder="measles AND Kent[place]"
        )
        notify = st.radio("Messages", list(MODES), list(MODES).index(watch.notify) if watch else 0, MODES.__getitem__)
        emails = st.text_input("Email addresses", ", ".join(filter(is_email, recipients)))
        if not monitor.settings.smtp_url.get_secret_value():
            st.caption("Email needs a mail server, which whoever runs newsmesh can set up.")
        # A webhook's address is a secret, so the page is never sent one that has been saved.
        kept = list(range(len(webhooks)))
        if webhooks:
            kept = st.multiselect("Saved webhooks", kept, kept, lambda at: f"{at + 1}. {label(webhooks[at])}")
        webhook = st.text_input("Teams, Slack or other webhook address", type="password", autocomplete="off")
        pressed = st.form_submit_button("Save the watch", type="primary")
    if pressed:
        with mistakes, explained(lambda fixed: address.here("watches", q=fixed, name=name, id=None)):
            chosen = [emails, *(webhooks[at] for at in kept), webhook]
            saved = save_watch(monitor.searcher, name, query, utc_now(), notify, chosen, watch.id if watch else None)
            flash(f"Saved “{saved.name}”. Today shows what is new in it.")
            st.session_state["watches saved"] = st.session_state.get("watches saved", 0) + 1
            st.query_params.clear()
            st.rerun()


def _act(monitor: Monitor, action: Action) -> None:
    watch = stored.get_watch(monitor.archive, int(action["watch"]))
    if action["action"] == "delete":
        st.session_state["watch to delete"] = watch.id
        return
    for test in send_test(monitor.archive, watch, monitor.settings.smtp_url.get_secret_value(), utc_now()):
        flash(f"{label(test.recipient)}: {test.problem or 'the test was sent.'}", "problem" if test.problem else "done")


@st.dialog("Delete this watch?")
def _delete(monitor: Monitor, watch: Watch) -> None:
    st.text(watch.name)
    if st.button("Delete", type="primary"):
        stored.delete_watch(monitor.archive, watch.id)
        st.query_params.clear()
        st.rerun()
