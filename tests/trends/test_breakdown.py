import numpy as np

from model.mesh.vocabulary import load_vocabulary
from pipeline.trends.breakdown import by_country, by_heading, by_source
from pipeline.trends.countries import country_ids, outlines
from pipeline.trends.view import View
from tests.trends.desk import day, noon, ui


def counts(desk, parts):
    assert [desk.found(part.query, noon(30)) for part in parts] == [part.stories for part in parts]
    return [(part.name, part.stories) for part in parts]


def test_a_heading_is_made_of_its_narrower_ones(desk):
    feed = desk.feed("Herald", (0, 13))
    desk.write(feed, 1, ["Risk Factors", "Obesity"], count=3)
    desk.write(feed, 8, ["Disease Outbreaks", "Risk Factors"])
    desk.write(feed, 8, ["Public Health"], count=2)
    desk.write(feed, 8, ["Risk Factors"], dated=False)
    result = by_heading(desk.searcher, '"Public Health"[mh]', noon(30), View(), top=2)
    assert counts(desk, result.parts) == [("Risk Factors", 4), ("Public Health", 2), ("Disease Outbreaks", 1)]
    assert (result.stories, result.parts[0].fraction) == (6, 4 / 6)
    assert result.narrower > 400
    assert [[week.stories for week in line.points] for line in result.series.lines] == [[3, 1], [0, 2]]


def test_without_narrower_headings_the_parts_are_those_that_occur_with_it(desk):
    desk.write(desk.feed("Herald", (0, 13)), 1, ["Mumps", "Vaccination"])
    result = by_heading(desk.searcher, "mumps[mh]", noon(30), View())
    assert (result.narrower, counts(desk, result.parts)) == (0, [("Vaccination", 1)])


def test_sources_within_the_range(desk):
    feed = desk.feed("Wire", (0, 13))
    story = desk.write(feed, 8, ["Measles"], source="Herald", count=2)
    desk.write(feed, 9, ["Measles"], source='The "Daily" Post', story=story)
    desk.write(feed, 1, ["Measles"], source="Gazette")
    parts = by_source(desk.searcher, "measles[mh]", noon(30), View(first=day(7)))
    assert counts(desk, parts) == [("Herald", 2), ('The "Daily" Post', 1)]


def test_states_and_cities_count_under_their_country(desk):
    feed = desk.feed("Wire", (0, 13))
    for places in (["Texas", "United States"], ["Georgia"], ["London"], ["Wales"], ["Scotland"], ["Malta"], ["Africa"]):
        desk.write(feed, 1, ["Measles", *places])
    parts = by_country(desk.searcher, "measles[mh]", noon(30), View())
    assert counts(desk, parts) == [("United Kingdom", 3), ("United States", 2), ("Malta", 1)]


def test_every_country_has_an_outline_in_its_place():
    features = {feature["id"]: feature for feature in outlines()["features"]}
    assert all(load_vocabulary()[id].is_in("Z") for id in country_ids())
    assert len(country_ids()) > 200
    for name, lon, lat, small in [
        ("Singapore", 104, 1, True),
        ("Kenya", 37, 0, False),
        ("Georgia (Republic)", 43, 42, False),
    ]:
        ring = np.array(features[ui(name)]["geometry"]["coordinates"][0][0])
        assert np.allclose(ring.mean(axis=0), [lon, lat], atol=2)
        assert features[ui(name)]["properties"]["small"] == small
        x, y = ring.T
        assert (x[:-1] * y[1:] - x[1:] * y[:-1]).sum() < 0, "Plotly would fill the rest of the globe"
