"""A collector with its archive, and short ways to look at what it did."""

import time
from dataclasses import replace
from types import SimpleNamespace

from pipeline.archive.feeds import read_feeds, save_states
from pipeline.collect.collector import Collector
from pipeline.collect.lists import NewFeed
from pipeline.collect.subscriptions import add_feeds, find_feed
from pipeline.settings import Settings
from tests.loopback import ago, item, page

MEASLES = (
    "Measles cases rise in Eastport",
    [
        "Eleven more children in Eastport have caught measles since Monday, the county's health office said.",
        "None of them had been vaccinated, and two are in hospital with pneumonia and a high fever.",
        "Nurses will offer the measles vaccine at three primary schools on Saturday, with no appointment needed.",
    ],
)
PRICES = (
    "Grocery prices climb for a third month",
    [
        "Grocery prices in the harbour towns rose again last month, led by bread, coffee and cooking oil.",
        "Shopkeepers blamed the cost of shipping, which has doubled since the northern ferry was withdrawn.",
        "The chamber of commerce expects prices to level off by the spring, when a second ferry enters service.",
    ],
)
BRIDGE = (
    "Swing bridge reopens after repairs",
    [
        "The swing bridge over the inner basin reopened on Friday, nine weeks after its gears had cracked.",
        "Engineers replaced the whole turning ring and painted the deck, at a cost that is not yet known.",
        "Buses return to their old route next week, and the temporary footpath along the quay will be closed.",
    ],
)


def publish(site, path, story, **fields):
    """Serves a story's page, and returns its item."""
    title, paragraphs = story
    fields = {"summary": "In brief.", "date": ago(minutes=5)} | fields
    return item(title, site.serve(path, page(title, paragraphs)), **fields)


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Desk:
    def __init__(self, archive, workers):
        self.archive, self.workers, self.collector = archive, workers, None
        self.restart()

    def restart(self, **settings):
        if self.collector:
            self.collector.close()
        self.collector = Collector(self.archive, self.workers, Settings(**{"host_delay": 0} | settings))

    def follow(self, url, **fields):
        return add_feeds(self.archive, [NewFeed(url, **fields)])[0].feed

    def poll(self, *urls):
        """Follows the addresses and polls everything. One outcome comes bare."""
        for url in urls:
            self.follow(url)
        outcomes = self.collector.poll_all()
        return outcomes[0] if len(outcomes) == 1 else outcomes

    def poll_due(self):
        self.collector.poll_due()
        wait_for(lambda: not self.collector.activity().feeds)

    def rows(self, query):
        with self.archive.read() as cursor:
            found = cursor.execute(query).fetchall()
            names = [column[0] for column in cursor.description]
        return [SimpleNamespace(**dict(zip(names, row, strict=True))) for row in found]

    def articles(self):
        return self.rows("FROM articles ORDER BY title, id")

    def article(self):
        [only] = self.articles()
        return only

    def coverage(self):
        """As (first, last) in days before today."""
        today = ago().date()
        return [
            ((today - span.first).days, (today - span.last).days) for span in self.rows("FROM coverage ORDER BY first")
        ]

    def status(self, feed=1):
        return find_feed(self.archive, str(feed))

    def state(self, feed=1):
        return read_feeds(self.archive, [feed])[0][1]

    def pretend(self, feed=1, **state):
        save_states(self.archive, {feed: replace(self.state(feed), **state)})

    def pretend_away(self, days):
        """As if everything so far had happened that many days earlier."""
        self.pretend(last_success=ago(days=days))
        with self.archive.write() as cursor:
            cursor.execute("DELETE FROM coverage")
            cursor.execute("INSERT INTO coverage VALUES (1, $1, $1)", [ago(days=days).date()])
