import pytest

from model.classifiers.base import Tagging, Text
from model.language import detect_language
from model.tagger import load_tagger


@pytest.mark.parametrize(
    "title",
    [
        "",
        "2027",
        "Measles cases surge",
        "Chikungunya virus",
        "Dengue fever - Côte d’Ivoire",
        "Naegleria fowleri, Vibrio vulnificus, Candida auris: Florida update",
        "EBOLA: KINSHASA CONFIRMS CASE",
    ],
)
def test_english_headlines_are_never_taken_for_another_language(title):
    assert detect_language(Text(title, "")) == "en"


@pytest.mark.parametrize(
    ("title", "code"),
    [
        ("La rougeole progresse en France chez les enfants", "fr"),
        ("Aumentan los casos de sarampión en España", "es"),
        ("Masernfälle in Berlin steigen deutlich", "de"),
        ("Mae achosion o'r frech goch wedi cynyddu yng Nghymru", "cy"),
        ("Вспышка кори в Москве", "ru"),
        ("北京流感病例增加，医院门诊人数上升", "zh"),
    ],
)
def test_other_languages_are_named(title, code):
    assert detect_language(Text(title, "")) == code


def test_only_the_english_texts_of_a_batch_are_tagged():
    french, english = load_tagger().classify(
        [Text("La rougeole progresse à Lyon chez les enfants", ""), Text("Measles spreads among children in Lyon", "")]
    )
    assert french == Tagging(health=False, headings=(), language="fr")
    assert (english.health, english.language, english.places) == (True, "en", ("Lyon, France",))
