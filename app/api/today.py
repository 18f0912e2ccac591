"""The morning's briefing, and the marks on stories that go into it."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from app.api.service import TheMonitor
from app.markup import render
from pipeline.archive.marks import Mark, all_marks, mark_story
from pipeline.clock import utc_now
from pipeline.today import gather_today

router = APIRouter()


@dataclass(frozen=True)
class MarkChange:
    starred: bool | None = None
    dismissed: bool | None = None
    note: str | None = None


@router.get("/briefing", response_class=HTMLResponse)
def briefing(
    monitor: TheMonitor,
    request: Request,
    area: str = "",
    without: Annotated[list[str] | None, Query(description="The titles of signals to leave out.")] = None,
    download: bool = False,
) -> HTMLResponse:
    """The open signals and the starred stories, as one HTML file that needs nothing else."""
    now = utc_now()
    today = gather_today(monitor.searcher, now, area)
    page = render(
        "briefing.html",
        today=today,
        now=now,
        site=request.app.state.schedule.site,
        without=without or [],
        download=download,
    )
    disposition = f'{"attachment" if download else "inline"}; filename="briefing-{now:%Y-%m-%d}.html"'
    return HTMLResponse(page, headers={"Content-Disposition": disposition})


@router.get("/marks")
def marks(monitor: TheMonitor) -> list[Mark]:
    return list(all_marks(monitor.archive).values())


@router.patch("/marks/{story}")
def mark(monitor: TheMonitor, story: int, change: MarkChange) -> Mark:
    """Star, dismiss or annotate a story."""
    return mark_story(monitor.archive, story, change.starred, change.dismissed, change.note)
