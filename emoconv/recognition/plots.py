"""Plots of what a recognizer hears over time, and of how it decides."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from emoconv.dsp.plots import literal
from emoconv.emotion.scale import DIMENSIONS, HIGHEST, LOWEST
from emoconv.recognition.explanation import Dream, band_hertz
from emoconv.recognition.features import STEP_SECONDS
from emoconv.recognition.result import Moment

_HERTZ_TICKS = (250, 500, 1000, 2000, 4000)


def timeline_plot(timelines: Mapping[str, Sequence[Moment]]) -> Figure:
    """For each file its ratings, in a band of one deviation, above its categories."""
    figure = Figure((10, 4.6 * len(timelines)), layout="constrained")
    panels = figure.subfigures(len(timelines), squeeze=False)[:, 0]
    for panel, (name, moments) in zip(panels, timelines.items(), strict=True):
        panel.suptitle(literal(name))
        categories = list(moments[0].prediction.categories)
        rows = panel.subplots(2 if categories else 1, sharex=True, squeeze=False)[:, 0]
        # Each moment is flat from its start to its end, and a pause is a gap.
        seconds = np.array([(each.start, each.end, each.end) for each in moments]).flatten()
        pause = np.array([moment.end < after.start for moment, after in pairwise(moments)] + [True])

        def steps(values: Sequence[float | None], pause: np.ndarray = pause) -> np.ndarray:
            held = np.repeat(np.array(values, float)[:, None], 3, axis=1)
            held[pause, 2] = np.nan
            return held.flatten()

        for dimension in DIMENSIONS:
            levels = steps([getattr(each.prediction, dimension) for each in moments])
            if np.isfinite(levels).any():
                spread = steps([each.prediction.deviations.get(dimension) for each in moments])
                rows[0].plot(seconds, levels, label=dimension)
                rows[0].fill_between(seconds, levels - spread, levels + spread, alpha=0.13)
        rows[0].set(ylim=(LOWEST, HIGHEST), ylabel="level")
        if categories:
            probabilities = [
                steps([each.prediction.categories[name] for each in moments]) for name in categories
            ]
            rows[1].stackplot(
                seconds, probabilities, labels=[*map(literal, categories)], alpha=0.85
            )
            rows[1].set(ylim=(0, 1), ylabel="probability")
        rows[-1].set(xlabel="seconds", xlim=(0, seconds[-1]))
        for axes in rows:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    return figure


def projections_plot(
    points: Mapping[str, np.ndarray], labelled: Sequence[str | None], prediction: Sequence[str]
) -> Figure:
    """Each layer's (clips, 2), coloured by the labels above and by what is heard below."""
    colourings = (
        {"labelled": labelled, "heard": prediction} if any(labelled) else {"heard": prediction}
    )
    names = sorted({name for each in colourings.values() for name in each if name})
    figure = Figure((2.3 * len(points) + 1.5, 2.5 * len(colourings)), layout="constrained")
    grid = figure.subplots(len(colourings), len(points), squeeze=False)
    for row, (title, classes) in zip(grid, colourings.items(), strict=True):
        for axes, of_layer in zip(row, points.values(), strict=True):
            for number, name in enumerate(names):
                chosen = of_layer[[each == name for each in classes]]
                axes.scatter(*chosen.T, s=7, color=f"C{number}", label=literal(name), alpha=0.7)
            axes.set(xticks=[], yticks=[])
        row[0].set_ylabel(title)
    for axes, layer in zip(grid[0], points, strict=True):
        axes.set_title(layer, fontsize=10)
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside right center", markerscale=2
    )
    return figure


def dreams_plot(dreams: Sequence[Dream]) -> Figure:
    """Each class's change to the spectrogram, and beside it the mean of that over time."""
    figure = Figure((8, 1.7 * len(dreams) + 0.5), layout="constrained")
    grid = figure.subplots(
        len(dreams), 2, sharey=True, sharex="col", width_ratios=(3, 1), squeeze=False
    )
    hertz = band_hertz()
    limit = max(float(np.abs(each.decibels).max()) for each in dreams)
    bands = np.arange(len(hertz))
    for (left, right), dream in zip(grid, dreams, strict=True):
        extent = (0, len(dream.decibels) * STEP_SECONDS, -0.5, len(hertz) - 0.5)
        image = left.imshow(
            dream.decibels.T,
            "coolwarm",
            aspect="auto",
            origin="lower",
            extent=extent,
            vmin=-limit,
            vmax=limit,
        )
        left.set_title(literal(f"{dream.name}: probability {dream.probability:.2f}"), fontsize=10)
        left.set_yticks(np.interp(_HERTZ_TICKS, hertz, bands), map(str, _HERTZ_TICKS), fontsize=8)
        left.set_ylabel("Hz")
        right.plot(dream.profile, bands)
        right.axvline(0, color="0.7", lw=0.8)
    grid[-1, 0].set_xlabel("seconds")
    grid[-1, 1].set_xlabel("profile, dB")
    figure.colorbar(image, ax=grid, label="dB against the start", shrink=0.5)
    return figure


def layer_weights_plot(weights: Mapping[int, float]) -> Figure:
    figure = Figure((5, 3), layout="constrained")
    axes = figure.subplots()
    axes.bar(list(weights), list(weights.values()))
    axes.set(xlabel="encoder layer", ylabel="learned weight")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
