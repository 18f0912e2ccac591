"""Gets the story out of a page with trafilatura, or says why the page holds none."""

import re
from dataclasses import replace
from datetime import datetime
from urllib.parse import urldefrag, urlsplit

import trafilatura
from lxml import etree
from lxml.html import HtmlElement
from trafilatura.settings import Extractor

from model.dates import read_date
from pipeline.collect.addresses import resolve_link
from pipeline.collect.content import clutter
from pipeline.collect.content.markup import parse_page, plain_title
from pipeline.collect.content.notices import SENTENCE_END, Story, own_story
from pipeline.collect.records import Page, PageJob, Response
from pipeline.collect.repeats import is_about

FAST = Extractor(comments=False, fast=True)
THOROUGH = Extractor(comments=False)
CONVINCING = 1200  # characters of sentences; with fewer, trafilatura's slower second opinion often finds more
SHORTEST = 200  # of a text that has no sentence
MOST_LINKS = 2000

GONE = re.compile(
    r"""\W*(?:(?:oops|sorry|error|http)\W+)*(?:
      (?:404|410)(?:\W+(?:error|page|file|not|found|gone))*
      |(?:\d{3}\W+)?(?:(?:the|this|that)\ )?(?:(?:requested\ )?(?:page|article|story|content|file)\ )?
        (?:you(?:['’]re|\ are|\ were)?\ (?:looking\ for|requested)\ )?(?:(?:was|is|has\ been)\ )?
        (?:not\ found|(?:can|could)(?:n?['’]t|\ ?not)\ be\ found|no\ longer\ (?:available|exists)
          |does(?:n['’]t|\ not)\ exist|unavailable|not\ available|removed|expired)(?:\W+(?:error\ )?404)?
      |we\ (?:can|could)(?:n?['’]t|\ ?not)\ find\ (?:that|this|the)\ (?:page|article|story).{0,40}
      |nothing\ (?:found|here)|page\ (?:introuvable|non\ trouvée)|seite\ nicht\ gefunden|página\ n(?:o|ão)\ encontrada
    )\W*""",
    re.IGNORECASE | re.VERBOSE,
)
BARRED = re.compile(
    r"""\W*(?:just\ a\ moment|access\ denied|attention\ required|(?:403\ )?forbidden|are\ you\ (?:a\ )?(?:robot|human)
    |(?:please\ )?(?:enable\ (?:javascript|js)|verify\ (?:that\ )?you\ are\ (?:a\ )?human).{0,80}|log\ ?in|sign\ in
    |you\ need\ to\ enable\ javascript.{0,80}|(?:down\ for|under)\ maintenance|service\ unavailable)\W*""",
    re.IGNORECASE | re.VERBOSE,
)
TITLE_PARTS = re.compile(r"\s+[|–—·:-]+\s+")
HOME = re.compile(r"(?:/[a-z]{2})?/?(?:(?:index|home|default)(?:\.\w+)?)?")
PUBLISHED = etree.XPath(
    "//meta[@property='article:published_time' or @name='article:published_time' or @itemprop='datePublished'"
    " or @name='date' or @name='pubdate' or @name='DC.date' or @name='DC.date.issued' or @name='dcterms.issued'"
    " or @name='citation_publication_date' or @name='govuk:first-published-at']/@content"
    " | //time[@itemprop='datePublished']/@datetime"
)
DATE_IN_DATA = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')


def read_page(job: PageJob) -> Page:
    tree = parse_page(job.response.body, job.response.charset)
    if tree is None:
        return Page(problem="The page is empty.")
    names = [
        plain_title(element.text_content()) for tag in ("h1", "title") for element in tree.findall(f".//{tag}")[:1]
    ]
    page = Page(url=job.response.url, title=_title(tree, names))
    if job.crawling:
        rules = " ".join(tree.xpath("//meta[@name='robots']/@content")).lower()
        page = replace(
            page, published=_published(tree), links=() if "nofollow" in rules else _links(tree, job.response)
        )
        if "noindex" in rules:
            return replace(page, problem="The page asks not to be indexed.")

    headline = job.title or page.title
    story = _story(tree, narrow=True)
    if sum(map(len, story.lines)) < CONVINCING and not is_about(_body(story, names), headline):
        story = _second_look(job.response, story.lines, headline, names) or story
    text = _body(story, [*names, job.title])

    if problem := _not_the_article(job, names, text):
        return replace(page, problem=problem)
    if story.paywalled:
        return replace(
            page, text=text if 2 * _prose(text) > len(text) else "", problem="The article is behind a paywall."
        )
    might_be_story = not story.consent and (is_about(text, headline) or (len(text) >= SHORTEST and not job.crawling))
    if not _prose(text) and not might_be_story:
        problem = "The page shows only a consent notice." if story.consent else "The page has no text."
        return replace(page, problem=problem)
    return replace(page, text=text)


