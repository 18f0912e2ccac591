"""Unusual rises."""

from datetime import date

from fastapi import APIRouter

from app.api.service import TheMonitor
from pipeline.clock import utc_now
from pipeline.signals.report import SignalReport, signals

router = APIRouter()


@router.get("/signals")
def list_signals(monitor: TheMonitor, since: date | None = None, area: str = "") -> SignalReport:
    """Each signal's `day` is the day on which the data up to that day first raised it."""
    return signals(monitor.searcher, utc_now(), since, area)
