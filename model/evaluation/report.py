"""The evaluation report: one HTML file, with no script and nothing to fetch."""

from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from model.evaluation.analysis import TOPIC_DEPTHS, TOPICS, Analysis
from model.evaluation.scores import MEANINGS
from model.evaluation.sweep import CUTOFFS, DEPTHS, EXACT
from model.mesh.vocabulary import Vocabulary


def render_report(
    title: str,
    facts: Mapping[str, object],
    scores: Mapping[str, float],
    analysis: Analysis | None,
    vocabulary: Vocabulary,
) -> str:
    """Without an analysis, as for a set that names only a disease and a country, there are only the scores."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    template.globals.update(CUTOFFS=CUTOFFS, DEPTHS=DEPTHS, EXACT=EXACT, MEANINGS=MEANINGS)
    template.globals.update(TOPICS=TOPICS, TOPIC_DEPTHS=TOPIC_DEPTHS)
    return template.render(title=title, facts=facts, scores=scores, analysis=analysis, vocabulary=vocabulary)
