"""Tagging a text, also for clients of the original NewsMeSH service."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.api.service import TheMonitor
from model.classifiers.base import Text
from pipeline.classifying import NamedHeading, classify_texts, plain_text

router = APIRouter()


class Question(BaseModel):
    text: str
    title: str = ""
    method: str | None = None
    maxCategories: int | None = Field(None, ge=0)
    cutoffSimilarity: float | None = Field(None, description="List categories from this score, assigned or not.")


@dataclass(frozen=True)
class Category:
    category: str
    weight: float
    fullCategories: list[str]


@dataclass(frozen=True)
class Answer:
    health: bool
    language: str
    places: tuple[str, ...]
    headings: list[NamedHeading]
    categories: list[Category]


@router.post("/classify")
def classify(monitor: TheMonitor, question: Question) -> Answer:
    """`headings` are the assigned ones. `categories` are the same unless a cut-off is given."""
    text = Text(question.title, question.text) if question.title.strip() else plain_text(question.text)
    method, home, cutoff = question.method or monitor.settings.method, monitor.settings.home, question.cutoffSimilarity
    [assigned] = classify_texts([("", text)], method, home)
    [ranked] = [assigned] if cutoff is None else classify_texts([("", text)], method, home, cutoff)
    paths = monitor.searcher.vocabulary.paths
    categories = [Category(h.name, h.score, paths(h.ui)) for h in ranked.headings[: question.maxCategories]]
    return Answer(assigned.health, assigned.language, assigned.places, assigned.headings, categories)
