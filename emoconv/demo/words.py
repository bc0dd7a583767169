"""The tab Words: click a word to stress it or to give it an emotion."""

from itertools import groupby
from pathlib import Path
from typing import Any

import gradio as gr

from emoconv.demo.studio import ONE_AT_A_TIME, PRIVATE, Studio, player, read_clip, refusing
from emoconv.errors import EmoconvError
from emoconv.pipeline.analysis import Analysis
from emoconv.pipeline.stretches import analyse_stretches
from emoconv.segmentation.selection import Selection
from emoconv.words.directions import picks_for
from emoconv.words.script import Direction
from emoconv.words.transcription import transcribe
from emoconv.words.word import Word

_STRESS = "stress"

Marks = dict[int, str]  # by the word's number


class WordsTab:
    def __init__(self, studio: Studio, clip: gr.Audio) -> None:
        self._studio = studio
        self._converter = next(iter(studio.converters.values()))
        emotions = self._converter.controls.adjectives
        words, marks = gr.State([]), gr.State({})
        write = gr.Button("Write the words down")
        prominence = gr.HighlightedText(label="The darker a word, the more it stands out")
        brush = gr.Radio([_STRESS, *emotions], value=_STRESS, label="A click on a word gives it")
        marked = gr.HighlightedText(label="Click words; again to undo", elem_id="marked")
        apply = gr.Button("Apply", variant="primary")
        with gr.Row():
            before = player(label="Before", interactive=False)
            after = player(label="After", interactive=False, elem_id="reworded")

        shown = [words, marks, prominence, marked]
        clip.change(self._clear, clip, [*shown, before, after], queue=False, **PRIVATE)
        write.click(self._write, clip, shown, **PRIVATE, **ONE_AT_A_TIME)
        marked.select(_mark, [words, marks, brush], [marks, marked, after], queue=False, **PRIVATE)
        apply.click(self._apply, [clip, words, marks], [before, after], **PRIVATE, **ONE_AT_A_TIME)

    def _clear(self, request: gr.Request, clip: str | None) -> list[Any]:
        self._studio.visits.of(request.session_hash).wanted["words"] = clip
        return [[], {}, None, None, None, None]

    def _write(self, request: gr.Request, clip: str | None) -> Any:
        with refusing():
            visit = self._studio.visits.of(request.session_hash, clip)
            words = transcribe(read_clip(clip))
        shaded = [(f"{word.text} ", round(word.prominence, 2)) for word in words]
        return (
            (words, {}, shaded, _marked(words, {})) if visit.wanted["words"] == clip else gr.skip()
        )

    def _apply(self, request: gr.Request, clip: str | None, words: list[Word], marks: Marks) -> Any:
        with refusing():
            if not marks:
                raise EmoconvError("first write the words down, and click one")
            visit = self._studio.visits.of(request.session_hash, clip)
            source = read_clip(clip)
            selection = Selection(picks_for(_directions(words, marks), words, source.seconds), [])
            stretches = analyse_stretches(self._converter, source, selection)
            result = Analysis(self._converter, source, stretches, is_partial=True).convert()
            tag = "_".join(f"{mark}{number + 1}" for number, mark in sorted(marks.items()))
            result.save(path := visit.new_path(f"{Path(str(clip)).stem[:80]}_{tag[:120]}.wav"))
        return (clip, str(path)) if visit.wanted["words"] == clip else gr.skip()


def _mark(event: gr.SelectData, words: list[Word], marks: Marks, brush: str) -> tuple[Any, ...]:
    number = event.index
    marks = {key: mark for key, mark in marks.items() if key != number} | (
        {} if marks.get(number) == brush else {number: brush}
    )
    return marks, _marked(words, marks), None


def _marked(words: list[Word], marks: Marks) -> list[tuple[str, str]]:
    """Gradio lets only a labelled word be clicked."""
    return [(word.text, marks.get(number, "·")) for number, word in enumerate(words)]


def _directions(words: list[Word], marks: Marks) -> list[Direction]:
    """One for each run of one emotion. The words between them carry the stresses."""

    def emotion_of(number: int) -> str | None:
        return None if marks.get(number) == _STRESS else marks.get(number)

    directions = []
    for emotion, run in groupby(range(len(words)), emotion_of):
        numbers = [*run]
        stressed = [range(each, each + 1) for each in numbers if marks.get(each) == _STRESS]
        if emotion or stressed:
            fields = {"emotion": emotion} if emotion else {}
            place = range(numbers[0], numbers[-1] + 1)
            directions.append(Direction(place, fields, stressed, words[numbers[0]].text))
    return directions
