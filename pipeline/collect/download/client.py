"""Downloads feeds and pages: politely, within a deadline and a size, and only from where it may."""

import asyncio
import socket
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from datetime import datetime
from importlib.metadata import PackageNotFoundError, version
from time import monotonic

import aiohttp
from protego import Protego
from yarl import URL

from pipeline.collect.addresses import resolve_link, site_of
from pipeline.collect.download.hosts import Host
from pipeline.collect.download.routes import Routes
from pipeline.collect.errors import DownloadError, PausedError
from pipeline.collect.records import Response
from pipeline.settings import Settings

NAME = "newsmesh"
FEED_TYPES = "application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8"
PAGE_TYPES = "text/html, application/xhtml+xml, */*;q=0.5"
HTML = ("text/html", "application/xhtml+xml", "text/plain")
REDIRECTS = {301: True, 308: True, 302: False, 303: False, 307: False}  # whether each is permanent
MOST_REDIRECTS = 8
FEEDS_AT_ONCE = 128
PAGES_AT_ONCE = 96
ROBOTS_BYTES = 512 * 1024
ROBOTS_SECONDS = 12 * 3600
ROBOTS_RETRY_SECONDS = 60
HOSTS_REMEMBERED = 5000
STATUSES = {
    401: "The site asks for a password",
    403: "The site refuses to let us in",
    404: "There is nothing at this address",
    407: "The proxy asks for a password",
    410: "The publisher has removed it for good",
}


