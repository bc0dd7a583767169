"""A spoken coach by the GROW model: the affect loop's worked example.

Whisper hears an answer, a `Responder` follows its tone, and a Piper voice asks the next question
in a fitting one. A conversation's whole state is its answers, as text.
"""

import re
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emoconv.audio.reading import as_buffer
from emoconv.converters.base import Converter
from emoconv.encoders.pretrained import hub_file
from emoconv.errors import NoSpeech
from emoconv.pipeline.conversion import Conversion
from emoconv.recognition.responder import Responder
from emoconv.segmentation.phrases import find_phrases
from emoconv.util.files import read_text
from emoconv.words.transcription import ALIGNER, whisper

QUESTIONS = Path(__file__).with_name("coach.yaml")
VOICES, VOICE = "rhasspy/piper-voices", "en/en_US/john/medium/en_US-john-medium.onnx"

_MOST_WORDS = 25  # that are said back
_TURNED = {"i": "you", "me": "you", "my": "your", "mine": "yours", "myself": "yourself"}
_TURNED |= {"i'm": "you're", "i've": "you've", "i'll": "you'll", "i'd": "you'd", "am": "are"}

Answers = dict[str, str]  # by the question's name


class Turn(NamedTuple):
    text: str
    speech: Conversion


def said_back(answer: str) -> str:
    """In the second person, and without its last stop."""
    answer = (
        re.sub(r"^(?:(?:well|so|um|uh|yes|okay)\b\W*)+", "", answer.strip(), flags=re.I) or answer
    )
    answer = re.sub(r"\bI was\b", "I were", " ".join(answer.split()[:_MOST_WORDS]))
    turned = re.sub(r"[\w']+", lambda word: _TURNED.get(word[0].lower(), word[0]), answer)
    return (turned[:1].lower() + turned[1:]).rstrip(".!?, ")


class Coach:
    def __init__(self, converter: Converter[Any], questions: Path = QUESTIONS) -> None:
        import yaml

        self._converter = converter
        self._script = yaml.safe_load(read_text(questions))

    @cached_property
    def _voice(self) -> Any:
        from piper import PiperVoice

        return PiperVoice.load(hub_file(VOICES, VOICE), hub_file(VOICES, f"{VOICE}.json"))

    def open_question(self, answers: Answers) -> str | None:
        """Its name. None once the plan is made."""
        return next((name for name in self._script["questions"] if name not in answers), None)

    def line(self, answers: Answers) -> str:
        """The next question, or at the end the plan."""
        name = self.open_question(answers)
        template = self._script["questions"][name] if name else self._script["plan"]
        return str(template.format_map({key: said_back(each) for key, each in answers.items()}))

    def ask(self, answers: Answers, responder: Responder, opening: str = "") -> Turn:
        text = f"{opening} {self.line(answers)}".strip()
        speech = np.concatenate([each.audio_float_array for each in self._voice.synthesize(text)])
        rate = self._voice.config.sample_rate
        return Turn(text, self._converter.convert(speech / 2, responder.target(), sample_rate=rate))

    def hear(self, answers: Answers, responder: Responder, source: Any) -> Turn:
        """Add the spoken answer to `answers`, and reply."""
        try:
            phrases = find_phrases(buffer := as_buffer(source, None))
            speech = buffer.between(phrases[0].start, phrases[-1].end).speech
            heard = whisper(ALIGNER).transcribe(speech, "en").text
        except NoSpeech:
            heard = ""
        if not heard:
            return self.ask(answers, responder, self._script["again"])
        if name := self.open_question(answers):
            answers[name] = heard
        responder.hear(buffer)
        return self.ask(answers, responder)
