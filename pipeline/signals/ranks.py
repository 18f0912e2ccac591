"""How well a heading would name an event."""

from enum import IntEnum

from model.mesh.vocabulary import Vocabulary

_HAZARDS = (
    "B01.300",  # fungi
    "B03",  # bacteria
    "B04",  # viruses
    "D20.888",  # venoms
    "D23.946",  # biological toxins
    "D26.878",  # illicit drugs
    "D27.888",  # pollutants, pesticides and poisons
    "F01.145.126.980",  # self-harm
    "G01.906.595",  # heat and cold
    "G16.500.275.063.725",  # weather
    "N06.230.100",  # disasters
    "N06.850.135",  # accidents
    "N06.850.460",  # pollution and contamination
    "N06.850.601",  # food safety
)
# Kinds of disease, such as Zoonoses or "Communicable Diseases, Imported". They are hazards: the disease says more.
_KINDS_OF_DISEASE = ("C01.973", "C23.550.291.531.", "C23.550.291.875.500")
_SYMPTOMS = "C23"  # with such generalities as Death and Chronic Disease
_BACKGROUND = ("Z", "M01.060")  # places and age groups


class Rank(IntEnum):
    """The lowest makes the best name."""

    DISEASE = 0
    HAZARD = 1
    SUBJECT = 2
    BACKGROUND = 3


def rank_of(vocabulary: Vocabulary, ui: str) -> Rank:
    heading = vocabulary[ui]
    if any(number.startswith(("C", "F03")) and not number.startswith(_SYMPTOMS) for number in heading.tree_numbers):
        return Rank.HAZARD if heading.is_in(*_KINDS_OF_DISEASE) else Rank.DISEASE
    if heading.is_in(*_HAZARDS):
        return Rank.HAZARD
    return Rank.BACKGROUND if heading.is_in(*_BACKGROUND) else Rank.SUBJECT
