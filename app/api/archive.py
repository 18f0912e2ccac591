"""Importing into the archive, correcting it and looking after it."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from app.api.service import TheMonitor
from model.errors import NewsmeshError
from pipeline.archive import corrections
from pipeline.archive.backup import backup
from pipeline.clock import utc_now
from pipeline.intake.importing import ImportReport

router = APIRouter()


@dataclass(frozen=True)
class HeadingChange:
    assigned: bool
    major: bool = False


@router.post("/import")
async def import_articles(
    monitor: TheMonitor,
    request: Request,
    name: str,
    kind: Literal["general", "specialist", "official"] = "general",
    day_first: bool | None = None,
) -> ImportReport:
    """The body is the file itself: Parquet, JSON Lines, CSV or Excel. `name` is what to call it."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "upload"
        try:
            with path.open("wb") as file:
                async for piece in request.stream():
                    file.write(piece)
        except OSError as error:
            raise NewsmeshError(f"Could not keep a working copy of {name}: {error.strerror}.") from None
        return await run_in_threadpool(monitor.import_file, path, name, kind, day_first)


@router.post("/retag")
def retag(monitor: TheMonitor) -> int:
    """Tags again whatever another model tagged, and answers with the number of articles."""
    return monitor.retag()


@router.post("/backups")
def back_up(monitor: TheMonitor) -> str:
    """Writes a backup into the data folder, and answers with its path."""
    with monitor.activities.track("Backing up"):
        return str(backup(monitor.archive))


@router.put("/articles/{id}/headings/{ui}")
def correct_heading(monitor: TheMonitor, id: int, ui: str, change: HeadingChange) -> None:
    """Adds or removes a heading, whatever the model says now or later."""
    corrections.correct(monitor.archive, id, ui, change.assigned, utc_now(), change.major)


@router.get("/corrections")
def export_corrections(monitor: TheMonitor) -> StreamingResponse:
    """The corrected articles as JSON Lines that `newsmesh train` reads."""
    lines = (to_json(row) + b"\n" for row in corrections.training_rows(monitor.archive))
    headers = {"Content-Disposition": 'attachment; filename="corrections.jsonl"'}
    return StreamingResponse(lines, media_type="application/x-ndjson", headers=headers)
