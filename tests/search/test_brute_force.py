"""Random queries, answered by the engine and by looking at every article."""

import random
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import pairwise, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from model.mesh.vocabulary import load_vocabulary
from pipeline.archive.database import Archive
from pipeline.query.writing import narrow
from pipeline.search.results import search
from pipeline.search.searcher import Searcher
from tests.search.newsroom import NOW, add, found

WORDS = ["tumor", "tumour", "tumors", "severe", "dengue", "herald", "the", "ward"]
HEADINGS = ["Dengue", "Severe Dengue", "Virus Diseases", "Measles", "Pandemics", "Disease Outbreaks", "Brazil"]
SOURCES = ["Herald", "The Ward"]
PLACES = ["Kent, England", "Kent, Ohio", "Leeds, England"]
DAYS = [f"2026-{month:02}-{day:02}" for month in (2, 3) for day in (1, 2, 14, 15)]


@dataclass
class Item:
    id: int
    story: int
    title: list
    text: list
    headings: list
    source: str
    places: list
    day: str | None

    def fields(self, tag):
        names = [name.lstrip("*").lower().split() for name in self.headings]
        return [self.title, self.text, *names, self.source.lower().split()][: {"ti": 1, "tiab": 2, "tw": -1}.get(tag)]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    rng, items = random.Random(4), []
    archive = Archive(tmp_path_factory.mktemp("home"))
    searcher = Searcher(archive)
    for number in range(1, 121):
        item = Item(
            number,
            rng.choice(items).story if items and rng.random() < 0.3 else number,
            rng.choices(WORDS, k=rng.randrange(5)),
            rng.choices(WORDS, k=rng.randrange(12)),
            [rng.choice(["", "*"]) + name for name in rng.sample(HEADINGS, rng.randrange(4))],
            rng.choice(SOURCES),
            rng.sample(PLACES, rng.randrange(2)),
            rng.choice([*DAYS, None]),
        )
        title, text = " ".join(item.title).title(), ", ".join(item.text)
        details = {"story": item.story, "source": item.source, "places": item.places, "dated": bool(item.day)}
        add(archive, title, text, item.headings, day=item.day or DAYS[0], **details)
        items.append(item)
        if number % 40 == 0:
            searcher.refresh()
    yield searcher, items
    searcher.close()
    archive.close()


# Each strategy gives a query, and a test of one article among all of them.


@st.composite
def phrases(draw):
    words = draw(st.lists(st.sampled_from([*WORDS, "tumo*", "tumo*r", "seve*e*"]), min_size=1, max_size=3))
    tag = draw(st.sampled_from(["ti", "tiab", "tw", "all"]))

    def holds(field):
        starts = range(len(field) - len(words) + 1)
        return any(all(map(fnmatchcase, field[start:], words)) for start in starts)

    return f'"{" ".join(words)}"[{tag}]', lambda item, _: any(map(holds, item.fields(tag)))


@st.composite
def proximities(draw):
    words = draw(st.lists(st.sampled_from(WORDS), min_size=2, max_size=4))
    tag, gap = draw(st.sampled_from(["ti", "tiab"])), draw(st.integers(0, 3))

    def holds(field):
        choices = product(*([at for at, word in enumerate(field) if word == wanted] for wanted in words))
        return any(all(0 < b - a <= gap + 1 for a, b in pairwise(sorted(choice))) for choice in choices)

    return f'"{" ".join(words)}"[{tag}:~{gap}]', lambda item, _: any(map(holds, item.fields(tag)))


@st.composite
def headings(draw):
    name, major, explode = draw(st.sampled_from(HEADINGS)), draw(st.booleans()), draw(st.booleans())
    find = load_vocabulary().find
    branches = tuple(number + "." for number in find(name).tree_numbers)

    def counts(carried):
        below = explode and find(carried.lstrip("*")).is_in(*branches)
        return (carried.lstrip("*") == name or below) and (carried.startswith("*") or not major)

    query = f"{name}[{'majr' if major else 'mh'}{'' if explode else ':noexp'}]"
    return query, lambda item, _: any(map(counts, item.headings))


@st.composite
def dates(draw):
    first, last = sorted(draw(st.lists(st.sampled_from(DAYS), min_size=2, max_size=2)))
    tag = draw(st.sampled_from(["dp", "reported"]))

    def test(item, items):
        counted = [other for other in items if other.story == item.story] if tag == "reported" else [item]
        return first <= min((other.day for other in counted if other.day), default="") <= last

    return f"{first}:{last}[{tag}]".replace("-", "/"), test


LABELS = [
    ("the ward[ta]", lambda item, _: item.source == "The Ward"),
    ("kent[place]", lambda item, _: any(place.startswith("Kent") for place in item.places)),
    ('"Kent, England"[place]', lambda item, _: "Kent, England" in item.places),
]


@st.composite
def chains(draw, operands):
    query, first = draw(operands)
    steps = draw(st.lists(st.tuples(st.sampled_from(["AND", "OR", "OR", "NOT", ""]), operands), min_size=1, max_size=4))

    def test(item, items):
        value = first(item, items)
        for operator, (_, step) in steps:
            other = step(item, items)
            value = value or other if operator == "OR" else value and other != (operator == "NOT")
        return value

    return "(" + " ".join([query, *(f"{operator} {text}" for operator, (text, _) in steps)]) + ")", test


QUERIES = st.recursive(
    phrases() | proximities() | headings() | dates() | st.sampled_from(LABELS), chains, max_leaves=10
)


@settings(max_examples=400)
@given(QUERIES)
def test_the_engine_agrees_with_brute_force(world, case):
    (searcher, items), (query, test) = world, case
    expected = {item.id for item in items if test(item, items)}
    assert found(searcher, query) == expected
    assert found(searcher, searcher.read(query, NOW).text) == expected


@settings(max_examples=12)
@given(QUERIES, st.sampled_from(["newest", "best"]))
def test_every_count_is_what_a_click_gives(world, case, order):
    (searcher, items), (query, test) = world, case
    expected = {item.story for item in items if test(item, items)}
    result = search(searcher, query, NOW, order=order, page_size=25)
    pages = [search(searcher, query, NOW, order=order, page=n + 1, page_size=25) for n in range(result.pages)]
    assert sorted(row.story for page in pages for row in page.rows) == sorted(expected)
    assert sum(bar.stories for bar in result.histogram.bars) + result.undated == result.stories == len(expected)
    bars = [bar for bar in result.histogram.bars if bar.stories]
    for option in (*result.headings, *result.places, *result.sources, *result.dates, *bars):
        assert len({items[number - 1].story for number in found(searcher, option.query)}) == option.stories


@settings(max_examples=40)
@given(QUERIES, chains(QUERIES))
def test_narrowing_keeps_what_both_find(world, one, other):
    searcher, clause = world[0], other[0][1:-1]
    assert found(searcher, narrow(one[0], clause)) == found(searcher, one[0]) & found(searcher, clause)
