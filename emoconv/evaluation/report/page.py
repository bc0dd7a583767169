"""`report.html`: one file, with nothing to fetch."""

from collections.abc import Mapping
from typing import Any

from emoconv.evaluation.listeners import LISTENER_SCORES
from emoconv.evaluation.report import tables
from emoconv.evaluation.report.examples import EXCERPT_SECONDS, examples, worst_cases
from emoconv.evaluation.report.figures import level_plot
from emoconv.evaluation.report.rendering import render
from emoconv.evaluation.scores import Row
from emoconv.evaluation.statistics import RESAMPLES

_TARGET = ("by_target_level", "level", "Target level")
_SOURCE = ("by_source_level", "source_level", "Source level")
_PLOTS = (
    ("reached", _TARGET),
    ("mse", _TARGET),
    ("mse", _SOURCE),
    ("length_ratio", _TARGET),
    ("pitch_hz", _TARGET),
    ("dnsmos_sig", _TARGET),
    ("distill_mos", _TARGET),
    ("speaker_cosine", _TARGET),
)


def render_page(summary: Mapping[str, Any], rows: Mapping[str, list[Row]]) -> str:
    scores = {score.name: score for score in tables.measured_scores(summary)}
    headline = tables.headline_table(summary, intervals=True)
    context = {
        **summary,
        "scores": scores,
        "lines": tables.lines(summary),
        "markdown": tables.markdown(headline),
        "latex": tables.latex(headline),
        "resamples": RESAMPLES,
    }
    if summary["kind"] == "conversion":
        evaluated = [system["name"] for system in summary["systems"] if not system["baseline"]]
        context |= {
            "plots": {
                f"{scores[name].title} by {label.lower()}": level_plot(
                    tables.lines(summary), grouping, column, name, (label, scores[name].title)
                )
                for name, (grouping, column, label) in _PLOTS
                if name in scores and summary["subject"]["levels"]
            },
            "examples": {name: list(examples(rows[name])) for name in evaluated},
            "worst": {name: list(worst_cases(rows[name])) for name in evaluated},
            "listener_scores": LISTENER_SCORES,
            "pair_verdict": tables.pair_verdict,
            "excerpt_seconds": EXCERPT_SECONDS,
        }
    if listening := summary.get("listening"):
        context["listener_latex"] = tables.latex(tables.listener_table(listening, intervals=True))
        context["pair_latex"] = tables.latex(tables.pair_table(listening))
    return render(summary["kind"], context)
