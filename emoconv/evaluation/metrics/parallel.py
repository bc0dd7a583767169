"""How near a conversion comes to the same speaker's real takes of the same words.

With several takes, a distance is the mean of those to each. A real take's own distance to the
others is the floor, on the line for real speech.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch

from emoconv.audio.reading import read_audio
from emoconv.dsp.alignment import align
from emoconv.dsp.cepstrum import DECIBELS_A_CEPSTRAL_UNIT, log_envelope, mel_cepstrum
from emoconv.dsp.f0 import HOP_SECONDS, track_f0
from emoconv.dsp.intonation import f0_ending, f0_movement, find_syllables, semitones, vowel_decibels
from emoconv.evaluation.cache import ResultCache, result_key
from emoconv.evaluation.metrics.base import Metric, Result, Trial
from emoconv.evaluation.options import Options
from emoconv.evaluation.scores import Row, Score, mean_score, ratio_score
from emoconv.util.files import file_digest

_MARGIN_HOPS = 10  # round the voiced part, for the first and last consonants
_FALLING, _RISING = -1.0, 2.0  # semitones
_LONGEST_SECONDS = 60  # alignment grows with the square of the length


def _gain(name: str, title: str, column: str) -> Score:
    """The share of the source's distance to the take that is removed."""
    return Score(
        name,
        title,
        (column, f"source_{column}"),
        lambda result, source: (source - result, source),
        better=1,
        headline=True,
    )


class Parallel(Metric):
    needs_emotions = True
    scores = (
        mean_score("mcd", "MCD, dB", -1, headline=True),
        mean_score("f0_rmse", "F0 RMSE, Hz", -1, 1, headline=True),
        mean_score("f0_correlation", "F0 correlation", 1),
        mean_score("duration_difference", "Difference in length, s", -1),
        _gain("envelope_gain", "Envelope gain", "voiced_mcd"),
        _gain("pitch_gain", "Pitch gain", "semitones_off"),
        ratio_score("movement_ratio", "Pitch movement / take's", "movement", "take_movement"),
        ratio_score("take_length_ratio", "Length / take's", "spoken", "take_spoken"),
        mean_score("ending_rises", "Falling endings that rise", -1, 3),
    )
    model = "mel cepstra and F0, aligned with the real take"
    version = "parallel 1"

    def __init__(self, options: Options, device: torch.device) -> None:
        self._cache = ResultCache(options.cache_folder)

    def measure(self, speech: np.ndarray, language: str | None) -> Result:
        """Nothing of a file alone."""
        return {}

    def compare(self, result: Result, source: Result, trial: Trial) -> Row:
        converted = self._against_all(trial.audio, trial.takes)
        original = self._against_all(trial.source, trial.takes)
        if not converted or not original:
            return {}
        ending, before = converted.pop("ending"), original["ending"]
        falls = ending is not None and before is not None and before < _FALLING
        return converted | {
            "source_voiced_mcd": original["voiced_mcd"],
            "source_semitones_off": original["semitones_off"],
            "ending_rises": float(ending > _RISING) if falls else None,
        }

    def _against_all(self, audio: Path, takes: Sequence[Path]) -> Result:
        found = [each for take in takes if (each := self._against(audio, take))]
        means = {}
        for name in found[0] if found else ():
            known = [each[name] for each in found if each[name] is not None]
            means[name] = fmean(known) if known else None
        return means

    def _against(self, audio: Path, take: Path) -> Result:
        digest, of_take = file_digest(audio), file_digest(take)
        stored = self._cache.read(digest)
        key = result_key(self, of_take)
        if key not in stored:
            stored[key] = distances(_analysed(audio, digest), _analysed(take, of_take))
            self._cache.write(digest, stored)
        return dict(stored[key])


class Spoken(NamedTuple):
    """From the first voiced sound to the last, with a margin."""

    cepstra: np.ndarray  # (hops, 24), without the loudness
    f0: np.ndarray
    seconds: float


def analyse(speech: np.ndarray) -> Spoken | None:
    """Of (time,) at 16 kHz, if it has a voice."""
    f0 = track_f0(speech)
    if not (spoken := find_syllables(vowel_decibels(speech), f0).spoken):
        return None
    kept = slice(max(spoken.start - _MARGIN_HOPS, 0), spoken.stop + _MARGIN_HOPS)
    cepstra = mel_cepstrum(log_envelope(speech, f0))[kept, 1:]
    return Spoken(cepstra, f0[kept], len(spoken) * HOP_SECONDS)


@lru_cache(maxsize=16)
def _analysed(path: Path, digest: str) -> Spoken | None:
    return analyse(read_audio(path, _LONGEST_SECONDS).speech)


def distances(spoken: Spoken | None, take: Spoken | None) -> Result:
    """Empty where either has no voice."""
    if not spoken or not take:
        return {}
    ours, theirs = align(spoken.cepstra, take.cepstra)
    distortion = DECIBELS_A_CEPSTRAL_UNIT * np.linalg.norm(
        spoken.cepstra[ours] - take.cepstra[theirs], axis=1
    )
    f0 = np.stack([spoken.f0[ours], take.f0[theirs]]).astype(np.float64)
    f0 = f0[:, (voiced := f0.all(0))]
    enough = voiced.sum() > 2
    return {
        "mcd": float(distortion.mean()),
        "voiced_mcd": float(distortion[voiced].mean()) if enough else None,
        "f0_rmse": float(np.sqrt(np.square(f0[0] - f0[1]).mean())) if enough else None,
        "f0_correlation": float(np.corrcoef(f0).min()) if enough and f0.std(1).all() else None,
        "semitones_off": float(np.abs(np.diff(semitones(f0), axis=0)).mean()) if enough else None,
        "duration_difference": abs(spoken.seconds - take.seconds),
        "spoken": spoken.seconds,
        "take_spoken": take.seconds,
        "movement": f0_movement(spoken.f0),
        "take_movement": f0_movement(take.f0),
        "ending": f0_ending(spoken.f0),
    }


METRIC = Parallel
