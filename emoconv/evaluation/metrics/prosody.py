"""Pitch, length and speaking rate, measured from the signal with no model."""

import numpy as np
import torch

from emoconv.audio.recording import SPEECH_RATE
from emoconv.dsp.f0 import HOP_SECONDS, track_f0
from emoconv.dsp.intonation import f0_range, find_syllables, vowel_decibels
from emoconv.evaluation.metrics.base import Metric, Result, Trial
from emoconv.evaluation.options import Options
from emoconv.evaluation.scores import Row, mean_score


class Prosody(Metric):
    scores = (
        mean_score("pitch_hz", "Median pitch, Hz", digits=0),
        mean_score("pitch_range", "Pitch range, semitones", digits=1),
        mean_score("length_ratio", "Length / source's"),
        mean_score("speaking_rate", "Syllables a second"),
    )
    model = "emoconv's pitch tracker and syllable counter"
    version = "prosody 2"

    def __init__(self, options: Options, device: torch.device) -> None:
        pass

    def measure(self, speech: np.ndarray, language: str | None) -> Result:
        result: Result = dict.fromkeys(("pitch_hz", "pitch_range", "spoken_seconds", "syllables"))
        if (f0 := track_f0(speech)).any():
            result |= {"pitch_hz": float(np.median(f0[f0 > 0])), "pitch_range": f0_range(f0)}
        nuclei, spoken = find_syllables(vowel_decibels(speech), f0)
        if spoken:
            result |= {
                "syllables": max(len(nuclei), 1),
                "spoken_seconds": len(spoken) * HOP_SECONDS,
            }
        return result | {"seconds": len(speech) / SPEECH_RATE}

    def compare(self, result: Result, source: Result, trial: Trial) -> Row:
        # The source's count for both: the words are the same, and a count is noisy.
        syllables, spoken = source["syllables"], result["spoken_seconds"]
        return {
            "pitch_hz": result["pitch_hz"],
            "pitch_range": result["pitch_range"],
            "seconds": result["seconds"],
            "length_ratio": result["seconds"] / source["seconds"],
            "speaking_rate": syllables / spoken if syllables and spoken else None,
        }


METRIC = Prosody
