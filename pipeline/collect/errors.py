"""Why a feed or a page could not be had, in words for the Feeds page."""

from datetime import datetime

from model.errors import NewsmeshError
from pipeline.collect.characters import printable


class DownloadError(NewsmeshError):
    def __init__(self, problem: str, status: int | None = None, lasting: bool = False) -> None:
        super().__init__(printable(problem))  # it may quote a header
        self.status = status  # of the server's answer, if there was one
        self.lasting = lasting  # asking again would not help


class PausedError(DownloadError):
    def __init__(self, until: datetime) -> None:
        super().__init__(f"The site asked for fewer requests. We leave it alone until {until:%d %B, %H:%M} UTC.")
        self.until = until


class NoFeedError(NewsmeshError):
    """The address answers, but not with a feed."""
