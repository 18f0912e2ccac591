from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.dates import day_comes_first, read_date

NOON = datetime(2025, 7, 15, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "Tue, 15 Jul 2025 14:00:00 CEST",
        "Tue, 15 Jul 2025 13:00 BST",
        "Tue, 15 Jul 25 17:30:00 IST",
        "Tuesday, July 15, 2025 - 8:00am EDT",
        "Tue, Jul 15 2025 08:00:00 AM ET",
        "Tue Jul 15 2025 14:00:00 GMT+0200 (Central European Summer Time)",
        "Tue Jul 15 21:00:00 JST 2025",
        "15 Jul 2025 15:00:00 GMT+3",
        "Tue, 15 Jul 2025 14:00:00 Europe/Paris",
        "Tue, 15 Jul 2025 12:00:00 +0000 UTC",
        "Mon, 15 Jul 2025 12:00:00 gmt",
        " 2025/7/15 12:00:00 ",
        "2025-07-15T07:00:00.000-05:00",
        "2025-07-15T12:00:00Z",
        "20250715T140000+0200",
        "15.07.2025 12:00",
        "07/15/2025 12:00 PM",
        "mar, 15 lug 2025 14:00:00 +0200",
        "Di, 15 Juli 2025 14:00:00 MESZ",
        "Ter, 15 de julho de 2025 09:00 -0300",
        "1752580800",
    ],
)
def test_one_moment_in_many_spellings(text):
    assert read_date(text) == NOON


@pytest.mark.parametrize(
    "text", ["", "yesterday", "July 2025", "15 July", "12:00", "03/04/2025", "2025-13-45", "9" * 50]
)
def test_a_date_that_names_no_single_day_is_unknown(text):
    assert read_date(text) is None


def test_a_feeds_other_dates_settle_day_and_month():
    assert read_date("03/04/2025", day_first=day_comes_first(["03/04/2025", "28/03/2025"])).month == 4
    assert read_date("03/04/2025", day_first=day_comes_first(["03/04/2025", "02/28/2025"])).month == 3
    assert read_date("2025-03-04", day_first=True).month == 3


@pytest.mark.parametrize(
    ("text", "zone"),
    [
        ("20:00 CST", "Asia/Shanghai"),
        ("18:00 BST", "Asia/Dhaka"),
        ("14:00", "Europe/Rome"),
        ("12:00 GMT", "Asia/Tokyo"),
    ],
)
def test_a_feeds_zone_settles_only_what_is_open(text, zone):
    assert read_date(f"15 Jul 2025 {text}", ZoneInfo(zone)) == NOON


@given(st.integers(0, 4_000_000_000), st.integers(-48, 56))
def test_standard_spellings_come_back_exactly(seconds, quarters):
    moment = datetime.fromtimestamp(seconds, timezone(timedelta(minutes=15 * quarters)))
    assert read_date(format_datetime(moment)) == read_date(moment.isoformat()) == moment


@given(st.text("0123456789:/-+ .,TZJulGMPé", max_size=30))
def test_any_text_gives_utc_or_nothing(text):
    moment = read_date(text)
    assert moment is None or moment.tzinfo is UTC
