"""Downloads from NLM that can be interrupted and taken up again."""

import hashlib
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import httpx

from model.corpora.files import NLM_FILE
from model.errors import NewsmeshError
from model.training.options import Progress, no_progress

T = TypeVar("T")

ATTEMPTS = 3
RETRY_PAUSE = 2.0  # seconds


def new_client() -> httpx.Client:
    # Byte ranges count in the file as it is stored, so the server must not compress it again.
    return httpx.Client(
        follow_redirects=True, timeout=60, headers={"Accept-Encoding": "identity", "User-Agent": "newsmesh"}
    )


def download_pubmed(address: str, folder: Path, updates: bool = False, progress: Progress = no_progress) -> list[Path]:
    """The baseline's files and, if asked for, the daily updates. Those that `folder` has already are not fetched."""
    with new_client() as client:
        urls = []
        for part in ("baseline", "updatefiles") if updates else ("baseline",):
            listing = f"{address.rstrip('/')}/{part}/"
            names = re.findall(rf"{NLM_FILE.pattern}\.xml\.gz", _text(client, listing))
            if part == "baseline" and not names:
                raise NewsmeshError(f"{listing} lists no baseline files.")
            urls += [listing + name for name in sorted(set(names))]
        files: list[Path] = []
        for url in urls:
            progress("Downloading", len(files), len(urls))
            files.append(folder / url.rpartition("/")[2])
            if not files[-1].exists():
                checksum = re.search(r"\b[0-9a-f]{32}\b", _text(client, url + ".md5").lower())
                if not checksum:
                    raise NewsmeshError(f"{url}.md5 holds no checksum.")
                download(client, url, files[-1], checksum[0])
        progress("Downloading", len(files), len(urls))
        return files


def download(client: httpx.Client, url: str, target: Path, md5: str | None = None) -> None:
    """`target` appears only when it is whole. Until then its bytes gather in a `.part` file beside it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    unfinished = target.with_name(target.name + ".part")
    for _ in range(2):  # a wrong checksum may come from the bytes of an earlier run, so start afresh once
        _retrying(url, lambda: _fetch_rest(client, url, unfinished))
        with unfinished.open("rb") as file:
            found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
        if md5 in (None, found):
            unfinished.replace(target)
            return
        unfinished.unlink()
    raise NewsmeshError(f"{url} does not match its checksum. Try again later: the finished files are kept.")


def _fetch_rest(client: httpx.Client, url: str, unfinished: Path) -> None:
    have = unfinished.stat().st_size if unfinished.exists() else 0
    with client.stream("GET", url, headers={"Range": f"bytes={have}-"} if have else {}) as response:
        if have and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        with unfinished.open("ab" if response.status_code == httpx.codes.PARTIAL_CONTENT else "wb") as file:
            file.writelines(response.iter_raw())


def _text(client: httpx.Client, url: str) -> str:
    return _retrying(url, lambda: client.get(url).raise_for_status().text)


def _retrying(url: str, fetch: Callable[[], T]) -> T:
    for attempt in range(ATTEMPTS):
        time.sleep(RETRY_PAUSE * attempt)
        try:
            return fetch()
        except httpx.HTTPStatusError as error:
            reason = f"the server answered {error.response.status_code} {error.response.reason_phrase}"
            if not error.response.is_server_error:
                break
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            reason = str(error) or type(error).__name__
    raise NewsmeshError(f"{url} could not be downloaded: {reason}.")
