"""Classify: the headings of a pasted text, or of every row of a table."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from app.dashboard.controls import TABLE_TYPES, saved
from app.dashboard.evidence import evidence_spans
from app.dashboard.view import explained, notice, title, view
from app.markup import counted
from app.spreadsheets import csv_file
from model.tables import BadRow
from model.tagger import METHODS
from pipeline.classifying import classify_texts, plain_text, read_batches
from pipeline.monitor import Monitor

RANKS_SHOWN = 20
SHOWN_CHARACTERS = 20_000
NAMES = {
    "fusion": "Fusion (the most accurate)",
    "centroid": "Nearest centroid (NewsMeSH)",
    "exemplar": "Exemplars (Web-MeSH Medibot)",
    "siblings": "Siblings (Kehoe and Torvik)",
    "cooccurrence": "Co-occurrence (Joubert and others)",
    "transformer": "Transformer (if trained)",
}


def show(monitor: Monitor) -> None:
    title("Classify")
    st.write("See which MeSH headings a text gets, and why. Nothing here is stored.")
    with st.form("classify", border=False):
        text = st.text_area("Text, with its headline on the first line", height=170)
        with st.expander("Or tag a whole table"):
            upload = st.file_uploader("A table with the columns id, title, and text or abstract", TABLE_TYPES)
        with st.container(horizontal=True):
            pressed = st.form_submit_button("Classify", type="primary")
            usual = METHODS.index(monitor.settings.method)
            method = st.selectbox("Method", METHODS, usual, NAMES.__getitem__, label_visibility="collapsed", width=290)
    with explained():
        if pressed and upload:
            _table(monitor, upload, method)
        if pressed and (text.strip() or not upload):
            _text(monitor, text, method)


def _text(monitor: Monitor, text: str, method: str) -> None:
    texts, home = [("", plain_text(text))], monitor.settings.home
    [result], [everything] = classify_texts(texts, method, home), classify_texts(texts, method, home, cutoff=0.05)
    assigned = {heading.ui for heading in result.headings}
    others = [heading for heading in everything.headings if heading.ui not in assigned] if result.health else []
    view(
        "classified",
        result=result,
        ranked=result.headings + others[: max(0, min(5, RANKS_SHOWN - len(assigned)))],
        assigned=assigned,
        paths=monitor.searcher.vocabulary.paths,
        text=text[:SHOWN_CHARACTERS],
        spans=evidence_spans(text[:SHOWN_CHARACTERS], result.headings),
    )


def _table(monitor: Monitor, upload: UploadedFile, method: str) -> None:
    bad_rows: list[BadRow] = []
    rows = []
    with saved(upload) as path, st.spinner("Tagging…", show_time=True):
        for batch in read_batches(path, upload.name, bad_rows):
            results = monitor.workers.submit(classify_texts, batch, method, monitor.settings.home).result()
            rows += [
                {"id": result.id, "title": text.title, "health": result.health, "language": result.language}
                | {"headings": [vars(heading) for heading in result.headings], "places": result.places}
                | {"ui": [heading.ui for heading in result.headings]}
                for result, (_, text) in zip(results, batch, strict=True)
            ]
    problems = [f"Row {row.number} was left out: {row.reason}" for row in bad_rows[:20]]
    notice("\n".join([f"Tagged {counted(len(rows), 'text', 'texts')}.", *problems]), "done")
    st.download_button("Download the headings (CSV)", csv_file(rows), "headings.csv", "text/csv", on_click="ignore")
