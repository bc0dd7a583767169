"""The labelled words of clips, and their times."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from emoconv.corpora.manifest import Clip
from emoconv.encoders.pretrained import pinned
from emoconv.errors import EmoconvError
from emoconv.training.engine.run import Run
from emoconv.util.table import read_table
from emoconv.words.alignment import align
from emoconv.words.transcription import ALIGNER, whisper
from emoconv.words.word import Word, plain, split_words

UNLABELLED = -1


def read_labels(table: Path, clips: Sequence[Clip]) -> dict[str, np.ndarray]:
    """(words,) by the key of each of these clips that the table names."""
    rows = defaultdict(list)
    for row in read_table(table.expanduser(), "prominence", {"clip": ("file", "audio")}):
        rows[row.required("clip")].append(row)
    labels: dict[str, np.ndarray] = {}
    for clip in clips:
        for row in rows.get(clip.audio.stem) or rows.get(clip.audio.name, []):
            words = split_words(clip.text or "")
            number = int(row.number("word_number") or 0)
            if not 1 <= number <= len(words):
                raise EmoconvError(f"{row.where}: the clip's text has {len(words)} words")
            if plain(row.text("word") or words[number - 1]) != plain(words[number - 1]):
                raise EmoconvError(f"{row.where}: word {number} of its text is {words[number - 1]}")
            if (label := row.number("prominence")) not in (None, 0, 1, 2):
                raise EmoconvError(f"{row.where}: a prominence is 0, 1 or 2")
            if label is not None:
                labels.setdefault(clip.key, np.full(len(words), UNLABELLED))[number - 1] = label
    return labels


def aligned_words(clip: Clip, speech: np.ndarray, run: Run) -> list[Word]:
    words = split_words(clip.text or "")
    language = clip.language or "en"
    kept = run.cache("word-times", {"aligner": pinned(ALIGNER)})
    if clip not in kept or len(kept[clip]["times"]) != len(words):
        kept.create()
        times = [word[1:3] for word in align(whisper(ALIGNER), speech, words, language)]
        kept[clip] = {"times": torch.tensor(times)}
    return [
        Word(text, *each) for text, each in zip(words, kept[clip]["times"].tolist(), strict=True)
    ]
