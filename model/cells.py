"""Reads the value of one cell of a table, however it was spelt. What cannot be read raises `ValueError`."""

import json
import math
import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

from model.dates import NUMERIC, read_date

NOTHING = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "unknown", "\\n"}
FLAGS = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(["false", "f", "no", "n", "0"], False)
NUMBER = re.compile(r"\d+([.,]\d+)?")
EXCEL_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


def as_text(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # an id that has been through a spreadsheet
    if isinstance(value, list):
        return "\n".join(map(as_text, value))
    if isinstance(value, dict):
        raise ValueError("holds an object where text belongs")
    try:
        text = value.decode() if isinstance(value, bytes) else str(value)
        text.encode()
    except UnicodeError:
        raise ValueError("is not valid UTF-8 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").replace("\0", "").strip()


def as_flag(value: Any) -> bool | None:
    text = as_text(value).casefold()
    if text in NOTHING:
        return None
    if text not in FLAGS:
        raise ValueError(f"should be true or false, but is {_quoted(value)}")
    return FLAGS[text]


def as_list(value: Any) -> list[str]:
    """A list, or text such as `a; b`, `a|b`, `a,b` or `['a', 'b']`."""
    if not isinstance(value, list):
        text = as_text(value)
        if text.startswith("[") and text.endswith("]"):
            with suppress(ValueError, RecursionError):
                return as_list(json.loads(text))
            value = [double or single for double, single in re.findall(r""""([^"]*)"|'([^']*)'""", text)]
            value = value or text[1:-1].split(",")
        else:
            # Names hold commas, so a comma separates only where nothing else does.
            value = re.split(r"[;|\n]" if re.search(r"[;|\n]", text) else ",", text)
    return [item for item in map(as_text, value) if item.casefold() not in NOTHING]


def leading_numbers(value: Any) -> tuple[int, int] | None:
    """The day and month, in an order yet unknown, of a date such as 01/02/2024."""
    match = NUMERIC.search(value[:100]) if isinstance(value, str) else None
    return (int(match[1]), int(match[3])) if match else None


def as_date(value: Any, day_first: bool | None) -> datetime | None:
    """A time in UTC, which is also the zone of one that names none."""
    try:
        if isinstance(value, datetime):
            moment = value
        elif isinstance(value, date):
            moment = datetime(value.year, value.month, value.day, tzinfo=UTC)
        elif (text := " ".join(as_text(value).split()).removeprefix("'")).casefold() in NOTHING:
            return None
        else:
            moment = _from_number(text) if NUMBER.fullmatch(text) else _from_text(text, day_first)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"is {_quoted(value)}, which cannot be read as a day; write it like 2024-01-31") from None


def _from_number(text: str) -> datetime:
    number = float(text.replace(",", "."))
    if 10_000 <= number < 100_000:
        return EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    if len(text) in (8, 14) and text.isdigit():
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / per_second < 1e10:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError(text)


def _from_text(text: str, day_first: bool | None) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if match := NUMERIC.search(text):
        first, second = int(match[1]), int(match[3])
        if match[2] == "-" and not match[0][-4:].isdigit():  # 24-01-02 may well start with its year
            raise ValueError(text)
        if day_first is not None and (second if day_first else first) > 12:  # it contradicts the user or its column
            raise ValueError(text)
        text = text.replace(match[0], match[0].replace(".", "/"))  # dots too follow the column's order
    if moment := read_date(text, day_first=day_first):
        return moment
    raise ValueError(text)


def _quoted(value: Any) -> str:
    return repr(str(value)[:60])
