from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from model.classifiers import centroid, cooccurrence, exemplar, transformer
from model.classifiers.base import Text
from model.classifiers.neighbours import NeighbourIndex
from model.classifiers.siblings import classifier as siblings
from model.classifiers.siblings.training import Examples, new_estimator, train_siblings
from model.corpora.records import Record
from model.errors import NewsmeshError
from model.features import count_terms
from model.mesh.vocabulary import load_vocabulary
from model.store import ModelStore
from model.training.options import FineTuning, Learner, Options
from model.training.trainer import train
from tests.model.samples import (
    DIABETES,
    FILLER,
    FRANCE,
    HUMANS,
    INSULIN,
    MEASLES,
    MUMPS,
    RUBELLA,
    VIRAL,
    WORDS,
    literature,
    small_home,
    write_xml,
)

DIABETES_NEWS = Text(
    "Insulin pumps help patients with type 1 diabetes",
    "Patients with type 1 diabetes who used an insulin pump had better blood glucose control and fewer episodes of "
    "hypoglycaemia than those who had daily insulin injections, a clinical trial has found.",
)
FOOTBALL = Text("United win the cup final", "The striker scored twice, and the manager praised his team and the fans.")
RECORDS = literature()


@pytest.fixture(scope="module")
def vocabulary(tmp_path_factory):
    return small_home(tmp_path_factory.mktemp("mesh"))


@pytest.fixture(scope="module")
def index():
    return NeighbourIndex.train(RECORDS)


@pytest.mark.parametrize("method", [centroid, exemplar, siblings, cooccurrence])
def test_each_bundled_method_tags_health_news_only(method):
    classifier = method.load(ModelStore(), load_vocabulary())
    health, football, empty = classifier.classify([DIABETES_NEWS, FOOTBALL, Text("", "")])
    assert "D003922" in {heading.ui for heading in health.headings}
    assert any(heading.major for heading in health.headings)
    scores = [heading.score for heading in health.headings]
    assert scores == sorted(scores, reverse=True)
    assert (health.health, football.health, football.headings, empty.health) == (True, False, (), False)
    assert classifier.classify([DIABETES_NEWS]) == [health]
    assert classifier.classify([FOOTBALL], cutoff=0.01)[0].headings
    assert classifier.classify([]) == []


def test_a_record_is_its_own_nearest_unless_left_out(index):
    terms = count_terms([record.text for record in RECORDS])
    assert index.nearest(terms, 5).diagonal().all()
    assert not index.nearest(terms, 5, leave_out=np.arange(len(RECORDS))).diagonal().any()


def exemplar_scores(vocabulary, labels, **parameters):
    records = [Record(str(n), "a word", "", mesh, major) for n, (mesh, major) in enumerate(labels)]
    method = exemplar.ExemplarClassifier(
        NeighbourIndex.train(records), None, vocabulary, exemplar.Parameters(minor_weight=0.5, **parameters)
    )
    [headings] = method.assign(csr_array(np.ones((1, len(records)), np.float32)))
    return {heading.ui: (round(heading.score, 3), heading.major) for heading in headings}


def test_the_medibot_scores_major_and_minor_terms_and_has_a_stop_list(vocabulary):
    labels = [((MEASLES, HUMANS, FRANCE), (MEASLES,))] * 2 + [((MEASLES, DIABETES, INSULIN), (DIABETES,))] * 2
    found = exemplar_scores(vocabulary, [*labels, ((MUMPS,), (MUMPS,))], major_threshold=0.5, minor_threshold=0.3)
    assert found == {MEASLES: (0.6, True), DIABETES: (0.4, False)}


def test_the_medibot_puts_the_parent_in_place_of_many_siblings(vocabulary):
    labels = [((ui,), (ui,)) for ui in (MEASLES, MUMPS, RUBELLA, DIABETES)]
    assert exemplar_scores(vocabulary, labels) == {VIRAL: (round(1 - 0.75**3, 3), True), DIABETES: (0.25, False)}


