import random
from dataclasses import replace

import pytest

from model.classifiers.base import Text
from model.classifiers.fusion.training import train_fusion
from model.corpora.records import Record
from model.errors import NewsmeshError
from model.mesh.vocabulary import FILE_NAME, load_vocabulary, write_vocabulary
from model.store import ModelStore
from model.tagger import load_tagger

# The headings are not what the words mean, so only training can have taught them.
TOPICS = {
    "Mumps": "doctors treat patients with a rash and fever in hospital",
    "Rabies": "nurses give insulin to patients with diabetes at the clinic",
    "Cholera": "surgeons remove a tumour from patients with cancer",
    "": "police arrested the football club owner after the match and the court jailed him",
}
PLACES = ["Peru", "Chad", "Nepal", "Spain", "Ghana"]


@pytest.fixture
def store(tmp_path):
    write_vocabulary(
        tmp_path / FILE_NAME, 2024, [h for h in load_vocabulary() if h.is_in("C01.150", "C01.925.782", "Z")]
    )
    return ModelStore(tmp_path)


def examples(count):
    chance, find = random.Random(0), load_vocabulary().find
    for number in range(count):
        (name, words), place = chance.choice(list(TOPICS.items())), chance.choice(PLACES)
        body = " ".join(chance.sample(words.split(), 6))
        mesh = (find(name).ui, find(place).ui) if name else ()
        yield Record(str(number), f"News from {place}", body, mesh, mesh[:1], health=bool(name))


def train(store, records):
    with store.new_model() as folder:
        train_fusion(records, store, load_vocabulary(store.home), folder, lambda stage: None)
    texts = [Text("News from Peru", words) for words in TOPICS.values()]
    taggings = load_tagger(home=store.home).classify(texts)
    return [{load_vocabulary().name(h.ui): h.major for h in tagging.headings} for tagging in taggings]


def test_training_teaches_headings_majors_and_what_is_health_news(store):
    assert train(store, list(examples(300))) == [{name: True, "Peru": False} if name else {} for name in TOPICS]


def test_examples_without_other_news_or_majors_still_give_a_filter_and_a_major(store):
    found = train(store, [replace(record, major=None, health=None) for record in examples(300) if record.health])
    assert [set(headings) for headings in found] == [{name, "Peru"} if name else set() for name in TOPICS]
    assert all(any(headings.values()) for headings in found[:3])


def test_too_few_examples_are_refused(store):
    with pytest.raises(NewsmeshError, match="at least 200"):
        train(store, list(examples(50)))
    assert store.active() is None
