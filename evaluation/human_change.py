"""Whether a converter changes speech as people do, by plain acoustic measures and after MP3."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch

from emoconv import load_converter, load_recognizer
from emoconv.audio.reading import read_audio
from emoconv.corpora.manifest import Clip, read_manifests, subsample
from emoconv.corpora.sources import read_sources
from emoconv.dsp.acoustics import Acoustics, measure_acoustics
from emoconv.emotion.scale import SPAN
from emoconv.evaluation.metrics.speaker import Speaker
from emoconv.evaluation.options import Options
from emoconv.store import DEFAULT_CONVERTER, DEFAULT_JUDGE
from emoconv.training.data.augment import mp3
from emoconv.util.progress import progress

LEVELS = range(1, 8)
CLIPS_A_LEVEL, NEUTRAL_CLIPS, FITTED_CLIPS = 80, 6, 1000


def measures(speech: np.ndarray) -> np.ndarray:
    return np.array(measure_acoustics(speech) or [np.nan] * len(Acoustics._fields))


@cache
def real_measures(audio: Path) -> np.ndarray:
    return measures(read_audio(audio).speech)


def grouped(clips: Iterable[Clip], key: Callable[[Clip], str]) -> dict[str, list[Clip]]:
    groups = defaultdict(list)
    for clip in clips:
        groups[key(clip)].append(clip)
    return groups


def fit_regression(clips: Sequence[Clip]) -> np.ndarray:
    """Levels for each unit of each measure, from the differences within speakers."""
    rows = []
    for own in grouped(subsample(clips, FITTED_CLIPS), lambda clip: clip.voice).values():
        table = np.array([[clip.arousal, *real_measures(clip.audio)] for clip in own])
        table = table[np.isfinite(table).all(1)]
        rows.append(table - table.mean(0))
    centred = np.concatenate(rows)
    return np.linalg.lstsq(centred[:, 1:], centred[:, 0])[0]


def at_level(clips: Sequence[Clip], level: int) -> list[Clip]:
    """Labels hardly reach the ends, which therefore take in a whole level."""
    reach = 1 if level in (LEVELS[0], LEVELS[-1]) else 0.5
    near = [clip for clip in clips if abs((clip.arousal or 0) - level) <= reach]
    return subsample(near, CLIPS_A_LEVEL)


def show(*cells: object) -> None:
    print(*(f"{cell:.3f}" if isinstance(cell, float) else cell for cell in cells), sep="\t")


def compare_with_people(
    converted: dict[Path, np.ndarray],
    sources: Sequence[Clip],
    real: Sequence[Clip],
    weights: np.ndarray,
) -> None:
    """Each measure is a difference from the same speaker's real neutral clips."""
    voice = Speaker(Options(Path(), Path()), torch.device("cpu"))
    embed = cache(lambda audio: voice.measure(read_audio(audio).speech, None)["embedding"])
    neutral = {
        name: subsample(own, NEUTRAL_CLIPS)
        for name, own in grouped(
            (clip for clip in real if clip.emotion == "neutral"), lambda clip: clip.voice
        ).items()
    }
    usual = {
        name: np.nanmean([real_measures(clip.audio) for clip in own], axis=0)
        for name, own in neutral.items()
    }
    sources, real = ([clip for clip in each if clip.voice in usual] for each in (sources, real))
    show("level", "speech", "clips", *Acoustics._fields, "regression", "speaker cosine")
    for index, level in enumerate(LEVELS):
        ours = np.nanmean([converted[c.audio][index] - usual[c.voice] for c in sources], axis=0)
        show(level, "converted", len(sources), *ours, ours @ weights)
        clips = at_level(real, level)
        theirs = np.nanmean([real_measures(c.audio) - usual[c.voice] for c in clips], axis=0)
        cosines = [
            np.dot(embed(clip.audio), embed(other.audio))
            for clip in clips
            for other in neutral[clip.voice]
            if other != clip
        ]
        show(level, "real", len(clips), *theirs, theirs @ weights, np.mean(cosines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders of clips")
    parser.add_argument("--real", type=Path, nargs="+", required=True, help="labelled manifests")
    parser.add_argument("--model", default=DEFAULT_CONVERTER)
    options = parser.parse_args()

    converter, judge = load_converter(options.model), load_recognizer(DEFAULT_JUDGE)
    labelled = [clip for clip in read_manifests(options.real) if clip.arousal]
    weights = fit_regression([clip for clip in labelled if clip.split == "train"])
    sources = [each.clip for folder in options.data for each in read_sources(folder, None)]
    converted, prediction = {}, {}
    for clip in progress(sources, "converting"):
        analysis = converter.analyse(clip.audio)
        results = [analysis.convert(level).recording.speech for level in LEVELS]
        converted[clip.audio] = np.array([*map(measures, results)])
        prediction[clip.audio] = [
            judge.predict(mp3(each, compression=0.8)).arousal for each in results
        ]

    tested = [clip for clip in labelled if clip.split == "test"]
    compare_with_people(converted, sources, tested, weights)
    show("corpus", "regression, 1 to 7", "MP3: MSE", "reached for 1", "reached for 7")
    for corpus, clips in grouped(sources, lambda clip: clip.corpus).items():
        spans = [(converted[clip.audio][-1] - converted[clip.audio][0]) @ weights for clip in clips]
        levels = np.array([prediction[clip.audio] for clip in clips])
        error = np.square((levels - np.array(LEVELS)) / SPAN).mean()
        show(corpus, np.nanmean(spans), error, *levels.mean(0)[[0, -1]])


if __name__ == "__main__":
    main()
