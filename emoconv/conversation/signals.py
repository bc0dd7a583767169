"""How each speaker sounds, twice a second. A signal is NaN where they do not speak."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import fft, ndimage

from emoconv.audio.recording import FRAME_SECONDS
from emoconv.conversation.speakers import Talk
from emoconv.conversation.turns import talking
from emoconv.dsp.f0 import F0_HOP, HOP_SECONDS
from emoconv.dsp.intonation import find_syllables, semitones, vowel_decibels
from emoconv.dsp.mel import Mel, log_mel
from emoconv.dsp.power import true_runs
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.errors import EmoconvError
from emoconv.recognition.base import Recognizer
from emoconv.util.progress import progress
from emoconv.util.table import comparable, table_rows

STEP_SECONDS = 0.5
MFCCS = tuple(f"mfcc{number}" for number in range(1, 6))
SOUND = ("pitch", "intensity", "rate", *MFCCS, "arousal", "valence")

Signals = dict[str, np.ndarray]  # (speakers, steps) by name

_MEL = Mel(fft_size=512, hop=F0_HOP, bands=26)
_SHORTEST, _LONGEST = 15, 150  # frames of a piece that is rated as one
_AUDIBLE_DB = 30.0
_RATE_HOPS = 150
_SMOOTHING_STEPS = 2.0
_VIDEO_COLUMN = re.compile(r"au\d+_r|pose_r[xyz]")
_VIDEO_ALIASES = {"speaker": ("person", "participant"), "timestamp": ("time", "seconds")}


def sound_signals(talk: Talk, recognizer: Recognizer) -> Signals:
    sums = Sums(len(talk.tracks), talk.seconds)
    tracks = list(talk.tracks.values())
    for speaker, start, end in progress([*_pieces(talk)], "listening", leave=False):
        speech = tracks[speaker].between(start, end).speech
        if speech.std() > 0:
            sums.add(speaker, start, measure(speech, recognizer))
    return sums.signals()


def _pieces(talk: Talk) -> Iterator[tuple[int, float, float]]:
    """Where two people share a track, their overlaps belong to neither."""
    tracks = list(talk.tracks.values())
    flags = talking(talk.turns, list(talk.tracks), talk.seconds)
    for speaker, track in enumerate(tracks):
        alone = flags[speaker] & (flags[[each is track for each in tracks]].sum(0) == 1)
        for first, last in true_runs(alone[: int(track.seconds / FRAME_SECONDS)]).tolist():
            if last - first >= _SHORTEST:
                edges = np.linspace(first, last, math.ceil((last - first) / _LONGEST) + 1)
                for start, end in pairwise(edges * FRAME_SECONDS):
                    yield speaker, start, end


def measure(speech: np.ndarray, recognizer: Recognizer) -> np.ndarray:
    """(time,) at 16 kHz -> (hops, the signals of `SOUND`), NaN where a hop has none."""
    encoded = EncoderPass(speech)
    hops = len(speech) // F0_HOP
    f0, vowels = encoded.f0[:hops], vowel_decibels(speech)[:hops]
    power = speech[: len(f0) * F0_HOP].reshape(-1, F0_HOP).var(1)
    intensity = 10 * np.log10(ndimage.uniform_filter1d(power, 3).clip(0) + 1e-12)
    nuclei = np.bincount(find_syllables(vowels[: len(f0)], f0).nuclei, minlength=len(f0))
    mels = log_mel(encoded.speech, _MEL)[0, : len(f0)].numpy()
    rated = recognizer.predict(encoded)
    values = np.column_stack(
        [
            semitones(np.where(f0 > 0, f0, np.nan)),
            intensity,
            ndimage.uniform_filter1d(nuclei / HOP_SECONDS, _RATE_HOPS),
            fft.dct(mels, norm="ortho")[:, 1 : len(MFCCS) + 1],
            np.broadcast_to(np.array([rated.arousal, rated.valence], float), (len(f0), 2)),
        ]
    )
    values[intensity < intensity.max() - _AUDIBLE_DB] = np.nan
    return values


class Sums:
    """Gathers the pieces' hops into steps."""

    def __init__(self, speakers: int, seconds: float) -> None:
        self._sums = np.zeros((2, speakers, math.ceil(seconds / STEP_SECONDS), len(SOUND)))

    def add(self, speaker: int, start: float, values: np.ndarray) -> None:
        steps = ((start + np.arange(len(values)) * HOP_SECONDS) / STEP_SECONDS).astype(int)
        for total, addends in zip(
            self._sums, (np.nan_to_num(values), np.isfinite(values)), strict=True
        ):
            np.add.at(total[speaker], steps.clip(max=total.shape[1] - 1), addends)

    def signals(self) -> Signals:
        return dict(zip(SOUND, np.moveaxis(_means(*self._sums), -1, 0), strict=True))


def _means(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return totals / np.where(counts > 0, counts, np.nan)


def video_signals(table: Path, speakers: Sequence[str], seconds: float) -> Signals:
    """From OpenFace's action units and head rotation, with a `speaker` column added."""
    shape = 2, len(speakers), math.ceil(seconds / STEP_SECONDS)
    sums: Mapping[str, np.ndarray] = defaultdict(lambda: np.zeros(shape))
    numbers = {comparable(name): number for number, name in enumerate(speakers)}
    columns = list[str]()
    for row in table_rows(table, "timestamp", _VIDEO_ALIASES):
        if not (columns := columns or sorted(filter(_VIDEO_COLUMN.fullmatch, row.cells))):
            break
        if (speaker := numbers.get(comparable(row.required("speaker")))) is None:
            raise EmoconvError(f"{row.where}: its speaker is none of {', '.join(speakers)}")
        row.required("timestamp")
        step = math.floor((row.seconds("timestamp") or 0) / STEP_SECONDS)
        if 0 <= step < shape[2] and row.number("success") != 0:
            for name in columns:
                if (value := row.number(name)) is not None:
                    sums[name][:, speaker, step] += value, 1
    if not sums:
        raise EmoconvError(f"{table}: has no values such as AU12_r or pose_Rx within the talk")
    return {name: _means(*each) for name, each in sums.items()}


def bridged(signal: np.ndarray) -> np.ndarray:
    """(..., steps), smoothed, and carried across the others' turns: people who take turns are
    never voiced at once. One who never speaks stays NaN.
    """
    known = np.isfinite(signal)
    totals, weights = (
        ndimage.gaussian_filter1d(each, _SMOOTHING_STEPS, mode="constant")
        for each in (np.nan_to_num(signal), 1.0 * known)
    )
    result = _means(totals, weights)
    steps = np.arange(signal.shape[-1])
    for place in np.ndindex(signal.shape[:-1]):
        if (is_known := known[place]).any():
            result[place] = np.interp(steps, steps[is_known], result[place][is_known])
    return result
