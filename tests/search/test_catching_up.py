"""The indexes follow the archive, and the one on disk is rebuilt whenever it cannot be trusted."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from pipeline.archive import articles
from pipeline.archive.corrections import correct
from pipeline.archive.database import FILE_NAME, Archive
from pipeline.archive.file import DiskFullError
from pipeline.search.results import search
from pipeline.search.searcher import Searcher
from pipeline.search.word_index import FOLDER
from tests.pipeline.test_archive_file import disk_full_at
from tests.search.newsroom import NOW, add, found, tagged, ui


@contextmanager
def opened(home):
    with closing(Archive(home)) as archive, closing(Searcher(archive)) as searcher:
        yield archive, searcher


def test_a_new_article_a_correction_and_a_retag_count_at_once(archive, searcher):
    assert found(searcher, "rash OR measles[mh]") == set()
    article = add(archive, "A rash", headings=["Measles"], places=["Kent, England"])
    assert found(searcher, "rash[ti] AND measles[mh] AND measles[tw] AND kent[place]") == {article}
    correct(archive, article, ui("Measles"), False, NOW)
    assert found(searcher, "measles") == set()
    with archive.write() as cursor:
        articles.replace_tags(cursor, {article: tagged(["Measles", "*Rubella"])})
    assert found(searcher, "rubella[majr] AND rubella[tw] NOT measles NOT kent[place]") == {article}


def test_a_story_outlives_its_first_article(archive, searcher):
    first = add(archive, "Rash", day="2026-03-01", feed=1)
    copy = add(archive, "Rash", day="2026-03-05", feed=2, story=first)
    assert found(searcher, "rash AND 2026/03/01[reported]") == {first, copy}
    articles.delete_articles(archive, 1)
    result = search(searcher, "rash", NOW)
    assert [(row.id, row.story, row.copies) for row in result.rows] == [(copy, first, ())]
    assert found(searcher, "2026/03/05[reported]") == {copy}


def test_an_index_that_is_held_does_not_change(archive, searcher):
    first = add(archive, "Rash", headings=["Measles"])
    held = searcher.index()
    add(archive, "Rash", headings=["Measles"])
    assert set(searcher.matching(searcher.read("rash OR measles", NOW).term, held)) == {first}


def test_catching_up_leaves_the_rest_of_the_word_index_alone(tmp_path):
    with opened(tmp_path) as (archive, searcher):
        searcher.refresh()
        witness = tmp_path / FOLDER / "witness"  # a rebuild starts from an empty folder
        witness.touch()
        kept, _ = add(archive, "Rash"), add(archive, "Rash", feed=2)
        searcher.refresh()
        correct(archive, kept, ui("Measles"), True, NOW)
        articles.delete_articles(archive, 2)
        assert found(searcher, "rash[ti]") == found(searcher, "measles[tw]") == {kept}
    with opened(tmp_path) as (archive, searcher):
        later = add(archive, "Rash")
        assert found(searcher, "rash[ti]") == {kept, later}
    assert witness.exists()


def remove_all(folder):
    shutil.rmtree(folder)


def garble_catalogue(folder):
    (folder / "meta.json").write_text("{")


def cut_postings(folder):
    for file in folder.glob("*.idx"):
        file.write_bytes(file.read_bytes()[:20])


def remove_positions(folder):
    for file in folder.glob("*.pos"):
        file.unlink()


@pytest.mark.parametrize("damage", [remove_all, garble_catalogue, cut_postings, remove_positions])
def test_a_damaged_word_index_is_rebuilt(tmp_path, damage):
    with opened(tmp_path) as (archive, searcher):
        article = add(archive, "Bird flu")
        searcher.refresh()
    damage(tmp_path / FOLDER)
    with opened(tmp_path) as (_, searcher):
        assert found(searcher, '"bird flu"') == {article}


def test_a_word_index_that_is_behind_ahead_or_foreign_is_put_right(tmp_path):
    home, other = tmp_path / "home", tmp_path / "other"
    with opened(home) as (archive, searcher):
        add(archive, "one")
        searcher.refresh()
    shutil.copy(home / FILE_NAME, tmp_path / "earlier")
    with opened(home) as (archive, _):
        add(archive, "two")
    with opened(home) as (_, searcher):
        assert found(searcher, "two[ti]") == {2}
    shutil.copy(tmp_path / "earlier", home / FILE_NAME)
    with opened(home) as (archive, searcher):
        assert found(searcher, "two[ti]") == set()
        add(archive, "three")
        assert found(searcher, "three[ti] NOT two[ti]") == {2}
    with opened(other) as (archive, _):
        add(archive, "four"), add(archive, "five")
    shutil.copytree(home / FOLDER, other / FOLDER)
    with opened(other) as (_, searcher):
        assert found(searcher, "one[ti] OR five[ti]") == {2}


def test_searching_while_articles_arrive(archive, searcher):
    def store_and_find(number):
        article = add(archive, f"Rash word{number}", headings=["Measles"])
        result = search(searcher, "rash[ti] AND measles[mh]", NOW, page_size=50)
        assert article in [row.id for row in result.rows]
        assert result.stories == len(result.rows) == sum(bar.stories for bar in result.histogram.bars)

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(store_and_find, range(40)))
    assert len(found(searcher, "rash")) == 40


def test_a_full_disk_is_named_and_costs_no_rebuild(archive, searcher, caplog):
    first = add(archive, "A rash")
    searcher.refresh()
    second = add(archive, "Another rash", headings=["Measles"])
    with disk_full_at(10):
        assert found(searcher, "measles[mh]") == {second}
        with pytest.raises(DiskFullError):
            found(searcher, "rash[ti]")
    assert found(searcher, "rash[ti]") == {first, second}
    assert "rebuilt" not in caplog.text
