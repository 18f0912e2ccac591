import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.errors import NewsmeshError, NotFoundError
from pipeline.archive.feeds import read_feeds
from pipeline.archive.files import KINDS
from pipeline.collect.addresses import clean_address, is_private, resolve_link, shown
from pipeline.collect.lists import NewFeed, read_feed_list, starter_feeds
from pipeline.collect.subscriptions import add_feeds, export_opml, find_feed, list_feeds, remove_feed, update_feed
from tests.collect.desk import MEASLES, publish
from tests.loopback import rss

A, B = "https://a.example/feed?x=1,2&y=2", "http://b.example/rss"


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        (" Example.ORG/Feed ", "https://example.org/Feed"),
        ("feed://example.org/a#top", "https://example.org/a"),
        ("<feed:http://example.org>", "http://example.org/"),
        ("intranet:8080/rss", "http://intranet:8080/rss"),
    ],
)
def test_addresses_are_taken_as_people_type_them(typed, address):
    assert clean_address(typed) == address


@given(st.text() | st.text("htp:/[]@.%#?1a\\ ").map("http://".__add__))
def test_any_text_is_an_address_or_refused_in_words(text):
    resolve_link(text, "http://a.example/")
    try:
        address = clean_address(text)
    except NewsmeshError:
        return
    assert shown(address).startswith(("http://", "https://"))


def test_only_public_machines_are_not_private():
    private = ["10.1.2.3", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1"]
    assert [ip for ip in [*private, "93.184.216.34", "2606:2800::1"] if is_private(ip)] == private


def test_adding_keeps_the_good_and_knows_other_spellings(archive):
    starter = next(feed for feed in starter_feeds() if feed.kind == "official")
    entries = [NewFeed(A), NewFeed("file:///notes.txt"), NewFeed("two words"), NewFeed(B, kind="sport")]
    entries += [NewFeed(A.replace("https://", "http://www.")), NewFeed(starter.url), NewFeed(B, " My  B", "Official ")]
    statuses = [added.status for added in add_feeds(archive, entries)]
    assert statuses == ["added", "refused", "refused", "refused", "known", "added", "added"]
    assert [(feed.url, feed.name, feed.kind) for feed in list_feeds(archive)] == [
        (A, "a.example", "general"),
        (starter.url, starter.name, "official"),
        (B, "My B", "official"),
    ]


def test_the_starter_feeds_are_of_every_kind(archive):
    assert {added.status for added in add_feeds(archive, starter_feeds())} == {"added"}
    assert {feed.kind for feed in list_feeds(archive)} == set(KINDS)


def test_feeds_are_found_and_changed(archive):
    add_feeds(archive, [NewFeed(A, "Twin"), NewFeed(B, "twin")])
    assert find_feed(archive, "b.example/rss/").id == find_feed(archive, "2").id == 2
    with pytest.raises(NewsmeshError, match="1, 2"):
        find_feed(archive, "Twin")
    changed = update_feed(archive, 2, name="Bee", kind="Specialist", zone="america/new york")
    assert (find_feed(archive, "bee"), changed.kind, changed.zone) == (changed, "specialist", "America/New_York")
    with pytest.raises(NewsmeshError, match="not a time zone"):
        update_feed(archive, 2, zone="Atlantis")
    with pytest.raises(NotFoundError):
        remove_feed(archive, 9)


def test_removing_keeps_the_articles_unless_asked(desk, site):
    url = site.serve("/feed.xml", rss([publish(site, "/a", MEASLES)]))
    desk.poll(url)
    remove_feed(desk.archive, 1)
    assert (desk.poll(), desk.status().followed, desk.status().articles) == ([], False, 1)
    assert (desk.poll(url).feed, len(desk.articles())) == (1, 1)
    remove_feed(desk.archive, 1, delete_articles=True)
    assert (desk.articles(), list_feeds(desk.archive)) == ([], [])
    assert desk.poll(url).new == 1


def test_an_address_with_its_key_hidden_is_the_feed_that_we_have(archive):
    [added] = add_feeds(archive, [NewFeed(f"{B}?token=sesame")])
    again = add_feeds(archive, [NewFeed(added.url), NewFeed(f"{B}?token=other")])
    assert (added.url, [result.status for result in again]) == (f"{B}?token=hidden", ["known", "added"])
    assert read_feeds(archive)[0][0].url == f"{B}?token=sesame"


def test_an_export_imports_as_it_was(archive, tmp_path):
    feeds = [NewFeed(A, 'Tom & "Zoë" <1>', "general"), NewFeed(B, "B", "official", "site")]
    add_feeds(archive, feeds)
    (tmp_path / "feeds").write_text(export_opml(archive), encoding="utf-8")
    assert read_feed_list(tmp_path / "feeds") == feeds


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        f"{A}\r\n\r\n# off: http://c.example/\r\n  {B}  ",
        f"Our feeds, médical\n{A}\n{B}\n",
        f'Santé feeds\n\nName;URL;Kind\nA;{A};general\n;;\nB;"{B}";official\n',
        f'Website,Feed URL\na.example,"{A}"\nb.example,{B}\n',
        f'A,"{A}",x\nB,{B},\n',
        f'<opml><body><outline text="R&D"><outline text="<a b="c">" xmlUrl="{A}"></outline><outline XMLURL="{B}"/>',
    ],
)
def test_lists_are_read_however_they_are_saved(tmp_path, text, encoding):
    (tmp_path / "list").write_bytes(text.encode(encoding))
    assert [feed.url for feed in read_feed_list(tmp_path / "list")] == [A, B]


@pytest.mark.parametrize("top", [[], [["Our feeds"], [], ["Title", "Address"]]])
def test_excel_lists_need_no_header(tmp_path, top):
    workbook = openpyxl.Workbook()
    for row in [*top, ["A", A], [], ["B", B]]:
        workbook.active.append(row)
    workbook.save(tmp_path / "list.xlsx")
    assert [feed.url for feed in read_feed_list(tmp_path / "list.xlsx")] == [A, B]


@pytest.mark.parametrize(("text", "cause"), [("", "lists no feeds"), (rss([]), "is a feed"), ("PK\x03\x04", "damaged")])
def test_a_file_that_is_no_list_says_so(tmp_path, text, cause):
    (tmp_path / "list").write_text(text)
    with pytest.raises(NewsmeshError, match=cause):
        read_feed_list(tmp_path / "list")
