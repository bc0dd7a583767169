"""A report's plots and sounds, each as a `data:` address."""

import base64
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from emoconv.audio.recording import SPEECH_RATE, Recording
from emoconv.audio.writing import encode_audio
from emoconv.dsp.plots import encoded
from emoconv.emotion.scale import HIGHEST, LOWEST

_LEGEND_CHARACTERS = 60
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
    legend_lines = sum(1 + len(system["name"]) // _LEGEND_CHARACTERS for system in systems)
    figure = Figure((4.6, 3.2 + 0.18 * legend_lines), layout="constrained")
    axes = figure.subplots()
    if score == "reached":
        axes.plot([LOWEST, HIGHEST], [LOWEST, HIGHEST], ":", color="0.7")
    lines = []
    for index, system in enumerate(systems):
        points = np.array([(group[column], group[score]) for group in system[grouping]], float)
        style: dict[str, Any] = {"marker": _MARKERS[index % len(_MARKERS)]}
        if system["baseline"]:  # no conversion is grey, and real speech black
            style |= {"color": "0.45" if "version" in system else "k", "ls": "--"}
        lines += axes.plot(*points.reshape(-1, 2).T, **style)
    axes.set(xlabel=labels[0], ylabel=labels[1], xticks=range(1, 8))
    axes.grid(alpha=0.25)
    names = [textwrap.fill(system["name"], _LEGEND_CHARACTERS) for system in systems]
    legend = figure.legend(lines, names, fontsize=8, loc="outside lower center", frameon=False)
    for text in legend.texts:
        text.set_parse_math(False)
    return figure_address(figure)


def sound_address(speech: np.ndarray) -> str:
    """Of (time,) at 16 kHz."""
    encoded = encode_audio(Recording(speech[:, None], SPEECH_RATE), Path("excerpt.mp3"))
    return data_address(encoded, "audio/mpeg")
