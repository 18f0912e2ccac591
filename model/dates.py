"""Reads a date from its text, as feeds, pages and tables spell it. A date that could mean two days is unknown."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from dateutil import parser
from dateutil.tz import gettz

# Hours east of UTC. Of the names that several zones share, the commonest in news; a feed's own zone overrides it.
ZONES = {
    "Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MET": 1, "MEST": 2,
    "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "TRT": 3, "WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3, "IDT": 3,
    "GST": 4, "PKT": 5, "IST": 5.5, "NPT": 5.75, "ICT": 7, "WIB": 7, "WITA": 8, "SGT": 8, "MYT": 8, "HKT": 8, "PHT": 8,
    "AWST": 8, "JST": 9, "KST": 9, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
    "NST": -3.5, "NDT": -2.5, "BRT": -3, "ART": -3, "AST": -4, "ADT": -3, "COT": -5, "PET": -5, "EST": -5, "EDT": -4,
    "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
}  # fmt: skip
SHARED = {"BST", "IST", "CST", "AST", "GST", "PST"}
AMERICAN = {"ET": "New_York", "CT": "Chicago", "MT": "Denver", "PT": "Los_Angeles"}
LANGUAGES = ["fr", "es", "pt", "de", "it", "nl", "sv", "da", "pl", "cs", "tr", "id", "ru", "ar", "zh", "ja"]

TIME = r"\d:\d\d(?::\d\d(?:\.\d+)?)?(?:\s*[AaPp]\.?[Mm]\.?)?"
ZONE = re.compile(
    rf"{TIME}(?P<zone>\s*(?![AP]M\b)(?P<name>[A-Za-z]+/[\w/]+|[A-Z]{{1,5}}\b|(?i:gmt|utc|z)\b)?"
    r"\s*(?:(?P<sign>[+−-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b)?(?:\s*\(.*\))?)"
)
WEEKDAY = re.compile(r"^[^\W\d]+\.?(?:-feira)?,\s*")  # "mar," is Tuesday in three languages
NUMERIC = re.compile(r"(?<![\d:/.-])(\d\d?)([/.-])(\d\d?)\2(?:\d{4}|\d\d)\b")


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """How one feed writes dates such as 03/04/2026, if any of its dates gives that away."""
    pairs = [(int(found[1]), int(found[3])) for text in texts if (found := NUMERIC.search(text))]
    orders = {first > 12 for first, second in pairs if (first > 12) != (second > 12)}
    return orders.pop() if len(orders) == 1 else None


def read_date(text: str, zone: tzinfo = UTC, day_first: bool | None = None) -> datetime | None:
    """The moment in UTC. `zone` is the feed's own, for dates that name none or an ambiguous one."""
    text = WEEKDAY.sub("", " ".join(text.split()))
    if not text or len(text) > 100:
        return None
    try:
        if re.fullmatch(r"\d{10}(\d{3})?", text):
            return datetime.fromtimestamp(int(text[:10]), UTC)
        named = ZONE.search(text)
        local = _local_time(text[: named.start("zone")] + " " + text[named.end() :] if named else text, day_first)
        if local is None:
            return None
        return local.replace(tzinfo=local.tzinfo or _zone(named, local, zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def _local_time(text: str, day_first: bool | None) -> datetime | None:
    if numeric := NUMERIC.search(text):
        first, second = int(numeric[1]), int(numeric[3])
        if numeric[2] == "." or first > 12 or second > 12 or first == second:
            day_first = second <= 12
        elif day_first is None:
            return None
    try:
        # dateutil fills what is missing from the default, so a date without its day or year comes out twice.
        one, other = (
            parser.parse(text, default=default, dayfirst=bool(numeric and day_first))
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
        )
    except parser.ParserError:
        return _foreign(text) if re.search(r"\d{4}", text) and not numeric else None
    return one if one == other else None


def _foreign(text: str) -> datetime | None:
    import dateparser  # slow to load, and few feeds need it

    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    return dateparser.parse(text, languages=LANGUAGES, settings=settings)


def _zone(named: re.Match[str] | None, local: datetime, own: tzinfo) -> tzinfo:
    if named is None:
        return own
    if named["sign"]:
        offset = timedelta(hours=int(named["hours"]), minutes=int(named["minutes"] or 0))
        return timezone(offset if named["sign"] == "+" else -offset)
    name = named["name"] or ""
    if name in AMERICAN or "/" in name:
        return gettz(f"America/{AMERICAN[name]}" if name in AMERICAN else name) or own
    name = name.upper()
    own_name = own.tzname(local) or ""
    # The zone database has only numbers for some zones, such as "+06" for Bangladesh's BST.
    if name not in ZONES or name == own_name or (name in SHARED and own_name[:1] in ("+", "-")):
        return own
    return timezone(timedelta(hours=ZONES[name]))
