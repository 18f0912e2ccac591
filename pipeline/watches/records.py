"""A watch, and a message that it sends."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

Notify = Literal["never", "story", "rise", "daily", "weekly"]


@dataclass(frozen=True)
class Watch:
    id: int
    name: str
    query: str
    notify: Notify
    recipients: list[str] = field(repr=False)  # a webhook's address is its password: show `label(recipient)`
    began_after: int
    told: datetime
    told_rise: date | None
    read_through: int
    read: datetime


@dataclass(frozen=True)
class Delivery:
    id: str
    watch: int
    recipient: str = field(repr=False)
    subject: str
    body: str
    made: datetime
    attempts: int = 0
    due: datetime | None = None
    sent: datetime | None = None
    problem: str | None = None
