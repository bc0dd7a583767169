"""`report.html`: one file, with no script and nothing to fetch."""

from collections.abc import Mapping
from typing import Any

import jinja2

from emoconv.metrics.listening.scores import LISTENER_SCORES
from emoconv.metrics.report import tables
from emoconv.metrics.report.examples import EXCERPT_SECONDS, examples, worst_cases
from emoconv.metrics.report.figures import level_plot
from emoconv.metrics.scores import Row
from emoconv.metrics.statistics import RESAMPLES

_TARGET = ("by_target_level", "level", "Target level")
_SOURCE = ("by_source_level", "source_level", "Source level")
_PLOTS = (
    ("reached", _TARGET),
    ("mse", _TARGET),
    ("mse", _SOURCE),
    ("length_ratio", _TARGET),
    ("pitch_hz", _TARGET),
    ("dnsmos_sig", _TARGET),
)


def render_page(summary: Mapping[str, Any], rows: Mapping[str, list[Row]]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("emoconv.metrics.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": tables.number, "interval": tables.interval}
    scores = {score.name: score for score in tables.measured_scores(summary)}
    headline = tables.headline_table(summary)
    context = {
        **summary,
        "scores": scores,
        "markdown": tables.markdown(headline),
        "latex": tables.latex(headline),
        "resamples": RESAMPLES,
    }
    if summary["kind"] == "conversion":
        evaluated = [system["name"] for system in summary["systems"] if not system["baseline"]]
        context |= {
            "plots": {
                f"{scores[name].title} by {label.lower()}": level_plot(
                    summary["systems"], grouping, column, name, (label, scores[name].title)
                )
                for name, (grouping, column, label) in _PLOTS
                if name in scores
            },
            "examples": {name: list(examples(rows[name])) for name in evaluated},
            "worst": {name: list(worst_cases(rows[name])) for name in evaluated},
            "listener_scores": LISTENER_SCORES,
            "excerpt_seconds": EXCERPT_SECONDS,
        }
    return environment.get_template(f"{summary['kind']}.html").render(context)