@pytest.mark.parametrize("learner", Learner)
def test_stored_sibling_classifiers_answer_as_scikit_learn_does(vocabulary, index, learner, tmp_path):
    examples = Examples.of(RECORDS, index, vocabulary)
    train_siblings(examples, learner).save(tmp_path / "siblings.npz")
    model = siblings.SiblingModel.load(tmp_path / "siblings.npz")

    parent, node = model.tree.node_of["C01.925"], model.tree.node_of["C01.925.200"]
    rows = np.flatnonzero([DIABETES not in record.mesh for record in RECORDS])
    inputs = examples.predictors[rows][:, examples.evidence.columns(parent)].toarray()
    expected = new_estimator(learner).fit(inputs, [MUMPS in RECORDS[row].mesh for row in rows]).predict_proba(inputs)
    stored = model.deciders.probabilities(examples.predictors, rows, np.full(len(rows), node))
    assert stored == pytest.approx(expected[:, 1], abs=0.02)

    method = siblings.SiblingsClassifier(model, index, None)
    [headings] = method.assign(index.nearest(count_terms([Text("", WORDS[MUMPS])]), 15), [()])
    assert {heading.ui for heading in headings} == {MUMPS, HUMANS}


def test_siblings_counts_the_records_that_a_text_cites(vocabulary, index):
    citing = [replace(record, cited=(RECORDS[row - 4].id, RECORDS[row - 8].id)) for row, record in enumerate(RECORDS)]
    model = train_siblings(Examples.of(citing, index, vocabulary), Learner.LOGISTIC)
    method = siblings.SiblingsClassifier(model, index, centroid.load(ModelStore(), vocabulary).health)
    [tagging] = method.classify([Text("", "See PMID: 2, pmid 6 and https://pubmed.ncbi.nlm.nih.gov/10/")], cutoff=0.01)
    assert {heading.ui for heading in tagging.headings} == {MUMPS, HUMANS}


def test_the_graph_sums_cooccurrences_under_related_subheadings(vocabulary):
    def record(*qualifiers):
        return Record("1", "", "", (DIABETES, INSULIN, FRANCE), (DIABETES, INSULIN), qualifiers=qualifiers)

    treated = record(f"{DIABETES}/drug therapy", f"{INSULIN}/therapeutic use")
    caused = record(f"{DIABETES}/chemically induced", f"{INSULIN}/adverse effects")
    chance = record(f"{DIABETES}/drug therapy", f"{INSULIN}/adverse effects")
    graph = cooccurrence.CooccurrenceGraph.train([treated] * 3 + [caused] * 3 + [chance], vocabulary)
    assert graph.scores([FRANCE, INSULIN, DIABETES]) == [0, 6, 6]
    assert graph.scores([INSULIN]) == [0]


def test_an_untrained_transformer_says_how_to_train_one(vocabulary):
    with pytest.raises(NewsmeshError, match="train --method transformer"):
        transformer.load(ModelStore(), vocabulary)


def test_a_tiny_xlnet_learns_depth_3_headings(tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = ["<pad>", "<unk>", *" ".join([FILLER, *WORDS.values()]).split()]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    folder = tmp_path / "encoder"
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(folder)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    config = transformers.XLNetConfig(vocab_size=len(words), d_model=16, n_layer=1, n_head=2, d_inner=16)
    transformers.XLNetModel(config).save_pretrained(folder)

    vocabulary = small_home(tmp_path)
    options = Options(fine_tuning=FineTuning(str(folder), epochs=6, learning_rate=5e-3))
    train([write_xml(tmp_path / "a.xml", RECORDS)], "transformer", tmp_path, options)
    texts = [Text("", WORDS[MUMPS]), Text("", WORDS[DIABETES])]
    taggings = transformer.load(ModelStore(tmp_path), vocabulary).classify(texts, cutoff=0.5)
    assert [{heading.ui for heading in t.headings} for t in taggings] == [{VIRAL, HUMANS}, {DIABETES, INSULIN, HUMANS}]
