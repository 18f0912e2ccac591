"""Dates and ranges of dates in a query."""

import re
from calendar import monthrange
from datetime import date, timedelta

from pipeline.query.errors import ClauseError

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_RECENT = re.compile(r"(?:last|past) (\d{1,5} ?)?(day|week|month|year)s?")
_HOW = 'Write it like 2026/03/15, 2026/03 or 2026, a range like 2025:2026/03, or "last 7 days".'


def read_dates(text: str, today: date, tag: str) -> tuple[date, date]:
    """The first and last day that the text covers. `tag` is for offering corrections."""
    if recent := _RECENT.fullmatch(" ".join(text.casefold().split())):
        return _ago(today, int(recent[1] or 1), recent[2]), date.max
    mixed = re.fullmatch(r"(\D*[^\W\d]) (\d{4}[\d/:-]*)", text.strip())  # the tag has covered a subject too
    if mixed and not any(month.startswith(mixed[1].casefold()) for month in _MONTHS):
        raise ClauseError(f'"{text}" is not a date. {_HOW}', f"({mixed[1]} AND {mixed[2]}{tag})")
    start, colon, end = text.partition(":")
    first, last = _period(start, tag if not colon else "")[0], _period(end if colon else start, "")[1]
    if first > last:
        raise ClauseError("This range ends before it begins.", f"{end.strip()}:{start.strip()}{tag}")
    return first, last


def _ago(today: date, count: int, unit: str) -> date:
    if unit in ("day", "week"):
        return today - timedelta(min(count * (7 if unit == "week" else 1), today.toordinal() - 1))
    year, month = divmod(today.year * 12 + today.month - 1 - count * (12 if unit == "year" else 1), 12)
    return date(year, month + 1, min(today.day, monthrange(year, month + 1)[1])) if year > 0 else date.min


def _period(text: str, tag: str) -> tuple[date, date]:
    """The days of one year, month or day."""
    parts = re.findall(r"[0-9]+|[^\W0-9]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text.casefold()))
    numbers = [part for part in parts if part.isascii() and part.isdigit()]
    months = [n for part in parts for n, name in enumerate(_MONTHS, 1) if len(part) > 2 and name.startswith(part)]
    years = [int(number) for number in numbers if len(number) == 4]
    rest = [int(number) for number in numbers if len(number) < 3]
    unreadable = ClauseError(f'"{text.strip()}" is not a date. {_HOW}')
    if len(years) != 1 or len(months) > 1 or len(parts) > 3 or len(parts) != 1 + len(months) + len(rest):
        raise unreadable
    year = years[0]
    if not months and len(rest) == 2 and len(parts[0]) != 4:
        if max(rest) <= 12 and rest[0] != rest[1]:
            offers = [f"{year}/{month:02}/{day:02}{tag}" for month, day in (rest[::-1], rest) if tag]
            raise ClauseError(f'In "{text.strip()}" the day and the month could be either way round. {_HOW}', *offers)
        rest.sort()
    try:
        match months + rest:
            case [month, day]:
                return date(year, month, day), date(year, month, day)
            case [month]:
                return date(year, month, 1), date(year, month, monthrange(year, month)[1])
        return date(year, 1, 1), date(year, 12, 31)
    except ValueError:
        raise unreadable from None
