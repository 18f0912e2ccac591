import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from app.cli.main import cli
from model.classifiers.base import ScoredHeading, Tagging
from model.corpora.records import Record
from model.evaluation.majors import MajorRanking, leading_count, rank_majors
from model.evaluation.scores import Tally, depth_tally, score
from model.evaluation.sweep import CUTOFFS, DEPTHS, EXACT, Sweep
from model.store import ModelStore
from tests.model.samples import (
    DIABETES,
    FRANCE,
    HEADINGS,
    HUMANS,
    MEASLES,
    MUMPS,
    VIRAL,
    literature,
    small_home,
    write_xml,
)

uis = st.sampled_from([heading.ui for heading in HEADINGS])


@pytest.fixture(scope="module")
def vocabulary(tmp_path_factory):
    return small_home(tmp_path_factory.mktemp("mesh"))


def tagged(*found):
    return Tagging(bool(found), tuple(ScoredHeading(ui, 1, major=not rank) for rank, ui in enumerate(found)))


def test_every_measure_on_a_case_worked_by_hand(vocabulary):
    records = [Record("", "", "", (MEASLES, FRANCE), (MEASLES,), True)] * 5 + [Record("", "", "", (), (), False)]
    taggings = [tagged(MEASLES, HUMANS)] * 3 + [tagged(MUMPS, FRANCE), tagged(), tagged(DIABETES)]
    assert score(records, taggings, vocabulary) == pytest.approx(
        {
            "exact": 2 * 4 / (6 + 10),
            "precision": 4 / 6,
            "recall": 4 / 10,
            "depth3": 2 * 5 / (7 + 10),
            "paper3": (3 * 2 / 3 + 1 + 0) / 5,
            "search": (6 / 8 + 8 / 9 + 8 / 9 + 2 / 6) / 4,  # Measles, its two ancestors, and France
            "major": 2 * 3 / (5 + 5),
            "health": 2 * 4 / (5 + 5),
        }
    )


def test_check_tags_count_in_medline(vocabulary):
    assert score([Record("1", "", "", (HUMANS, MUMPS), medline=True)], [tagged(HUMANS)], vocabulary)["recall"] == 0.5


def test_a_named_disease_is_found_by_a_narrower_heading(vocabulary):
    records = [Record("", "", "", (), must_find=(("disease", ui),)) for ui in (VIRAL, MUMPS)]
    assert score(records, [tagged(MEASLES)] * 2, vocabulary) == {"disease": 0.5}


@given(st.lists(st.tuples(st.dictionaries(uis, st.sampled_from([0.01, 0.33, *CUTOFFS])), st.sets(uis)), max_size=4))
def test_the_sweep_equals_scoring_each_cut_off_in_turn(vocabulary, texts):
    sweep = Sweep(vocabulary)
    for found, expected in texts:
        sweep.add([ScoredHeading(*item) for item in found.items()], expected)
    for cutoff in CUTOFFS:
        pairs = [({ui for ui in found if found[ui] >= cutoff}, expected) for found, expected in texts]
        for depth in DEPTHS:
            tally = Tally.of(pairs) if depth == EXACT else depth_tally(vocabulary, pairs, depth)
            assert sweep.tally(depth, cutoff) == tally


def test_the_hypergeometric_accuracy_rate():
    # Of 10 headings, 2 given ones are both among the first 2 in 1 draw of 45, and among the first 3 in 3 of 45.
    assert [leading_count(10, 2), leading_count(10, 1), leading_count(30, 1)] == [3, 1, 2]
    record = Record("", "", "", tuple("abcdefghij"), ("a", "c"))
    assert rank_majors([(record, {"a": 3, "b": 2, "c": 1})]) == MajorRanking(1, accuracy_rate=1, proportion=0.5)


def test_evaluate_holds_out_a_year_and_writes_a_report_that_stands_alone(tmp_path):
    small_home(tmp_path)
    english = "The patients were seen in the clinic and followed for a year after they were treated for the "
    records = [
        Record(r.id, r.title, english + r.body, r.mesh, r.major, None, r.year, medline=True) for r in literature()
    ]
    source, report = write_xml(tmp_path / "a&b.xml", records), tmp_path / "out/report.html"
    arguments = ["evaluate", str(source), "--method=exemplar", "--hold-out-latest-year", f"--report={report}"]
    result = CliRunner().invoke(cli, [*arguments, "--format=jsonl"], env={"NEWSMESH_HOME": str(tmp_path)})

    assert json.loads(result.stdout)["major"] == 1
    assert ModelStore(tmp_path).names() == ["bundled"]
    html = report.read_text(encoding="utf-8")
    assert "Trained on: 134 earlier records · Year: 2022 · Texts: 66" in html
    assert "<h1>exemplar on a&amp;b.xml</h1>" in html
    assert html.count('class="heat"') == 6
    assert re.search(r"Diabetes</th>\s*<td>17\*</td>", html)
    assert not re.search("<script|src=|href=|url[(]", html)