def _story(tree: HtmlElement, narrow: bool) -> Story:
    if narrow:
        _narrow(tree)
        for aside in tree.findall(".//aside"):
            if _paragraphs(aside) < CONVINCING:  # a long one may be the story, or an unclosed tag before it
                aside.drop_tree()
    clutter.prune(tree)
    found = trafilatura.extract(tree, options=FAST) or ""
    story = own_story(found)
    convincing = _prose("\n".join(story.lines)) >= max(CONVINCING, 0.6 * len(found))
    if convincing or len(tree.text_content()) < 1.2 * len(found) + SHORTEST:  # or the page has no more to give
        return story
    return own_story(trafilatura.extract(tree, options=THOROUGH) or "")


def _narrow(tree: HtmlElement) -> None:
    """Gives trafilatura less to do, where the headline and most of the page's paragraphs share an element."""
    body = tree.find("body")
    if body is None:
        return
    holders = [holder for title in body.iter("h1") for holder in title.iterancestors("article", "main")][:4]
    enough = max(CONVINCING, _paragraphs(body) / 2) if holders else 0
    for holder in holders:
        if _paragraphs(holder) > enough:
            holder.tail = None
            body.clear()
            body.append(holder)
            return


def _paragraphs(element: HtmlElement) -> int:
    return sum(len(paragraph.text_content()) for paragraph in element.iter("p"))


def _second_look(response: Response, notice: list[str], headline: str, names: list[str]) -> Story | None:
    """A notice may have outweighed a story that stands where trafilatura expects none, such as in an aside."""
    tree = parse_page(response.body, response.charset)
    if tree is None or not any(is_about(part.text_content(), headline) for part in tree.iter("aside", "p")):
        return None
    clutter.prune_notices(tree, notice)
    for element in tree.iter("aside", "article", "main"):
        element.tag = "div"
        element.attrib.clear()
    story = _story(tree, narrow=False)
    text = _body(story, names)
    return story if _prose(text) and is_about(text, headline) else None


def _body(story: Story, titles: list[str]) -> str:
    lines = story.lines[1:] if story.lines and story.lines[0] in titles else story.lines
    return "\n".join(lines)


def _prose(text: str) -> int:
    return sum(len(line) for line in text.splitlines() if SENTENCE_END.search(line[-5:]))


def _not_the_article(job: PageJob, names: list[str], text: str) -> str | None:
    """Servers answer "200 OK" for articles that are gone and to visitors whom they keep out."""
    asked, reached = urlsplit(job.asked), urlsplit(job.response.url)
    if job.title and job.response.moved:
        went_home = HOME.fullmatch(reached.path) and not HOME.fullmatch(asked.path)
        went_up = asked.path.rstrip("/").startswith(reached.path.rstrip("/") + "/")
        if (went_home or went_up) and not any(is_about(name, job.title) for name in names):
            return "The article is gone: its link leads to a front page."
    signs = [part for name in names for part in TITLE_PARTS.split(name) if part and part not in job.title]
    short = len(text) < CONVINCING
    if short:
        signs.append(text.partition("\n")[0].partition(". ")[0])
    if any(map(GONE.fullmatch, signs)) and (short or not is_about(text, job.title)):
        return "The article is gone: the page says that it was not found."
    if any(map(BARRED.fullmatch, signs)) and short and not is_about(text, job.title):
        return "The site shows the page only to browsers or to signed-in readers."
    return None


def _title(tree: HtmlElement, names: list[str]) -> str:
    declared = plain_title(str(tree.xpath("string(//meta[@property='og:title']/@content)")))
    if len(names) == 2 and names[0] and names[0] in names[1] and not names[1].startswith(names[0]):
        names = names[::-1]  # the first heading is the site's name
    return declared or next(filter(None, names), "")


def _published(tree: HtmlElement) -> datetime | None:
    """Only a date that the page gives as its own: a list of stories has many, and a guess could make old news new."""
    data = {date for script in tree.iter("script") for date in DATE_IN_DATA.findall(script.text or "")}
    times = tree.xpath("//article//time/@datetime | //main//time/@datetime") or tree.xpath("//time/@datetime")
    texts = [*PUBLISHED(tree), *(text for found in (data, set(times)) if len(found) == 1 for text in found)]
    return next(filter(None, map(read_date, texts)), None)


def _links(tree: HtmlElement, response: Response) -> tuple[str, ...]:
    base = resolve_link(str(tree.xpath("string(//base/@href)")), response.url) or response.url
    links = (
        resolve_link(link.get("href", ""), base) for link in tree.iter("a") if "nofollow" not in link.get("rel", "")
    )
    return tuple(dict.fromkeys(urldefrag(link).url for link in links if link))[:MOST_LINKS]
