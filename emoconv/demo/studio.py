"""What the demo's tabs share: the models, a visitor's clip, and how a result is shown."""

import html
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import gradio as gr

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.reading import read_file_object
from emoconv.converters.loading import added_converters, converter_names, load_converter
from emoconv.corpora.converted import system_names
from emoconv.demo.visits import Visits
from emoconv.dsp.plots import save_figure, spectrograms
from emoconv.emotion.names import adjective
from emoconv.errors import EmoconvError
from emoconv.recognition.base import Recognizer
from emoconv.recognition.loading import load_recognizer
from emoconv.serving.limits import Limits
from emoconv.store import open_model

log = logging.getLogger(__name__)

LIMITS = Limits(megabytes=50, minutes=1, clients=400)  # a page has many requests open
PRIVATE = {"api_visibility": "private"}
ONE_AT_A_TIME = {"concurrency_id": "models", "concurrency_limit": 1}  # each job uses every core

_IN_PLAIN_WORDS = {
    "edit": "reshapes your own recording, and sounds most natural",
    "hifigan-small": "speaks your words anew, and sounds rougher",
    "diffusion-small": "speaks your words anew by diffusion, and sounds a little rough",
}


class Studio:
    def __init__(
        self, own_models: Sequence[str], device: str, judge: str, recognizer: str, visits: Visits
    ) -> None:
        given = list(dict.fromkeys([*own_models, *converter_names()]))
        named = dict(zip(system_names(given), given, strict=True))
        self.converters = {name: load_converter(each, device) for name, each in named.items()}
        self.choices = [(f"{name}: {_description(each)}", name) for name, each in named.items()]
        self.judge, self.recognizer = _lazily(judge, device), _lazily(recognizer, device)
        self.judge_name, self.visits = Path(judge).name, visits

    def verdict(self, sound: AudioBuffer) -> str:
        rated = self.judge().recognize(sound)
        valence = f", valence {rated.valence:.1f}" if rated.valence else ""
        emotion = f", most like {adjective(rated.emotion)}" if rated.emotion else ""
        return f"arousal {rated.arousal:.1f}{valence}{emotion}"


def _description(model: str) -> str:
    if model in added_converters():
        return "from another package"
    return _IN_PLAIN_WORDS.get(model) or open_model(model).description


def _lazily(name: str, device: str) -> Callable[[], Recognizer]:
    """So that no download holds the page up."""

    @cache
    def loaded() -> Recognizer:
        try:
            return load_recognizer(name, device)
        except EmoconvError as error:
            log.warning(error)  # it may name this machine's folders
            raise EmoconvError("the model that listens could not be loaded") from error

    return loaded


def player(**options: Any) -> gr.Audio:
    """It hands on the file as it came, which Gradio's own decoding would not."""
    return gr.Audio(type="filepath", buttons=["download"], **options)


def read_clip(path: str | None) -> AudioBuffer:
    """As from a file object, so that no message names a folder and no word is cached."""
    if not path:
        raise EmoconvError("first upload a clip, record one or pick an example")
    with Path(path).open("rb") as file:
        return read_file_object(file, Path(path).name, 60 * LIMITS.minutes, LIMITS.samples)


def picture(path: Path, before: AudioBuffer, after: AudioBuffer) -> str:
    speeches = {"before": before.read().speech, "after": after.read().speech}
    save_figure(path, spectrograms(speeches))
    return str(path)


@contextmanager
def refusing() -> Iterator[None]:
    """Gradio shows an error's message as HTML."""
    try:
        yield
    except EmoconvError as error:
        raise gr.Error(html.escape(str(error)), title="Not done", print_exception=False) from None
