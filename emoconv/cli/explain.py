"""Draw how a recognizer decides: layer by layer, and what it hears as each class."""

import argparse
from pathlib import Path
from typing import cast

import emoconv
from emoconv.cli.shared import Failures, add_device, add_split, positive, printable
from emoconv.errors import EmoconvError
from emoconv.store import DEFAULT_RECOGNIZER
from emoconv.util.files import refuse_existing, write_text
from emoconv.util.progress import progress
from emoconv.util.spreadsheet import csv_text

_FILES = _PROJECTIONS, _DREAMS, _PROFILES, _WEIGHTS = (
    "projections.png",
    "dreams.png",
    "profiles.csv",
    "layer-weights.png",
)
_EXCERPT_SECONDS = 30


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "data", type=Path, metavar="DATA", help="a manifest, or a folder with an optional clips.csv"
    )
    add("-o", "--output", type=Path, required=True, metavar="FOLDER")
    add("--model", default=DEFAULT_RECOGNIZER, help="a name, a folder or a hub id")
    add_split(parser)
    add("--clips", type=positive, default=300, help="at most this many (default: %(default)s)")
    add("--steps", type=positive, default=30, help="of each dream (default: %(default)s)")
    add_device(parser)
    add("--overwrite", action="store_true", help="replace existing figures")


def run(options: argparse.Namespace) -> int:
    import numpy as np

    from emoconv.audio.recording import SPEECH_RATE
    from emoconv.corpora.sound import read_clip
    from emoconv.corpora.sources import read_sources
    from emoconv.dsp.plots import save_figure
    from emoconv.recognition import explanation, plots
    from emoconv.recognition.recognizer import TrainedRecognizer

    folder, failures = options.output, Failures()
    for name in _FILES:
        refuse_existing(folder / name, options.overwrite)
    sources = read_sources(options.data, options.split)
    chosen = sorted(np.random.default_rng(0).permutation(len(sources))[: options.clips])
    recognizer = emoconv.load_recognizer(options.model, options.device)
    if not recognizer.config:
        raise EmoconvError(f"{options.model}: only this project's recognizers can be explained")
    recognizer = cast(TrainedRecognizer, recognizer)
    speeches, outputs, labelled, predictions = [], [], [], []
    for clip in progress([sources[index].clip for index in chosen], "listening"):
        with failures.noted():
            speech = read_clip(clip).speech[: _EXCERPT_SECONDS * SPEECH_RATE].copy()
            recognition = recognizer.predict(speech, clip.text)
            outputs.append(explanation.layer_outputs(recognizer, speech, clip.text))
            speeches.append(speech)
            predictions.append(recognition.emotion or f"arousal {recognition.arousal:.0f}")
            level = clip.arousal and f"arousal {clip.arousal:.0f}"
            labelled.append(clip.emotion if recognition.emotion else level)
    if len(outputs) < 3:
        raise EmoconvError(f"{options.data}: a projection needs three clips or more")
    config = recognizer.config
    figures = {
        _PROJECTIONS: plots.projections_plot(
            explanation.projections(outputs), labelled, predictions
        )
    }
    if weights := explanation.layer_weights(recognizer):
        figures[_WEIGHTS] = plots.layer_weights_plot(weights)
    if config.features != "egemaps" and (config.categories or config.classes):
        dreams = explanation.dream(recognizer, speeches, options.steps)
        figures[_DREAMS] = plots.dreams_plot(dreams)
        rows = [
            {"class": each.name, "hertz": hertz, "decibels": round(decibels, 2)}
            for each in dreams
            for hertz, decibels in zip(explanation.band_hertz(), each.profile.tolist(), strict=True)
        ]
        write_text(folder / _PROFILES, csv_text(list(rows[0]), rows))
        print(printable(str(folder / _PROFILES)))
    for name, figure in figures.items():
        save_figure(folder / name, figure)
        print(printable(str(folder / name)))
    return failures.exit_status
