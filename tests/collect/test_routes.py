"""Private addresses, proxies and certificates. Every address here is one of the test's own loopback servers."""

import ssl

import pytest
import trustme

from pipeline.archive.bodies import body_problem
from tests.collect.desk import MEASLES, publish
from tests.loopback import Site, item, page, rss


@pytest.mark.parametrize(
    "host", ["127.0.0.2", "127.2", "2130706434", "0x7f.0.0.2", "[::ffff:127.0.0.2]", "inside.test"]
)
@pytest.mark.parametrize("redirected", [False, True])
def test_a_link_may_not_lead_to_another_private_host(desk, site, other, names, host, redirected):
    names["inside.test"] = "127.0.0.2"
    other.serve("/secret", page(*MEASLES))
    link = f"http://{host}:{other.port}/secret"
    desk.poll(site.serve("/feed.xml", rss([item("Look", site.redirect("/a", link) if redirected else link)])))
    assert other.requests == []
    assert "private address" in body_problem(desk.archive, desk.article().id)


def test_nor_may_a_feeds_redirect_or_a_discovered_feed(desk, site, other):
    target = other.serve("/feed.xml", rss([]))
    link = f'<link rel="alternate" type="application/rss+xml" href="{target}">'
    moved, found = desk.poll(site.redirect("/old.xml", target), site.serve("/", page("Home", [], head=link)))
    assert ("private address" in moved.problem, found.status, other.requests) == (True, "failed", [])


def test_an_intranet_feed_works_on_its_own_host(desk, site, names):
    names["intranet.test"] = "127.0.0.1"
    site.serve("/a", page(*MEASLES))
    site.serve("/feed.xml", rss([item(MEASLES[0], "/a")]))
    desk.poll(f"http://intranet.test:{site.port}/feed.xml")
    assert desk.article().whole


def test_the_proxy_settings_are_honoured_and_open_no_way_in(desk, site, other, names, monkeypatch):
    names["inside.test"] = "127.0.0.2"
    monkeypatch.setenv("HTTP_PROXY", f"ann:sesame@127.0.0.1:{site.port}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.2")
    desk.restart()
    site.serve("http://paper.test/a", page(*MEASLES))
    items = [item(MEASLES[0], "http://paper.test/a"), item("Trick", "http://inside.test/secret")]
    items.append(item("Wiki", "http://wiki/secret"))
    site.serve("http://news.test/feed.xml", rss(items))
    desk.poll("http://news.test/feed.xml", other.serve("/direct.xml", rss([])))
    assert [article.whole for article in desk.articles()] == [True, False, False]
    assert {request.path.split("/")[2] for request in site.requests} == {"news.test", "paper.test"}
    assert site.requests[0].headers["Proxy-Authorization"] == "Basic YW5uOnNlc2FtZQ=="
    assert [request.path for request in other.requests] == ["/direct.xml"]


@pytest.mark.parametrize("setting", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_certificates_are_checked_against_the_standard_settings(desk, tmp_path, monkeypatch, setting):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    with Site(certificate=context) as site:
        outcome = desk.poll(site.serve("/feed.xml", rss([publish(site, "/a", MEASLES)])))
        assert ("is not trusted" in outcome.problem, site.requests) == (True, [])
        monkeypatch.setenv(setting, str(tmp_path / "authority.pem"))
        desk.restart()
        assert (desk.poll().new, desk.article().whole) == (1, True)
