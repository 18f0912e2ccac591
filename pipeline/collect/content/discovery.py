"""Finds a site's feed from one of its pages."""

import re
from urllib.parse import urljoin, urlsplit

from pipeline.collect.addresses import resolve_link, site_of
from pipeline.collect.content.markup import parse_page
from pipeline.collect.records import Response

FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json", "application/rdf+xml")
FEED_FILE = re.compile(r"\.(?:xml|rss|atom|rdf|json)$", re.IGNORECASE)
FEED_PATH = re.compile(r"\b(?:rss2?|atom|feeds?)\b", re.IGNORECASE)
USUAL_PLACES = ("feed", "rss", "feed.xml", "rss.xml", "atom.xml", "index.xml")
MOST_TRIED = 8


def feeds_of_page(response: Response) -> list[str]:
    """Addresses that may be the site's feed, the likeliest first."""
    tree = parse_page(response.body, response.charset)
    path = urlsplit(response.url).path
    if tree is None or FEED_FILE.search(path):
        return []  # an error page in a feed's place names the site's main feed, which is not the one asked for
    base = resolve_link(str(tree.xpath("string(//base/@href)")), response.url) or response.url
    declared = [
        link.get("href", "")
        for link in tree.iter("link")
        if "alternate" in link.get("rel", "").lower()
        and link.get("type", "").lower().startswith(FEED_TYPES)
        and not re.search(r"\bcomments\b", f"{link.get('title')} {link.get('href')}", re.IGNORECASE)
    ]
    found = [address for link in declared if (address := resolve_link(link, base))]
    if FEED_PATH.search(path):
        return [address for address in found if urlsplit(address).path.startswith(path.rstrip("/"))][:MOST_TRIED]
    linked = [
        address
        for link in tree.iter("a")
        if (address := resolve_link(link.get("href", ""), base))
        and site_of(address) == site_of(response.url)
        and FEED_PATH.search(urlsplit(address).path)
    ]
    folder = path if "." in path.rpartition("/")[2] else path.rstrip("/") + "/"
    guessed = [urljoin(response.url, urljoin(folder, place)) for place in USUAL_PLACES]
    return list(dict.fromkeys([*found, *linked[:2], *guessed]))[:MOST_TRIED]
