"""Decides on which day an article counts."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

# A date this little ahead is a wrong zone or a fast clock, and the article is today's.
CLOCK_ERROR = timedelta(days=1)
# An article this old when first seen is not news, whichever poll brought it.
STALE = timedelta(days=7)
# What programs write when they have no date.
NO_DATE = {(1970, 1, 1), (1969, 12, 31), (1900, 1, 1), (1899, 12, 30), (1899, 12, 31), (1601, 1, 1)}


class Dating(NamedTuple):
    published: datetime
    dated: bool
    backlog: bool


def date_article(claimed: datetime | None, now: datetime, backlog: bool) -> Dating:
    """Without a believable date, a fresh article is from now, but one of a backlog could be from any day."""
    if claimed is None or claimed.year < 1600 or claimed.timetuple()[:3] in NO_DATE or claimed > now + CLOCK_ERROR:
        return Dating(now, not backlog, backlog)
    return Dating(min(claimed, now).astimezone(UTC), True, backlog or now - claimed > STALE)
