"""The report's plots, each as a `data:` address."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from emoconv.figures import encoded
from emoconv.scale import HIGHEST, LOWEST

_MARKERS = "os^Dv<>"


def data_address(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def figure_address(figure: Figure, form: str = "png") -> str:
    return data_address(encoded(figure, form), f"image/{form}")


def level_plot(
    systems: Sequence[Mapping[str, Any]],
    grouping: str,
    column: str,
    score: str,
    labels: tuple[str, str],
) -> str:
    """One score of each system over the levels in `column` of its `grouping`."""
    figure = Figure((4.6, 3.5), layout="constrained")
    axes = figure.subplots()
    if score == "reached":
        axes.plot([LOWEST, HIGHEST], [LOWEST, HIGHEST], ":", color="0.7")
    lines = []
    for index, system in enumerate(systems):
        points = np.array([(group[column], group[score]) for group in system[grouping]], float)
        style: dict[str, Any] = {"color": "0.45", "ls": "--"} if system["baseline"] else {}
        lines += axes.plot(
            *points.reshape(-1, 2).T, marker=_MARKERS[index % len(_MARKERS)], **style
        )
    axes.set(xlabel=labels[0], ylabel=labels[1], xticks=range(1, 8))
    axes.grid(alpha=0.25)
    for text in axes.legend(lines, [system["name"][:40] for system in systems], fontsize=8).texts:
        text.set_parse_math(False)
    return figure_address(figure)
