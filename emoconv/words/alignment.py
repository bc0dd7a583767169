"""When each word of a known text is said, from where Whisper's decoder attends.

The decoder is fed the text letter by letter, which gives finer attention than whole words do. The
heads that attend most sharply are averaged, and dynamic time warping finds the path through them.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional as F

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS
from emoconv.dsp.power import frame_power, true_runs
from emoconv.encoders.transcriber import Transcriber
from emoconv.errors import EmoconvError
from emoconv.words.word import Word, plain

_MOST_TOKENS = 440  # of the decoder's 448
_HEADS = 10
_PAUSE_DB, _PAUSE_FRAMES = 30.0, 6  # under the loud frames; a plosive's closure is shorter


def align(
    whisper: Transcriber, speech: np.ndarray, words: Sequence[str], language: str
) -> list[Word]:
    """For up to 30 s of (time,) at 16 kHz."""
    spelled = [whisper.tokens_of(" " + plain(word), by_letter=True) for word in words]
    if sum(map(len, spelled)) > _MOST_TOKENS:
        spelled = [whisper.tokens_of(" " + plain(word), by_letter=False) for word in words]
    tokens = [token for word in spelled for token in word]
    if len(tokens) > min(_MOST_TOKENS, len(speech) // FRAME_SAMPLES):
        raise EmoconvError(f"the text has far more words than are said, from {words[0]!r} on")
    entries = _first_frames(_sharpest_heads(whisper.attention(speech, tokens, language)))
    edges = entries[np.cumsum([0, *map(len, spelled)])]
    sounding = _sounding(speech)
    timed = []
    for text, first, last in zip(words, edges, edges[1:], strict=False):
        first, last = _without_pauses(sounding, int(first), int(last))
        timed.append(Word(text, first * FRAME_SECONDS, last * FRAME_SECONDS))
    return timed


def _sharpest_heads(attention: torch.Tensor) -> np.ndarray:
    """(heads, tokens, frames) -> (tokens, frames)."""
    smooth = F.avg_pool1d(attention, 3, 1, 1)
    sharpness = smooth.norm(dim=1).sum(1) + smooth.norm(dim=2).sum(1)
    mean = smooth[sharpness.topk(min(_HEADS, len(smooth))).indices].mean(0)
    return (mean / (mean.norm(dim=0) + 1e-9)).numpy()


def _first_frames(scores: np.ndarray) -> np.ndarray:
    """(tokens, frames) -> (tokens,): where each begins, on the best path that skips none."""
    count, frames = scores.shape
    totals = np.full(count, -np.inf)
    advanced = np.zeros((frames, count), bool)
    totals[0] = scores[0, 0]
    for frame in range(1, frames):
        from_before = np.append(-np.inf, totals[:-1])
        advanced[frame] = from_before > totals
        totals = np.maximum(totals, from_before) + scores[:, frame]
    firsts, token = np.zeros(count, int), count - 1
    for frame in reversed(range(frames)):
        firsts[token] = frame
        token -= int(advanced[frame, token])
    return firsts


def _sounding(speech: np.ndarray) -> np.ndarray:
    """(frames,) flags, which are false only in pauses."""
    decibels = 10 * np.log10(frame_power(torch.from_numpy(speech)).numpy() + 1e-12)
    background, loud = np.quantile(decibels, [0.05, 0.95])
    sounding = decibels > max(loud - _PAUSE_DB, min(background + 6, loud - _PAUSE_DB / 2))
    for first, last in true_runs(~sounding):
        sounding[first:last] = last - first < _PAUSE_FRAMES
    return sounding


def _without_pauses(sounding: np.ndarray, first: int, last: int) -> tuple[int, int]:
    """The path gives each pause to a word. The word is the longest sound that it has."""
    if not len(runs := true_runs(sounding[first:last])):
        return first, last
    start, end = runs[np.diff(runs).argmax()].tolist()
    return first + start, first + end
