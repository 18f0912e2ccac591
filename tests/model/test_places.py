import pytest

from model.classifiers.base import Text
from model.places.gazetteer import load_gazetteer


@pytest.mark.parametrize(
    ("title", "body", "labels"),
    [
        ("Meningitis outbreak in Canterbury", "", ("Canterbury, England", "Kent, England")),
        ("Kent meningitis cases rise", "", ("Kent, England",)),
        ("", "Two pupils in Chatham, Kent, are ill.", ("Chatham, England", "Kent, England")),
        ("Measles In Liverpool Grows", "", ("Liverpool, England", "Merseyside, England")),
        ("Measles in Austin", "", ("Austin, Texas", "Travis County, Texas")),
        ("Legionella found in Lyon", "", ("Lyon, France",)),
        ("Clinic shuts in Paris, Texas", "", ("Paris, Texas", "Lamar County, Texas")),
        ("Flu in Birmingham", "Alabama hospitals are full.", ("Birmingham, Alabama", "Jefferson County, Alabama")),
        ("Flu in Birmingham", "NHS hospitals are full.", ("Birmingham, England", "West Midlands, England")),
        ("Nipah in Kerala", "", ("Kerala, India",)),
        ("NHS clinic in Reading shuts", "", ("Reading, England", "Berkshire, England")),
        ("Reading helps children sleep", "", ()),
        ("", "The report by Sarah Kent reached the NHS in March.", ()),
        ("", "Christ Church University has shut.", ()),
        ("Cases rise in France and Texas", "", ()),
    ],
)
def test_places_are_labelled_with_their_region(title, body, labels):
    assert load_gazetteer().labels(Text(title, body)) == labels


def test_a_passing_mention_far_down_is_left_out():
    filler = "and so on " * 300
    assert load_gazetteer().labels(Text("", f"{filler} in Lyon.")) == ()
    assert load_gazetteer().labels(Text("", f"{filler} in Lyon, and again in Lyon.")) == ("Lyon, France",)
