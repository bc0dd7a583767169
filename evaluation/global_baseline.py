"""The baseline to beat: one change of pitch, rate and spectral balance for the whole clip.

Each is a regression on arousal within the training speakers. The files go into a folder
for `emoconv evaluate --converted`.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from emoconv import load_recognizer
from emoconv.audio.activity import normalise_level
from emoconv.audio.bands import apply_band_gains, band_levels
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import FRAME_SAMPLES, Recording
from emoconv.audio.tape import Tape
from emoconv.converters.analysis import Analysis, Phrase
from emoconv.converters.edit.marks import Marks, place_marks
from emoconv.converters.edit.overlap_add import overlap_add
from emoconv.converters.naming import output_name
from emoconv.converters.request import Rendered, Request
from emoconv.converters.time_map import TimeMap
from emoconv.corpora.manifest import Clip, read_manifests
from emoconv.encoders.phrases import Span
from emoconv.encoders.pitch import track_pitch
from emoconv.metrics.sources import read_sources
from emoconv.progress import progress
from emoconv.store import DEFAULT_STEERING
from emoconv.training.sampling import spread

CLIPS_A_CORPUS = 1000


def describe(clip: Clip) -> np.ndarray | None:
    """Log median pitch, log length, and each band's level in dB where it is voiced."""
    speech = read_audio(clip.audio).speech
    pitch = track_pitch(speech)
    bands = band_levels(normalise_level(torch.from_numpy(speech))).numpy()
    voiced = pitch[: 2 * len(bands) : 2] > 0
    if not voiced.any():
        return None
    return np.array([*np.log([np.median(pitch[pitch > 0]), len(speech)]), *bands[voiced].mean(0)])


def corpus_slopes(clips: Sequence[Clip]) -> np.ndarray:
    """The change of `describe` for one level of arousal."""
    voices = defaultdict(list)
    for clip in progress(spread(clips, CLIPS_A_CORPUS), clips[0].corpus):
        if (measures := describe(clip)) is not None:
            voices[clip.voice].append([clip.arousal, *measures])
    centred = np.concatenate([rows - np.mean(rows, axis=0) for rows in voices.values()])
    return centred[:, 0] @ centred[:, 1:] / (centred[:, 0] @ centred[:, 0])


def render(slopes: np.ndarray, marks: Marks, recording: Recording, request: Request) -> Rendered:
    change = slopes * (request.target_arousal - request.source_arousal)
    frames = np.ones(len(recording.speech) // FRAME_SAMPLES)
    time_map = TimeMap.stretched(frames * np.exp(change[1]), recording.seconds)
    rate = recording.sample_rate
    samples = overlap_add(recording.samples, rate, marks, frames * np.exp(change[0]), time_map)
    gains = torch.from_numpy(change[2:])[None, None]
    return Rendered(apply_band_gains(torch.from_numpy(samples).T, rate, gains).T.numpy(), time_map)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of clips to convert")
    parser.add_argument("--fit", nargs="+", type=Path, required=True, metavar="MANIFEST")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--overwrite", action="store_true")
    options = parser.parse_args()

    corpora = defaultdict(list)
    for clip in read_manifests(options.fit):
        if clip.split == "train" and clip.arousal:
            corpora[clip.corpus].append(clip)
    slopes = np.mean([corpus_slopes(clips) for clips in corpora.values()], axis=0)
    print(f"A level: pitch {np.expm1(slopes[0]):+.1%}, length {np.expm1(slopes[1]):+.1%}")
    print(f"Bands in dB: {np.round(slopes[2:], 1).tolist()}")

    recognizer = load_recognizer(DEFAULT_STEERING)
    for source in progress(read_sources(options.data, None, [options.output]), "converting"):
        recording = read_audio(source.clip.audio)
        marks = place_marks(recording.speech, track_pitch(recording.speech))
        heard, whole = recognizer.hear(recording.speech).arousal, Span(0, len(recording.samples))
        analysis = Analysis(
            Tape.of(recording), [Phrase(whole, heard, partial(render, slopes, marks))]
        )
        for level in range(1, 8):
            path = options.output / output_name(source.stem, level)
            analysis.convert(level).save(path, options.overwrite)


if __name__ == "__main__":
    main()
