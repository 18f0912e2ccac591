import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from model.classifiers.base import Text
from model.errors import NewsmeshError
from model.features import Frequencies, count_terms
from model.matrices import load_arrays, pack, top_of_rows, unpack

matrices = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=12), elements=st.integers(0, 3))
texts = st.lists(st.builds(Text, st.text(), st.text()), max_size=4)


def terms_of(body):
    return set(count_terms([Text("", body)]).hashes.tolist())


def test_case_accents_plurals_and_stop_words_make_no_difference():
    assert terms_of("The VACCINES of Ménière") == terms_of("vaccine meniere")


def test_a_phrase_keeps_its_order_and_stops_at_punctuation():
    assert len(terms_of("bird flu")) == 3
    assert terms_of("bird flu") & terms_of("flu bird") == terms_of("bird. Flu")


def test_the_weights_are_those_of_scikit_learn():
    bodies = ["flu jab flu clinic", "flu clinic rash", "rash jab rash rash", "clinic"]
    terms = count_terms([Text("", body) for body in bodies])
    ours = Frequencies.of(terms).features(1, 1).tfidf(terms)
    theirs = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform(bodies)
    assert (ours @ ours.T).toarray() == pytest.approx((theirs @ theirs.T).toarray(), abs=1e-3)


@given(texts, texts)
def test_frequencies_of_batches_add_up_to_those_of_the_whole(first, second):
    added = Frequencies.of(count_terms(first)) + Frequencies.of(count_terms(second))
    whole = Frequencies.of(count_terms(first + second))
    assert (added.texts, added.hashes.tolist()) == (whole.texts, whole.hashes.tolist())
    assert added.counts.tolist() == whole.counts.tolist()


@given(matrices)
def test_a_packed_matrix_comes_back_the_same(dense):
    assert np.array_equal(unpack("m", pack("m", csr_array(dense))).toarray(), dense)


@given(matrices, st.integers(1, 5))
def test_the_top_of_a_row_is_its_largest_values(dense, count):
    kept = top_of_rows(csr_array(dense), count).toarray()
    assert np.array_equal(kept.sum(axis=1), np.sort(dense)[:, -count:].sum(axis=1))


def test_a_damaged_model_file_is_named(tmp_path):
    (tmp_path / "centroids.npz").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(NewsmeshError, match=r"centroids\.npz is damaged"):
        load_arrays(tmp_path / "centroids.npz")
