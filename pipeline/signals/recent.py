"""What "the last few days" means, also for an archive that ended long ago."""

from datetime import datetime

import numpy as np

from model.errors import NewsmeshError
from pipeline.trends.frame import day_at

MAX_DAYS = 366


def recent_days(news_days: np.ndarray, now: datetime, count: int) -> tuple[int, int]:
    """The first and last of so many days, ending on the latest that has any news."""
    if not 1 <= count <= MAX_DAYS:
        raise NewsmeshError(f"Choose from 1 to {MAX_DAYS} days.")
    today = day_at(now)
    past = news_days[news_days <= today]
    last = int(past.max()) if len(past) else today
    return last - count + 1, last
