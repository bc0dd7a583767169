"""The report on a conversation: its timeline, who leads whom, and moments to listen to."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter
from scipy import ndimage

from emoconv.conversation.signals import STEP_SECONDS, bridged
from emoconv.conversation.speakers import Talk
from emoconv.conversation.synchrony import LEADING_P, SHUFFLES
from emoconv.dsp.plots import literal
from emoconv.emotion.scale import HIGHEST, LOWEST
from emoconv.evaluation.report.figures import figure_address, sound_address
from emoconv.evaluation.report.rendering import render
from emoconv.segmentation.segment import Segment

_EXCERPT_SECONDS = 6.0
_SIGNIFICANT = 0.05
_MOST_POINTS = 200  # that a curve is smoothed to
_RATINGS = ("arousal", "valence")

Summary = Mapping[str, Any]


def clock(seconds: float, _: object = None) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def render_conversation(summary: Summary, talk: Talk) -> str:
    names, leads = list(talk.tracks), list(_leads(summary["pairs"]))
    arrows = [(each["leader"], each["follower"], each["correlation"]) for each in leads]
    attention = [
        (names[attended], names[attending], weight)
        for (attending, attended), weight in np.ndenumerate(summary.get("attention", []))
        if attending != attended and weight > 0.01
    ]
    context = {
        "timeline": figure_address(_timeline(summary)),
        "leads": leads,
        "recordings": list(dict.fromkeys(talk.files.values())),
        "compared": [pair for pair in summary["pairs"] if "arousal" in pair["features"]],
        "lead_graph": arrows and figure_address(_graph(names, arrows)),
        "attention_graph": attention and figure_address(_graph(names, attention)),
        "moments": list(_moments(summary, talk)),
        "significant": _SIGNIFICANT,
        "shuffles": SHUFFLES,
        "clock": clock,
    }
    return render("conversation", {**summary, **context})


def _leads(pairs: Sequence[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """In arousal, and only where shuffled partners seldom match it."""
    for pair in pairs:
        arousal = pair["features"].get("arousal")
        if arousal and arousal["lag"]["p"] <= LEADING_P and (lag := arousal["lag"]["value"]):
            leader, follower = pair["speakers"][:: 1 if lag > 0 else -1]
            found = arousal["lagged_correlation"]
            yield {"leader": leader, "follower": follower, "seconds": abs(lag)} | {
                "correlation": found["value"],
                "shuffled": found["shuffled"],
            }


def _timeline(summary: Summary) -> Figure:
    speakers, windows = summary["speakers"], summary["windows"]
    heights = (0.3 + 0.25 * len(speakers), 1.7, 1.7)
    figure = Figure((10, sum(heights) + 0.6), layout="constrained")
    turns, *panels = figure.subplots(3, sharex=True, height_ratios=heights)
    for number, speaker in enumerate(speakers):
        taken = [each for each in summary["turns"] if each["speaker"] == speaker["name"]]
        spans = [(each["start"], each["end"] - each["start"]) for each in taken]
        turns.broken_barh(spans, (number - 0.4, 0.8), facecolor=f"C{number}")
        for axes, name in zip(panels, _RATINGS, strict=True):
            signal = speaker["signals"][name]
            curve = _curve(signal)
            seconds = (np.arange(len(signal)) + 0.5) * STEP_SECONDS
            axes.plot(seconds, curve, color=f"C{number}", alpha=0.25, lw=0.8)
            axes.plot(
                seconds, np.where(np.isfinite(signal), curve, np.nan), color=f"C{number}", lw=2
            )
    turns.set_yticks(range(len(speakers)), [literal(each["name"][:30]) for each in speakers])
    turns.invert_yaxis()
    edges = [0, *(each["end"] for each in windows)]
    for axes, name in zip(panels, _RATINGS, strict=True):
        modelled = name in windows[0].get("affect", {})
        group = [
            each["affect"][name] if modelled else each["members"].get(name, {}).get("mean", np.nan)
            for each in windows
        ]
        label = "the group, by the model" if modelled else "the speakers' mean"
        axes.stairs(group, edges, baseline=None, color="k", lw=1, label=label)
        axes.set(ylabel=name, ylim=(LOWEST, HIGHEST), xlim=(0, summary["seconds"]))
        axes.legend(loc="upper right", fontsize=8, frameon=False)
    axes.xaxis.set_major_formatter(FuncFormatter(clock))
    axes.set_xlabel("minutes")
    return figure


def _graph(names: Sequence[str], arrows: Sequence[tuple[str, str, float]]) -> Figure:
    """Each arrow is as thick as its weight, from 0 to 1."""
    figure = Figure((4.6, 3.8), layout="constrained")
    axes = figure.subplots()
    angles = np.linspace(np.pi, -np.pi, len(names), endpoint=False)
    places = dict(zip(names, zip(np.cos(angles), np.sin(angles), strict=True), strict=True))
    for number, (name, place) in enumerate(places.items()):
        box = {"boxstyle": "round", "facecolor": "w", "edgecolor": f"C{number}", "linewidth": 2}
        axes.text(*place, literal(name[:20]), ha="center", va="center", bbox=box)
    for origin, end, weight in arrows:
        style = {"arrowstyle": "-|>", "lw": 0.5 + 5 * weight, "color": "0.35"}
        bent = {"connectionstyle": "arc3,rad=0.15", "shrinkA": 28, "shrinkB": 28}
        axes.annotate("", places[end], places[origin], arrowprops=style | bent)
    axes.set(xlim=(-1.5, 1.5), ylim=(-1.25, 1.25))
    axes.axis("off")
    return figure


def _curve(signal: np.ndarray) -> np.ndarray:
    """As the timeline draws it."""
    return ndimage.uniform_filter1d(bridged(signal), max(len(signal) // _MOST_POINTS, 1))


def _moments(summary: Summary, talk: Talk) -> Iterator[dict[str, Any]]:
    """Each speaker's calmest and most aroused stretch: round the ends of their drawn curve."""
    for speaker in summary["speakers"]:
        signal = speaker["signals"]["arousal"]
        if not np.isfinite(signal).any():
            continue
        curve = np.where(np.isfinite(signal), _curve(signal), np.nan)
        turns = [turn for turn in talk.turns if turn.speaker == speaker["name"]]
        for title, step in (
            ("calmest", np.nanargmin(curve)),
            ("most aroused", np.nanargmax(curve)),
        ):
            start, end = _excerpt(turns, (int(step) + 0.5) * STEP_SECONDS)
            speech = talk.tracks[speaker["name"]].between(start, end).speech
            yield {
                "speaker": speaker["name"],
                "title": title,
                "start": start,
                "arousal": float(curve[step]),
                "sound": sound_address(speech / (2 * np.abs(speech).max() + 1e-9)),
            }


def _excerpt(turns: Sequence[Segment], middle: float) -> tuple[float, float]:
    """The seconds round `middle` that lie in the nearest turn."""
    turn = min(turns, key=lambda each: max(each.start - middle, middle - each.end))
    reach = _EXCERPT_SECONDS / 2
    return max(turn.start, middle - reach), min(turn.end, middle + reach)