class Client:
    """Belongs to one event loop. `home` is always the address that the operator typed.

    A download keeps its place among those running until its block ends, so bodies cannot pile up in memory.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._routes = Routes()
        self._hosts: defaultdict[str | None, Host] = defaultdict(lambda: Host(settings.host_delay))
        self._places = {False: asyncio.Semaphore(FEEDS_AT_ONCE), True: asyncio.Semaphore(PAGES_AT_ONCE)}
        self._agent = f"{NAME}/{_version()} (health-news monitor)"

    @asynccontextmanager
    async def feed(
        self, url: str, home: str, etag: str | None = None, modified: str | None = None
    ) -> AsyncIterator[Response]:
        """robots.txt is for what a program finds by itself, so it does not apply to a feed that a person chose."""
        headers = {"Accept": FEED_TYPES, "If-None-Match": etag, "If-Modified-Since": modified}
        async with AsyncExitStack() as kept:
            yield await self._follow(url, home, {name: value for name, value in headers.items() if value}, False, kept)

    @asynccontextmanager
    async def page(self, url: str, home: str, site: str | None = None) -> AsyncIterator[Response]:
        """With a site, a redirect that leaves it is not followed."""
        async with AsyncExitStack() as kept:
            yield await self._follow(url, home, {"Accept": PAGE_TYPES}, True, kept, site)

    def pause(self, url: str, until: datetime) -> None:
        self._host(_parsed(url)).pause(until)

    def forget_failures(self) -> None:
        """For when a user asks to try now. What a host has asked of us still holds."""
        for host in self._hosts.values():
            host.forget_failures()

    def forget_hosts(self) -> None:
        """For when nothing is being downloaded: in a year, aggregators link to more hosts than are worth keeping."""
        if len(self._hosts) > HOSTS_REMEMBERED:
            self._hosts.clear()

    async def close(self) -> None:
        await self._routes.close()

    def _host(self, url: URL) -> Host:
        return self._hosts[url.host_port_subcomponent]

    async def _follow(
        self,
        address: str,
        typed: str,
        headers: Mapping[str, str],
        is_page: bool,
        kept: AsyncExitStack,
        site: str | None = None,
    ) -> Response:
        url, home = _parsed(address).with_user(None).with_fragment(None), _parsed(typed)
        moved, permanent, refusals = False, True, 0
        for _ in range(MOST_REDIRECTS + 1):
            await kept.aclose()
            if is_page:
                await self._obey_robots(url, typed)
            try:
                response = await self._request(url, home, headers, is_page, kept)
            except _RefusedError as refusal:
                refusals += 1
                if refusals > 1:  # the first time, a short pause is waited out
                    raise PausedError(refusal.until) from None
                continue
            if response.status not in REDIRECTS:
                return replace(response, moved=moved, permanent=moved and permanent)
            if site and site_of(response.url) != site:
                raise DownloadError("The link leads to another site.", lasting=True)
            url, moved, permanent = _parsed(response.url), True, permanent and REDIRECTS[response.status]
        raise DownloadError("The address redirects in circles.", status=310)

    async def _request(
        self, url: URL, home: URL, headers: Mapping[str, str], is_page: bool, kept: AsyncExitStack
    ) -> Response:
        """One request. Of a redirect, the address is where it leads."""
        session, proxy = await self._routes.choose(url, home)
        host = self._host(url)
        secure = url.scheme == "https" or (proxy or "").startswith("https:")
        async with host.turn(is_page, self._places[is_page], kept):
            try:
                async with (
                    asyncio.timeout(self._settings.download_seconds),
                    session.get(
                        url.with_user(home.user).with_password(home.password) if _signs_in(url, home) else url,
                        headers={"User-Agent": self._agent, **headers},
                        allow_redirects=False,
                        proxy=proxy,
                        ssl=self._routes.certificates if secure else True,
                    ) as answer,
                ):
                    response = await self._read(answer, url, host, is_page)
            except (aiohttp.ClientError, OSError, ValueError) as error:
                if is_page and isinstance(error, TimeoutError | aiohttp.ClientConnectorError):
                    host.left_unanswered()
                raise DownloadError(self._explain(error, url)) from None
        host.answered()
        return response

    async def _read(self, answer: aiohttp.ClientResponse, url: URL, host: Host, is_page: bool) -> Response:
        status, headers = answer.status, answer.headers
        if status == 429 or (status in (403, 503) and "Retry-After" in headers):
            raise _RefusedError(host.refused(headers.get("Retry-After")))
        if status in REDIRECTS:
            target = resolve_link(headers.get("Location", ""), str(url))
            if target is None:
                raise DownloadError("The address redirects to something that is not a web page.", status)
            return Response(target, b"", status=status)
        if not (200 <= status < 300 or (status == 304 and not is_page)):
            problem = STATUSES.get(status, "The site has a fault" if status >= 500 else "The site gave no content")
            raise DownloadError(f"{problem} (HTTP {status}).", status, lasting=status == 410)
        if is_page and "Content-Type" in headers and answer.content_type not in HTML:
            raise DownloadError(f"The link leads to a file ({answer.content_type[:60]}), not a page.", status, True)

        body = bytearray()
        async for chunk in answer.content.iter_any():
            body += chunk
            if len(body) > self._settings.download_mb * 1e6:
                limit = f"{self._settings.download_mb:g} MB"
                raise DownloadError(f"It is larger than {limit}. NEWSMESH_DOWNLOAD_MB raises the limit.", status, True)
        etag, modified = (_ascii(headers.get(name)) for name in ("ETag", "Last-Modified"))
        return Response(str(url), bytes(body), _ascii(answer.charset), status, etag, modified)

    def _explain(self, error: Exception, url: URL) -> str:
        """The error's own text is left out, because it may hold the address with its password."""
        match error:
            case TimeoutError():
                seconds = f"{self._settings.download_seconds:g} seconds"
                return f"The download took longer than {seconds}. NEWSMESH_DOWNLOAD_SECONDS raises the limit."
            case aiohttp.ClientConnectorCertificateError():
                reason = getattr(error.certificate_error, "verify_message", "it could not be checked")
                advice = "If your organisation signs it, name its certificate in SSL_CERT_FILE."
                return f"The certificate of {url.host} is not trusted: {reason.rstrip('.')}. {advice}"
            case aiohttp.ClientSSLError():
                return f"A secure connection to {url.host} could not be set up."
            case aiohttp.ClientProxyConnectionError():
                return "The proxy cannot be reached. Check HTTPS_PROXY and HTTP_PROXY."
            case aiohttp.ClientHttpProxyError():
                return f"The proxy refused the connection (HTTP {error.status})."
            case aiohttp.ClientConnectorError(os_error=socket.gaierror()):
                return f"The name {error.host} was not found. Check the address and the network."
            case aiohttp.ClientConnectorError():
                return f"{url.host} cannot be reached."
            case ValueError():
                return "The address, or the proxy's, is not valid."
        return "The site broke off the download, or sent a damaged answer."

    async def _obey_robots(self, url: URL, home: str) -> None:
        host = self._host(url)
        async with host.reading_robots:
            if url.scheme not in host.robots or host.robots[url.scheme][1] < monotonic():
                host.robots[url.scheme] = await self._read_robots(url, home)
            rules, _ = host.robots[url.scheme]
        if isinstance(rules, str):
            raise DownloadError(f"The site's robots.txt cannot be read, so its pages must wait. {rules}")
        host.crawl_delay = min(rules.crawl_delay(NAME) or 0, 86_400)
        if not rules.can_fetch(str(url), NAME):
            raise DownloadError("The site's robots.txt does not allow us to read the page.", lasting=True)

    async def _read_robots(self, url: URL, home: str) -> tuple[Protego | str, float]:
        """The rules or why there are none, and until when that holds. RFC 9309 says what each failure means."""
        try:
            async with AsyncExitStack() as kept:
                body = (await self._follow(str(url.with_path("/robots.txt")), home, {}, False, kept)).body
        except PausedError:
            raise
        except DownloadError as error:
            if error.status is None and error.lasting:
                raise
            if error.status is None or error.status >= 500:
                return str(error), monotonic() + ROBOTS_RETRY_SECONDS
            body = b""
        return Protego.parse(body[:ROBOTS_BYTES].decode("utf-8-sig", "replace")), monotonic() + ROBOTS_SECONDS


class _RefusedError(Exception):
    def __init__(self, until: datetime) -> None:
        self.until = until


def _parsed(address: str) -> URL:
    try:
        url = URL(address)
        if url.host and url.port:
            return url
    except ValueError:
        pass
    raise DownloadError("The address is not valid.", lasting=True)


def _signs_in(url: URL, home: URL) -> bool:
    """A password in the typed address goes to that server alone."""
    upgraded = url.scheme == "https" and url.is_default_port() and home.is_default_port() and url.host == home.host
    return home.user is not None and (upgraded or url.origin() == home.origin())


def _ascii(header: str | None) -> str | None:
    return header if header and header.isascii() and header.isprintable() and len(header) < 1000 else None


def _version() -> str:
    try:
        return version(NAME)
    except PackageNotFoundError:  # run from a checkout
        return "dev"
