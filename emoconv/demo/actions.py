"""What the demo's controls do. Each gives the new values of the parts of the page it changes."""

import html
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import gradio as gr

from emoconv.audio.recording import Recording
from emoconv.demo.visits import Visit, Visits
from emoconv.emotion.scale import check_level, clamp_level
from emoconv.errors import EmoconvError
from emoconv.recognition.base import Recognizer

log = logging.getLogger(__name__)

LEVELS = range(1, 8)

Changes = dict[Any, Any]


@dataclass(frozen=True)
class Panel:
    """A player, its spectrogram and a line of text."""

    audio: gr.Audio
    picture: gr.Image
    note: gr.HTML

    @property
    def parts(self) -> list[Any]:
        return [self.audio, self.picture, self.note]


@dataclass(frozen=True)
class Page:
    message: gr.HTML
    results: gr.Column
    source: Panel
    result: Panel
    download: gr.DownloadButton
    progress: gr.HTML
    ladder: list[gr.Audio]
    comparison: list[gr.Audio]

    @property
    def parts(self) -> list[Any]:
        panels = [*self.source.parts, *self.result.parts, self.download, self.progress]
        return [self.message, self.results, *panels, *self.ladder, *self.comparison]


def _note(text: str) -> str:
    return f'<p class="note" role="status">{html.escape(text)}</p>'


def _alert(text: object) -> str:
    return f'<p class="alert" role="alert">{html.escape(str(text))}</p>'


class Actions:
    def __init__(
        self,
        page: Page,
        visits: Visits,
        models: list[str],
        load_judge: Callable[[], Recognizer],
    ) -> None:
        self._page, self._visits, self._models = page, visits, models
        self._judge = cache(lambda: _or_its_error(load_judge))

    def listen(self, upload: str | None, request: gr.Request) -> Iterator[Changes]:
        page = self._page
        players = dict.fromkeys(
            [*page.ladder, *page.comparison], gr.update(value=None, visible=False)
        )
        cleared = players | {page.results: gr.update(visible=False), page.message: ""}
        if not upload:
            self.leave(request)
            yield cleared
            return
        yield cleared | {page.message: _note("Listening to the recording…")}
        try:
            visit = self._visits.begin(str(request.session_hash), Path(upload))
        except EmoconvError as error:
            yield {page.message: _alert(error)}
            return
        source = visit.source()
        yield dict.fromkeys(
            [*page.result.parts, page.source.note, page.download, page.progress]
        ) | {
            page.message: "",
            page.results: gr.update(visible=True),
            page.source.audio: str(source),
            page.source.picture: str(visit.picture(source, visit.recording)),
        }

    def convert(self, model: str, level: float, request: gr.Request) -> Iterator[Changes]:
        """The sound comes first, then what takes longer."""
        page = self._page
        if not (visit := self._visit(request)):
            yield self._gone()
        else:
            yield {page.result.note: _note("Converting…")}
            path, result = visit.converted(model, round(check_level(level), 1))
            yield {
                page.source.note: _note(f"Arousal heard: {result.source_arousal:.1f}"),
                page.result.audio: str(path),
                page.result.note: _note(f"Asked for {result.target_arousal:g}. Measuring…"),
                page.download: str(path),
            }
            yield {page.result.picture: str(visit.picture(path, result.recording))}
            reached = self._reached(result.recording)
            yield {page.result.note: _note(f"Asked for {result.target_arousal:g}. {reached}")}

    def ladder(self, model: str, request: gr.Request) -> Iterator[Changes]:
        jobs = [(f"Level {level} by {model}", model, float(level)) for level in LEVELS]
        yield from self._fill(self._page.ladder, jobs, request)

    def compare(self, level: float, request: gr.Request) -> Iterator[Changes]:
        level = round(check_level(level), 1)
        jobs = [(f"{model} at {level:g}", model, level) for model in self._models]
        yield from self._fill(self._page.comparison, jobs, request)

    def leave(self, request: gr.Request) -> None:
        self._visits.end(str(request.session_hash))

    def _fill(
        self, players: list[gr.Audio], jobs: list[tuple[str, str, float]], request: gr.Request
    ) -> Iterator[Changes]:
        message = self._page.progress
        if not (visit := self._visit(request)):
            yield self._gone()
        else:
            for number, (player, (label, model, level)) in enumerate(
                zip(players, jobs, strict=True), 1
            ):
                yield {message: _note(f"Converting {number} of {len(jobs)}…")}
                path, _ = visit.converted(model, level)
                yield {player: gr.update(value=str(path), label=label, visible=True)}
            yield {message: ""}

    def _visit(self, request: gr.Request) -> Visit | None:
        return self._visits.get(str(request.session_hash))

    def _gone(self) -> Changes:
        """Seen only where results are still shown, and so after an idle visit was ended."""
        notice = _alert("This clip has been deleted. Please give it again.")
        return dict.fromkeys([self._page.result.note, self._page.progress], notice)

    def _reached(self, recording: Recording) -> str:
        """By a judge, as the recognizer that steered the conversion would flatter it."""
        judge = self._judge()
        if isinstance(judge, EmoconvError):
            return "The level reached is not measured, as the judge could not be loaded."
        return f"Level reached: {clamp_level(judge.recognize(recording).arousal):.1f}"


def _or_its_error(load: Callable[[], Recognizer]) -> Recognizer | EmoconvError:
    try:
        return load()
    except EmoconvError as error:
        log.warning(error)
        return error
