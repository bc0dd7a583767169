"""The table of scores as rows of text, and those as Markdown and LaTeX."""

import re
from collections.abc import Mapping
from typing import Any

from emoconv.evaluation.listeners import LISTENER_SCORES
from emoconv.evaluation.metrics import metric_class
from emoconv.evaluation.recognition import recognizer_scores
from emoconv.evaluation.report.numbers import interval, number
from emoconv.evaluation.scores import Score

Table = list[list[str]]  # the header first

_PREFERENCES = {"more_natural": "more natural", "nearer_target": "nearer to the target"}


class Bold(str):
    """A cell that stands out."""


_LATEX_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # else read as options of the line break before them
    | {"±": r"$\pm$", "↑": r"$\uparrow$", "↓": r"$\downarrow$"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def measured_scores(summary: Mapping[str, Any]) -> list[Score]:
    recognizers = summary["kind"] == "recognition"
    of_metrics = [score for name in summary["judges"] for score in metric_class(name).scores]
    scores = recognizer_scores() if recognizers else of_metrics
    return [
        score
        for score in scores
        if any(each[score.name] is not None for each in summary["systems"])
    ]


def lines(summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The systems, and real speech where the data has some at the targets."""
    return summary["systems"] + ([summary["real"]] if summary.get("real") else [])


def headline_table(summary: Mapping[str, Any], intervals: bool = False) -> Table:
    """A system a row, as papers print it."""
    measured = measured_scores(summary)
    scores = [score for score in measured if score.headline] or measured
    return [["System", *(score.title for score in scores), "Scored"]] + [
        [
            system["name"],
            *(_cell(system, score, intervals) for score in scores),
            f"{system['scored']} of {system['scored'] + system['failed']}",
        ]
        for system in lines(summary)
    ]


def _cell(system: Mapping[str, Any], score: Score, with_interval: bool) -> str:
    bounds = with_interval and interval(system["intervals"][score.name], score.digits)
    return number(system[score.name], score.digits) + (f" ({bounds})" if bounds else "")


def listener_table(listening: Mapping[str, Any], intervals: bool = False) -> Table:
    return [["Listeners on", *(score.title for score in LISTENER_SCORES), "Ratings"]] + [
        [
            system["name"],
            *(_cell(system, score, intervals) for score in LISTENER_SCORES),
            str(system["ratings"]),
        ]
        for system in listening["systems"]
    ]


def pair_table(listening: Mapping[str, Any]) -> Table:
    """From -2, clearly the second, to 2, clearly the first."""
    table = [["Pair", *(each.capitalize() for each in _PREFERENCES.values()), "Ratings"]]
    for pair in listening["pairs"]:
        cells = [
            f"{number(pair[name], 2)} ({interval(pair['intervals'][name], 2) or 'no interval'})"
            for name in _PREFERENCES
        ]
        table.append([f"{pair['name']} against {pair['versus']}", *cells, str(pair["ratings"])])
    return table


def pair_verdict(pair: Mapping[str, Any]) -> str:
    """Which of the two won, where the interval leaves no doubt."""
    sentences = []
    for name, question in _PREFERENCES.items():
        low, high = pair["intervals"][name] or (0, 0)
        winner = pair["name"] if low > 0 else pair["versus"] if high < 0 else None
        sentences.append(
            f"{winner} is {question}." if winner else f"Neither is clearly {question}."
        )
    return " ".join(sentences)


def markdown(table: Table) -> str:
    def escaped(cell: str) -> str:
        text = re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(cell.split()))
        return f"**{text}**" if isinstance(cell, Bold) else text

    header, *body = ([*map(escaped, row)] for row in table)
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])


def latex(table: Table) -> str:
    def escaped(cell: str) -> str:
        text = " ".join(cell.split()).translate(_LATEX_ESCAPES)
        return rf"\textbf{{{text}}}" if isinstance(cell, Bold) else text

    header, *body = (" & ".join(map(escaped, row)) + r" \\" for row in table)
    start = rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}"
    return "\n".join([start, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"])
