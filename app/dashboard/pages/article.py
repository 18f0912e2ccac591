"""One article, with the words behind its headings. Staff correct the headings here."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from app.dashboard import address
from app.dashboard.controls import apply_mark, heading_picker
from app.dashboard.evidence import evidence_spans
from app.dashboard.view import Action, show_flashes, view
from model.classifiers.base import Text
from model.errors import NewsmeshError
from pipeline.archive.bodies import body_problem
from pipeline.archive.corrections import correct, undo_correction
from pipeline.archive.marks import all_marks
from pipeline.classifying import classify_texts
from pipeline.clock import utc_now
from pipeline.monitor import Monitor
from pipeline.query.writing import heading_clause, place_clause
from pipeline.search.articles import article_view
from pipeline.search.highlight import highlights


def show(monitor: Monitor) -> None:
    searcher, settings, query = monitor.searcher, monitor.settings, address.parameter("q")
    show_flashes()
    found = article_view(searcher, address.number("id") or 0)
    article = found.article
    # Evidence is worked out again and not stored: it takes milliseconds, and would be a large part of the archive.
    [again] = classify_texts([("", Text(article.title, article.text))], settings.method, settings.home)
    explained = [heading for heading in again.headings if heading.ui in {stored.ui for stored in article.headings}]
    title_spans, text_spans = evidence_spans(article.title, explained), evidence_spans(article.text, explained)
    with suppress(NewsmeshError):  # the query only adds highlights here
        term = searcher.read(query, utc_now()).term
        title_spans += highlights(term, article.title, title=True, vocabulary=searcher.vocabulary)
        text_spans += highlights(term, article.text, vocabulary=searcher.vocabulary)

    def correct_heading(action: Action) -> None:
        if action["action"] == "undo":
            undo_correction(monitor.archive, article.id, action["ui"])
        else:
            correct(monitor.archive, article.id, action["ui"], False, utc_now())

    def add_heading(ui: str) -> None:
        correct(monitor.archive, article.id, ui, True, utc_now(), major=st.session_state["add as major"])

    shared: dict[str, Any] = {
        "view": found,
        "mark": all_marks(monitor.archive).get(article.story),
        "on_action": partial(apply_mark, monitor),
    }
    text, side = st.columns([2, 1], gap="large")
    with text:
        back = address.parameter("page") and address.here("search", id=None)
        view(
            "article",
            "article",
            title_spans=title_spans,
            text_spans=text_spans,
            back=back,
            body_problem=body_problem(monitor.archive, article.id),
            **shared,
        )
    with side:
        evidence = {heading.ui: heading.evidence for heading in explained}
        clause = partial(heading_clause, searcher.vocabulary)
        view("article_headings", on_action=correct_heading, view=found, evidence=evidence, clause=clause)
        heading_picker(monitor, "Add a heading", pick=add_heading)
        st.checkbox("Add it as a main topic", key="add as major")
        view("article_facts", "facts", place_clause=place_clause, **shared)
