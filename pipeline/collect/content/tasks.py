"""What the workers run. The parsers are imported only there, to keep the server small and quick to start."""

import warnings
from collections.abc import Sequence

from pipeline.collect.records import Listing, NoFeed, Page, PageJob, Response

# Importing trafilatura probes for a proxy library on behalf of its own downloader, which we do not use.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")


def parse_feed(response: Response, zone: str | None) -> Listing | NoFeed:
    from pipeline.collect.content import parsing

    return parsing.parse_feed(response, zone)


def read_pages(jobs: Sequence[PageJob]) -> list[Page]:
    from pipeline.collect.content.extraction import read_page

    return [read_page(job) for job in jobs]
