"""Word edges against a second aligner: the best CTC path of `facebook/wav2vec2-base-960h`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

from emoconv.audio.reading import read_buffer
from emoconv.audio.recording import FRAME_SECONDS, SPEECH_RATE
from emoconv.corpora.manifest import read_manifests, subsample
from emoconv.words.transcription import timed_words

MODEL = "facebook/wav2vec2-base-960h"


class CtcAligner:
    def __init__(self) -> None:
        self._model = Wav2Vec2ForCTC.from_pretrained(MODEL)
        self._processor = Wav2Vec2Processor.from_pretrained(MODEL)

    @torch.no_grad()
    def edges(self, speech: np.ndarray, text: str) -> np.ndarray:
        """(words, 2) seconds: from a word's first letter to the separator after its last."""
        inputs = self._processor(speech, sampling_rate=SPEECH_RATE, return_tensors="pt")
        scores = self._model(inputs.input_values).logits[0].log_softmax(-1).numpy()
        letters = [*text.upper().replace(" ", "|"), "|"]
        frames = first_frames(scores, self._processor.tokenizer.convert_tokens_to_ids(letters))
        ends = np.flatnonzero(np.array(letters) == "|")
        return frames[np.column_stack([np.append(0, ends[:-1] + 1), ends])] * FRAME_SECONDS


def first_frames(scores: np.ndarray, tokens: Sequence[int]) -> np.ndarray:
    """Of each token on the best path through (frames, vocabulary), where token 0 is the blank."""
    states = np.zeros(2 * len(tokens) + 1, int)
    states[1::2] = tokens
    may_skip = (states > 0) & (states != np.roll(states, 2))
    totals = np.where(np.arange(len(states)) < 2, 0, -np.inf)
    steps = []
    for frame in scores:
        padded = np.append([-np.inf] * 2, totals)
        choices = np.stack([totals, padded[1:-1], np.where(may_skip, padded[:-2], -np.inf)])
        steps.append(choices.argmax(0))
        totals = choices.max(0) + frame[states]
    firsts = np.zeros(len(states), int)
    state = len(states) - 2 + int(totals[-2:].argmax())
    for frame in reversed(range(len(scores))):
        firsts[state] = frame
        state -= steps[frame][state]
    return firsts[1::2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--clips", type=int, default=16)
    options = parser.parse_args()
    clips = [clip for clip in read_manifests([options.manifest]) if clip.split == options.split]
    second, errors = CtcAligner(), []
    for clip in subsample(clips, options.clips):
        buffer, text = read_buffer(clip.audio), str(clip.text)
        ours = [(word.start, word.end) for word in timed_words(buffer, text, "en")]
        errors.append(1000 * (ours - second.edges(buffer.read().speech, text)))
    late = np.concatenate(errors)
    print(f"{len(late)} words: a median distance of {np.median(np.abs(late)):.0f} ms")
    print(f"within 100 ms: {np.mean(np.abs(late) <= 100):.0%}")
    print(f"median lag of starts and ends: {np.median(late, 0).round()} ms")


if __name__ == "__main__":
    main()
