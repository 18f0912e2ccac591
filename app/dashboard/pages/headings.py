"""Headings: the MeSH tree, and one heading with its family and its news."""

from functools import partial

from app.dashboard import address
from app.dashboard.controls import apply_mark, heading_picker
from app.dashboard.trend_charts import show_lines
from app.dashboard.view import title, view
from app.markup import link
from model.mesh.vocabulary import CATEGORIES
from pipeline.archive.marks import all_marks
from pipeline.clock import utc_now
from pipeline.monitor import Monitor
from pipeline.query.terms import HeadingTerm
from pipeline.search.headings import categories, children, heading_page
from pipeline.search.results import latest_rows
from pipeline.trends.series import trends

LATEST_STORIES = 10


def show(monitor: Monitor) -> None:
    searcher = monitor.searcher
    title("Headings")
    heading_picker(monitor, "Find a heading", href=lambda ui: link("headings", heading=ui))
    if not address.parameter("heading"):
        letter = address.parameter("category") if address.parameter("category") in CATEGORIES else "C"
        view(
            "heading_tree",
            name=CATEGORIES[letter],
            year=searcher.vocabulary.year,
            categories=categories(searcher),
            children=children(searcher, letter),
        )
        return
    page = heading_page(searcher, address.parameter("heading"))
    view("heading", page=page)
    if page.stories and (found := trends(searcher, [page.clause], utc_now())).lines[0].points:
        show_lines(found, [page.name], "stories", height=220)
    rows = latest_rows(searcher, HeadingTerm(page.ui), LATEST_STORIES)
    act = partial(apply_mark, monitor)
    view("heading_family", on_action=act, page=page, rows=rows, marks=all_marks(monitor.archive))
