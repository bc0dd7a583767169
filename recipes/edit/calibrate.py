"""Fit an edit model's strengths to the development speakers, and store them in its config."""

import argparse
import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

import emoconv
from emoconv.audio.reading import read_audio
from emoconv.converters.edit.converter import EditConverter
from emoconv.corpora.manifest import Clip, read_manifests, subsample
from emoconv.emotion.scale import HIGHEST, LOWEST, clamp_level
from emoconv.evaluation.metrics.parallel import Spoken, analyse, distances
from emoconv.pipeline.analysis import Analysis
from emoconv.recognition.base import Recognizer
from emoconv.store import CONFIG, DEFAULT_RECOGNIZER, SMALL_RECOGNIZER
from emoconv.util.files import read_text, write_text

LEVELS = np.arange(LOWEST, HIGHEST + 1)
CLIPS_A_CORPUS, LONGEST_SECONDS = 8, 7
ENDS = (0.0, 7.0)  # of the scale. A filter that goes further up sounds strained
LEAST_STEP = 0.35  # between two levels, so that each still differs from the next
ROUNDS = 2
LOWERING_TOLERANCE = 0.1  # a lowered voice loses naturalness, so it must be clearly nearer


class Pair(NamedTuple):
    source: Analysis  # of a neutral clip
    take: Spoken | None  # the same words by the same speaker
    target: emoconv.Target  # the take's emotion and level


def set_strengths(converter: EditConverter, **fields: Any) -> None:
    config = converter.network.config
    strengths = config.strengths.model_copy(update=fields)
    converter.network.config = config.model_copy(update={"strengths": strengths})


def of_each_corpus(clips: Sequence[Clip]) -> list[Clip]:
    corpora = sorted({clip.corpus for clip in clips})
    groups = [[clip for clip in clips if clip.corpus == corpus] for corpus in corpora]
    return [clip for group in groups for clip in subsample(group, CLIPS_A_CORPUS)]


def pairs_of(
    converter: EditConverter, clips: Sequence[Clip], emotions: Sequence[str]
) -> list[Pair]:
    neutral = {(clip.voice, clip.text): clip for clip in clips if clip.emotion == "neutral"}
    pairs = []
    for emotion in emotions:
        takes = [clip for clip in clips if clip.emotion == emotion]
        for take in of_each_corpus([clip for clip in takes if (clip.voice, clip.text) in neutral]):
            speech = read_audio(take.audio).speech
            level = clamp_level(converter.recognizer.predict(speech).arousal)
            named = emotion if emotion in converter.controls.emotions else None
            source = converter.analyse(neutral[take.voice, take.text].audio)
            pairs.append(Pair(source, analyse(speech), emoconv.Target(level, emotion=named)))
    return pairs


def mean_distances(pairs: Sequence[Pair], *names: str) -> list[float]:
    found = [
        distances(analyse(source.convert(target).recording.speech), take)
        for source, take, target in pairs
    ]
    return [fmean(each[name] for each in found if each.get(name)) for name in names]


def fit(
    converter: EditConverter,
    name: str,
    choices: Sequence[float],
    miss: Callable[[], float],
    tolerance: float = 0,
) -> None:
    """The first choice that is within `tolerance` of the best. A miss is a ratio's logarithm."""
    misses = {}
    for choice in choices:
        set_strengths(converter, **{name: choice})
        misses[choice] = round(miss(), 3)
    good = [choice for choice in choices if misses[choice] <= min(misses.values()) + tolerance]
    set_strengths(converter, **{name: good[0]})
    print(name, misses, flush=True)


def fit_scale(converter: EditConverter, clips: Sequence[Clip], listener: Recognizer) -> None:
    """Each level moves to where it is heard, as far as the model reaches."""
    sources = [converter.analyse(clip.audio) for clip in clips]
    spacing = LEAST_STEP * (LEVELS - 1)
    scale = np.linspace(*ENDS, len(LEVELS))
    for _ in range(ROUNDS):
        set_strengths(converter, scale=tuple(scale))
        heard = [
            fmean(each.convert(level).measure(listener) for each in sources) for level in LEVELS
        ]
        print("heard", np.round(heard, 2), "on the scale", scale, flush=True)
        wanted = np.interp(LEVELS, np.maximum.accumulate(heard), scale)
        wanted[[0, -1]] = ENDS
        rising = isotonic_regression(wanted - spacing).x.clip(ENDS[0], ENDS[1] - spacing[-1])
        scale = (rising + spacing).round(2)
    set_strengths(converter, scale=tuple(scale.tolist()))


def fit_happiness(converter: EditConverter, clips: Sequence[Clip], namer: Recognizer) -> None:
    """It is to be heard as happiness, and not as anger."""
    plain = [clip for clip in clips if clip.emotion in (None, "neutral")]
    sources = [converter.analyse(clip.audio) for clip in of_each_corpus(plain)]

    def odds_of_anger() -> float:
        results = [source.convert(emotion="happiness").recording for source in sources]
        heard = [namer.recognize(result).categories for result in results]
        return fmean(math.log(each["anger"] / each["happiness"]) for each in heard)

    fit(converter, "pleased_effort", (1.0, 0.6, 0.3), odds_of_anger)
    fit(converter, "pleasing", (1.8, 2.2, 2.6), odds_of_anger)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="its folder")
    parser.add_argument("manifests", nargs="+", type=Path)
    parser.add_argument(
        "--listener", default=SMALL_RECOGNIZER, help="neither the judge nor one that steered it"
    )
    parser.add_argument("--namer", default=DEFAULT_RECOGNIZER, help="the same, for emotions")
    options = parser.parse_args()
    converter = emoconv.load_converter(options.model)
    assert isinstance(converter, EditConverter)
    clips = [
        clip
        for clip in read_manifests(options.manifests)
        if clip.split == "dev" and (clip.seconds or 0) <= LONGEST_SECONDS
    ]
    listener = emoconv.load_recognizer(options.listener)
    fit_scale(converter, of_each_corpus(clips), listener)
    if "happiness" in converter.controls.emotions:
        fit_happiness(converter, clips, emoconv.load_recognizer(options.namer))
    if lively := pairs_of(converter, clips, ("anger", "happiness")):

        def movement_miss() -> float:
            ours, theirs = mean_distances(lively, "movement", "take_movement")
            return abs(math.log(ours / theirs))

        fit(converter, "movement", (1.0, 1.3, 1.6, 2.0), movement_miss)
    if calm := pairs_of(converter, clips, ("sadness", "boredom")):
        fit(
            converter,
            "lowering",
            (0.3, 0.6, 1.0),
            lambda: math.log(*mean_distances(calm, "semitones_off")),
            LOWERING_TOLERANCE,
        )
    stored = json.loads(read_text(options.model / CONFIG))
    stored["model"]["strengths"] = converter.network.config.strengths.model_dump(mode="json")
    write_text(options.model / CONFIG, json.dumps(stored, indent=2) + "\n")


if __name__ == "__main__":
    main()
