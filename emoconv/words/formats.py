"""Timed words as subtitles and as a TextGrid, and grouped into utterances."""

import re
from collections.abc import Sequence

from emoconv.util.clock import cue_clock
from emoconv.util.textgrid import Interval, textgrid_text
from emoconv.words.word import Word

_PAUSE_SECONDS = 0.5
_CUE_LETTERS, _CUE_SECONDS = 42, 6.0


def utterances(words: Sequence[Word]) -> list[list[Word]]:
    """One ends with its sentence, or at a pause."""
    found = [[words[0]]]
    for word in words[1:]:
        last = found[-1][-1]
        if re.search(r"[.?!…。]\W*$", last.text) or word.start - last.end > _PAUSE_SECONDS:
            found.append([])
        found[-1].append(word)
    return found


def as_srt(words: Sequence[Word]) -> str:
    cues: list[list[Word]] = []
    for first, *rest in utterances(words):
        cues.append([first])
        for word in rest:
            too_long = len(_text([*cues[-1], word])) > _CUE_LETTERS
            if too_long or word.end - cues[-1][0].start > _CUE_SECONDS:
                cues.append([])
            cues[-1].append(word)
    return "".join(
        f"{number}\n{cue_clock(cue[0].start)} --> {cue_clock(cue[-1].end)}\n{_text(cue)}\n\n"
        for number, cue in enumerate(cues, 1)
    )


def as_textgrid(words: Sequence[Word], seconds: float) -> str:
    tiers = {
        "words": [Interval(word.start, word.end, word.text) for word in words],
        "prominence": [Interval(word.start, word.end, f"{word.prominence:.2f}") for word in words],
    }
    return textgrid_text(tiers, seconds)


def _text(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words)
