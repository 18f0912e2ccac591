from datetime import UTC, datetime

import pytest

from model.errors import NewsmeshError, NotFoundError
from pipeline.query.errors import QueryError
from pipeline.query.reader import read_query
from pipeline.query.topics import delete_topic, list_topics, reset_topics, save_topic
from pipeline.query.writing import topic_clause

NOW = datetime(2026, 3, 18, tzinfo=UTC)


def test_every_bundled_topic_is_read_as_written(tmp_path):
    topics = list_topics(tmp_path)
    assert len(topics) >= 20
    for topic in topics:
        assert read_query(topic_clause(topic.name), tmp_path, NOW).notices == ()


def test_a_topic_stands_in_parentheses_and_follows_its_edits(tmp_path):
    save_topic(tmp_path, "Rashes", "measles[ti] OR\nrubella[ti]", NOW)
    reading = read_query("kent[ti] AND rashes[topic]", tmp_path, NOW)
    assert reading.text == '"kent"[ti] AND ("measles"[ti] OR "rubella"[ti])'
    save_topic(tmp_path, "RASHES", "mpox[ti]", NOW)
    assert read_query(reading.query, tmp_path, NOW).text == '"kent"[ti] AND "mpox"[ti]'


def test_resetting_brings_back_bundled_topics_and_keeps_the_users(tmp_path):
    assert save_topic(tmp_path, "heat", "hot[ti]", NOW).edited
    save_topic(tmp_path, "mine", "a[ti]", NOW)
    delete_topic(tmp_path, "Cancer")
    assert "cancer" not in [topic.name for topic in list_topics(tmp_path)]
    reset_topics(tmp_path)
    topics = {topic.name: topic for topic in list_topics(tmp_path)}
    assert topics["cancer"].bundled and not topics["heat"].edited and not topics["mine"].bundled


def test_no_edit_leaves_a_topic_broken(tmp_path):
    save_topic(tmp_path, "one", "a[ti]", NOW)
    save_topic(tmp_path, "two", "one[topic] OR b[ti]", NOW)
    before = list_topics(tmp_path)
    with pytest.raises(QueryError, match="uses itself"):
        save_topic(tmp_path, "one", "two[topic]", NOW)
    with pytest.raises(QueryError, match="no heading"):
        save_topic(tmp_path, "one", "measels[mh]", NOW)
    with pytest.raises(NewsmeshError, match="name"):
        save_topic(tmp_path, "a = b", "a[ti]", NOW)
    with pytest.raises(NewsmeshError, match='"two" uses "one"'):
        delete_topic(tmp_path, "one")
    with pytest.raises(NotFoundError):
        delete_topic(tmp_path, "three")
    assert list_topics(tmp_path) == before


def test_a_misspelt_topic_is_offered_the_nearest(tmp_path):
    with pytest.raises(QueryError) as raised:
        read_query("mental helth[topic]", tmp_path, NOW)
    assert raised.value.suggestions[0] == '"mental health"[topic]'
