"""How a request reaches its host: directly or through a proxy, and whether it may go there at all.

The address that the operator typed is trusted. Anything found in a feed or page may be private only on that host.
"""

import asyncio
import ipaddress
import os
import re
import socket
import ssl
from contextlib import suppress
from functools import cached_property
from urllib.request import getproxies, proxy_bypass

import aiohttp
import certifi
from aiohttp.abc import ResolveResult
from yarl import URL

from pipeline.collect.addresses import is_private
from pipeline.collect.errors import DownloadError

LOCAL_NAME = re.compile(r"^[^.:]+\.?$|\.(?:localhost|local|internal|lan|home\.arpa)\.?$")
LOOKUP_SECONDS = 3
LONGEST_HEADER = 65_536  # some sites' security policies pass aiohttp's own limit


class Routes:
    def __init__(self) -> None:
        self._proxies = getproxies()
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def choose(self, url: URL, home: URL) -> tuple[aiohttp.ClientSession, str | None]:
        """The session to ask with, and the proxy to ask through."""
        host = url.raw_host or ""
        trusted = host == home.raw_host or (home.raw_host, host, home.port) == ("localhost", "127.0.0.1", url.port)
        if not trusted and (literal := _literal_address(host)):
            _refuse_private(host, [literal])
        proxy = self._proxy(url)
        if proxy and not trusted:
            await _check_for_proxy(host)
        return self._session(guarded=not trusted and not proxy), proxy

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    @cached_property
    def certificates(self) -> ssl.SSLContext:
        context = ssl.create_default_context()  # the system's authorities, or SSL_CERT_FILE and SSL_CERT_DIR
        if not os.environ.get("SSL_CERT_FILE"):
            context.load_verify_locations(certifi.where())  # Python on macOS does not see the system's
        for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
            if bundle := os.environ.get(name):
                try:
                    context.load_verify_locations(bundle)
                except OSError:
                    raise DownloadError(f"{name} does not name a readable file of certificates.") from None
        return context

    def _proxy(self, url: URL) -> str | None:
        proxy = self._proxies.get(url.scheme) or self._proxies.get("all")
        if not proxy or proxy_bypass(url.raw_host or "") or proxy_bypass(f"{url.raw_host}:{url.port}"):
            return None
        if proxy.lower().startswith("socks"):
            raise DownloadError("The proxy setting names a SOCKS proxy, but only HTTP proxies can be used.")
        return proxy if "://" in proxy else f"http://{proxy}"

    def _session(self, guarded: bool) -> aiohttp.ClientSession:
        if guarded not in self._sessions:
            # Idle connections to a thousand hosts would use up the process's open files.
            connector = aiohttp.TCPConnector(
                limit=0, force_close=True, resolver=_PublicResolver() if guarded else aiohttp.ThreadedResolver()
            )
            self._sessions[guarded] = aiohttp.ClientSession(
                connector=connector,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                max_line_size=LONGEST_HEADER,
                max_field_size=LONGEST_HEADER,
            )
        return self._sessions[guarded]


class _PublicResolver(aiohttp.ThreadedResolver):
    """The addresses that are checked are the ones that are connected to, so a second answer cannot differ."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await super().resolve(host, port, family)
        _refuse_private(host, [result["host"] for result in found])
        return found


async def _check_for_proxy(host: str) -> None:
    """The proxy resolves the name. Many networks that have one resolve no outside names, so a failure is no fault."""
    if LOCAL_NAME.search(host):
        raise _PrivateError(host)
    with suppress(OSError):
        async with asyncio.timeout(LOOKUP_SECONDS):
            found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        _refuse_private(host, [str(address[0]) for *_, address in found])


def _literal_address(host: str) -> str | None:
    """Also in spellings such as 127.1 and 0x7f000001."""
    with suppress(ValueError):
        return str(ipaddress.ip_address(host))
    with suppress(OSError):
        return socket.inet_ntoa(socket.inet_aton(host.rstrip(".")))
    return None


def _refuse_private(host: str, addresses: list[str]) -> None:
    if any(map(is_private, addresses)):
        raise _PrivateError(host)


class _PrivateError(DownloadError):
    def __init__(self, host: str) -> None:
        super().__init__(f"It leads to {host}, a private address that is not the feed's own host.", lasting=True)
