"""How far each word stands out, by a recurrent network over the syllables.

After López Zorrilla et al.: a syllable is described by its beginning, middle and end and by
its length, and the utterance's focus is decided from its syllables' scores.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import nn

from emoconv.dsp.bands import band_decibels
from emoconv.dsp.f0 import HOP_SECONDS, HOPS_A_FRAME, bridged_log_f0, track_f0
from emoconv.dsp.intonation import find_syllables, vowel_decibels
from emoconv.store import open_model
from emoconv.util.settings import Settings
from emoconv.words.word import Word, plain

KIND = "prominence"

_TRACKS, _PLACES, _TIMINGS = 6, 5, 8
_WIDTH = _TRACKS * _PLACES + _TIMINGS
_SOFTENING = 1.5  # of the logits, so that two prominent words' scores still differ
_FOCUS, _FOCUS_LEAD = 0.8, 0.05  # the prominence of a focus, and by how much it tops all others


class ProminenceSettings(Settings):
    hidden: PositiveInt = 48
    dropout: float = Field(default=0.2, ge=0, lt=1)


class Syllables(NamedTuple):
    features: np.ndarray  # (syllables, width)
    words: np.ndarray  # (syllables,) the number of each one's word


def describe_syllables(speech: np.ndarray, f0: np.ndarray, words: Sequence[Word]) -> Syllables:
    """Of (time,) at 16 kHz and its track. Every word has one at least."""
    vowels = vowel_decibels(speech)
    tracks = _tracks(speech, f0, vowels)
    nuclei = find_syllables(vowels, f0).nuclei
    a_letter = np.median([_seconds(word) / len(plain(word.text)) for word in words])
    gaps = [1.0, *(later.start - word.end for word, later in pairwise(words)), 1.0]
    rows, owners = [], []
    for number, word in enumerate(words):
        edges = syllable_edges(word, nuclei, vowels[: len(tracks)])
        for first, last in pairwise(edges):
            hops = tracks[first:last]
            thirds = hops[np.linspace(0, len(hops) - 1, 7).round().astype(int)[1::2]]
            timings = [
                np.log(len(hops) / 20),
                np.log(_seconds(word) / 0.3),
                np.log(_seconds(word) / a_letter / 4),
                np.log(len(plain(word.text)) / 4),
                np.log(len(edges) - 1),
                first == edges[0],
                *np.sqrt(np.clip(gaps[number : number + 2], 0, 1)),
            ]
            rows.append([*thirds.flatten(), *hops.max(0), *hops.mean(0), *timings])
            owners.append(number)
    return Syllables(np.array(rows, np.float32), np.array(owners))


def syllable_edges(word: Word, nuclei: np.ndarray, vowels: np.ndarray) -> list[int]:
    """In hops: the word's ends, and the dips between its nuclei."""
    first = min(round(word.start / HOP_SECONDS), len(vowels) - 1)
    last = min(max(round(word.end / HOP_SECONDS), first + 1), len(vowels))
    inside = nuclei[(first <= nuclei) & (nuclei < last)].tolist()
    dips = [one + 1 + int(vowels[one + 1 : other + 1].argmin()) for one, other in pairwise(inside)]
    return [first, *dips, last]


def _seconds(word: Word) -> float:
    return max(word.end - word.start, 0.03)


def _tracks(speech: np.ndarray, f0: np.ndarray, vowels: np.ndarray) -> np.ndarray:
    """(hops, tracks), each against the utterance's own, so that no voice or microphone counts."""
    bands = band_decibels(torch.from_numpy(speech)).numpy().repeat(HOPS_A_FRAME, 0)
    hops = min(len(f0), len(vowels), len(bands))
    log_f0, voiced = bridged_log_f0(f0[:hops])
    usual = voiced | (not voiced.any())

    def relative(values: np.ndarray, scale: float) -> np.ndarray:
        return ((values[:hops] - np.median(values[:hops][usual])) / scale).clip(-3, 3)

    pitch = relative(log_f0, 0.2)
    tilt = bands[:, 9:15].mean(1) - bands[:, 1:4].mean(1)
    slope = (np.roll(pitch, -3) - np.roll(pitch, 3)).clip(-2, 2)
    loudness = relative(vowels, 8), relative(bands.max(1), 8)
    return np.column_stack([pitch, slope, voiced, *loudness, relative(tilt, 10)])


class ProminenceNetwork(nn.Module):
    def __init__(self, config: ProminenceSettings) -> None:
        super().__init__()
        self.config, hidden = config, config.hidden
        self.entry = nn.Sequential(nn.Linear(_WIDTH, hidden), nn.GELU(), nn.Dropout(config.dropout))
        self.context = nn.LSTM(hidden, hidden // 2, batch_first=True, bidirectional=True)
        self.output = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(2 * hidden, 1))
        self.step = nn.Parameter(torch.tensor(2.0))  # from the logit of prominent to highly so

    def forward(self, features: torch.Tensor, words: torch.Tensor) -> torch.Tensor:
        """(batch, syllables, width), and their words' numbers or -1 -> (batch, words) logits.

        A word is as prominent as its strongest syllable.
        """
        alone, lengths = self.entry(features), (words >= 0).sum(1).cpu()
        packed = nn.utils.rnn.pack_padded_sequence(alone, lengths, True, enforce_sorted=False)
        context, _ = nn.utils.rnn.pad_packed_sequence(self.context(packed)[0], True)
        logits = self.output(torch.cat([alone, context], -1))[..., 0].float()
        of_words = logits.new_zeros(len(words), int(words.max()) + 2)
        return of_words.scatter_reduce(1, words + 1, logits, "amax", include_self=False)[:, 1:]

    @torch.no_grad()
    def score(self, syllables: Syllables) -> np.ndarray:
        """(words,) from 0 to 1."""
        features, words = (torch.from_numpy(each)[None].to(self.step.device) for each in syllables)
        return (self(features, words)[0] / _SOFTENING).sigmoid().cpu().numpy()

    def rate(self, speech: np.ndarray, words: Sequence[Word]) -> list[Word]:
        """The words of (time,) at 16 kHz, with their prominence."""
        scores = self.score(describe_syllables(speech, track_f0(speech), words)).tolist()
        return [word._replace(prominence=each) for word, each in zip(words, scores, strict=True)]


def load_prominence(name: str) -> ProminenceNetwork:
    return open_model(name, KIND).network(ProminenceNetwork, ProminenceSettings)


def focus_of(words: Sequence[Word]) -> Word | None:
    """Of one utterance: a word that is highly prominent, and clearly more so than any other."""
    ranked = sorted(words, key=lambda word: -word.prominence)
    second = ranked[1].prominence if len(ranked) > 1 else 1
    return ranked[0] if ranked[0].prominence >= max(_FOCUS, second + _FOCUS_LEAD) else None
