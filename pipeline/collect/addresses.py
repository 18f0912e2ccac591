"""Web addresses: as users type them, as feeds give them, and as we may show them."""

import base64
import ipaddress
import re
from contextlib import suppress
from urllib.parse import parse_qs, urljoin, urlsplit, urlunsplit

from model.errors import NewsmeshError
from pipeline.collect.characters import printable

LONGEST = 4000
SECRET_NAME = r"[\w.-]*(?:token|secret|password|passwd|signature|api_?key|access_?key)|key|auth|pass|pwd|sig"
SECRET = re.compile(rf"(?<=[?&])({SECRET_NAME})=[^&#]*", re.IGNORECASE)
CREDENTIALS = re.compile(r"(?:(?<=//)|^)[^/?#]*@")
HOST = re.compile(r"[\w-]+(?:\.[\w-]+)*\.?|[0-9a-f:.]+")
GOOGLE_ARTICLE = re.compile(r"(?:/rss)?/(?:articles|read)/(CB[\w-]+)")
WRAPPERS = re.compile(r"/url|/news/url|/news/apiclick\.aspx")
NAT64 = ipaddress.ip_network("64:ff9b::/96")


def clean_address(typed: str) -> str:
    """The address that a user meant, with its scheme."""
    address = printable(typed).strip().strip("<>\"'“”").strip()
    address = re.sub(r"^feed:(?:(?=https?:)|//)", "", address, flags=re.IGNORECASE)
    bare = "://" not in address
    try:
        parts = urlsplit(f"//{address}" if bare else address)
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        host = ""
    if not HOST.fullmatch(host) or len(address) > LONGEST or (bare and "." not in host and not port):
        raise NewsmeshError(f"“{shown(address)[:100]}” is not a web address, such as https://example.org/feed.xml.")
    scheme = parts.scheme or ("http" if port not in (None, 443) else "https")
    if scheme not in ("http", "https"):
        raise NewsmeshError(f"“{shown(address)[:100]}” is not a web address: it must start with http:// or https://.")
    user, at, place = parts.netloc.rpartition("@")
    return urlunsplit((scheme, user + at + place.lower(), parts.path or "/", parts.query, ""))


def shown(address: str) -> str:
    """The address without passwords and keys, for pages, logs and exports."""
    return SECRET.sub(r"\1=hidden", without_credentials(address))


def without_credentials(address: str) -> str:
    return CREDENTIALS.sub("", address, count=1)


def resolve_link(link: str, base: str) -> str | None:
    """A link found in a feed or page as a whole address, or None unless it leads to a web page."""
    if not link.strip() or len(link) > LONGEST:
        return None
    with suppress(ValueError):
        parts = urlsplit(address := urljoin(base, printable(link).strip()))
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return without_credentials(address)
    return None


def publisher_address(link: str) -> str:
    """Where a search engine's link leads, if the link itself says so."""
    parts = urlsplit(link)
    target = ""
    if WRAPPERS.fullmatch(parts.path):
        query = parse_qs(parts.query)
        target = (query.get("url") or query.get("q") or [""])[0]
    elif article := GOOGLE_ARTICLE.fullmatch(parts.path):
        with suppress(ValueError, IndexError):
            # Older links hold a protocol buffer: three bytes, the address's length in one or two, and the address.
            data = base64.urlsafe_b64decode(article[1] + "==")
            start, length = (4, data[3]) if data[3] < 128 else (5, data[3] - 128 + data[4] * 128)
            target = data[start : start + length].decode()
    return resolve_link(target, "") or link


def is_opaque(link: str) -> bool:
    """Google News shows a program only its cookie notice, and no way to the publisher."""
    return urlsplit(link).hostname == "news.google.com"


def site_of(address: str) -> str:
    return urlsplit(address).netloc.rpartition("@")[2].lower().removeprefix("www.")


def is_private(ip: str) -> bool:
    """Whether an IP address is anything but one machine on the public internet."""
    address = ipaddress.ip_address(ip)
    if address.version == 6:
        if address.is_site_local:
            return True
        carries_ipv4 = address in NAT64 or int(address) < 2**32
        inner = ipaddress.IPv4Address(int(address) % 2**32) if carries_ipv4 else None
        address = inner or address.ipv4_mapped or address.sixtofour or address
    return not address.is_global or address.is_multicast
