"""What a monitoring system asks."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from app.api.service import TheMonitor
from pipeline.clock import utc_now

router = APIRouter()


@dataclass(frozen=True)
class Health:
    status: str
    problems: list[str]
    articles: int


@router.get("/health")
def health(monitor: TheMonitor, request: Request, response: Response) -> Health:
    """Answers 503 when the scheduler has stalled or one of its jobs is failing."""
    problems = request.app.state.schedule.problems(utc_now())
    response.status_code = 503 if problems else 200
    return Health("failing" if problems else "ok", problems, len(monitor.searcher.index().articles))
