"""The affect loop's middle: follow how the other person sounds, and choose a reply's tone."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from emoconv.audio.buffer import AudioBuffer
from emoconv.audio.reading import as_buffer
from emoconv.audio.recording import SPEECH_RATE, check_rate
from emoconv.emotion.policies import POLICIES, Affect, Policy
from emoconv.emotion.target import Target
from emoconv.errors import EmoconvError, NoSpeech
from emoconv.recognition.base import Recognizer
from emoconv.recognition.loading import load_recognizer
from emoconv.recognition.result import Recognition
from emoconv.segmentation.phrases import find_phrases
from emoconv.store import SMALL_RECOGNIZER

_BLOCK_SECONDS = 0.5  # samples that are shorter are a stream's, and are gathered
_STEP_SECONDS, _WINDOW_SECONDS, _LEAST_SECONDS = 0.5, 2.0, 0.6
_USUAL_DEVIATION = 0.9  # of listeners, where the recognizer gives none
_RATING_ERROR = 0.6  # of a rating of one second of speech, in such deviations
_DRIFT = 0.003  # the variance that a second of speech adds, in levels squared
# A rating's miss that is no evidence of a change, and the levels times seconds beyond it that are.
_CHANCE, _ENOUGH = 0.7, 0.4


class _Estimate:
    """A Kalman filter that holds still, until the ratings lie on one side for long enough."""

    def __init__(self, level: float) -> None:
        self.level, self._variance = level, 4.0
        self._above = self._below = 0.0  # the evidence of a change

    def update(self, rating: float, deviation: float, seconds: float) -> None:
        miss, sureness = rating - self.level, seconds * _USUAL_DEVIATION / deviation
        self._above = max(self._above + (miss - _CHANCE) * sureness, 0)
        self._below = max(self._below - (miss + _CHANCE) * sureness, 0)
        self._variance += _DRIFT * seconds
        if max(self._above, self._below) > _ENOUGH:
            self._variance, self._above, self._below = 4.0, 0.0, 0.0
        share = self._variance / (self._variance + (_RATING_ERROR * deviation) ** 2 / seconds)
        self.level, self._variance = self.level + share * miss, (1 - share) * self._variance


class Responder:
    """Listens to the other person, and gives a fitting `Target` for the reply.

    Args:
        policy: `mirror`, `soothe`, `lift` or `hold`, or a function from an `Affect`, which has
            `arousal` and `valence`, to a `Target`.
        recognizer: A name, or a loaded one. The default needs no download.
        sample_rate: Of the samples that `hear` gets, in hertz.

    >>> responder = emoconv.Responder(policy="soothe")
    >>> responder.hear("talk.wav")
    >>> responder.target().arousal <= 3.4
    True
    """

    def __init__(
        self,
        policy: str | Policy = "mirror",
        recognizer: str | Recognizer = SMALL_RECOGNIZER,
        sample_rate: int | None = None,
    ) -> None:
        if not callable(policy) and policy not in POLICIES:
            raise EmoconvError(f"a policy is one of {', '.join(POLICIES)}, not {policy!r}")
        self._policy = policy if callable(policy) else POLICIES[policy]
        self._recognizer = (
            recognizer if isinstance(recognizer, Recognizer) else load_recognizer(recognizer)
        )
        self._sample_rate = sample_rate
        self._arousal, self._valence = map(_Estimate, Affect())
        self._window, self._unrated = np.empty(0, np.float32), 0

    @property
    def affect(self) -> Affect:
        """The present estimate. Before anyone has spoken, it is that of ordinary talk."""
        return Affect(self._arousal.level, self._valence.level)

    def target(self) -> Target:
        """For `Converter.convert` or `Stream.change`."""
        return self._policy(self.affect)

    def hear(self, source: Any, sample_rate: int | None = None) -> None:
        """A turn, as `Recognizer.recognize` takes it, or the next block of a stream: mono
        floats of less than half a second. Silence, noise and music change nothing.
        """
        rate = sample_rate or self._sample_rate
        is_samples = isinstance(source, list) or hasattr(source, "ndim")
        if is_samples and rate and np.ndim(source) == 1 and len(source) < _BLOCK_SECONDS * rate:
            self.push(source, rate)
            return
        with suppress(NoSpeech):
            buffer = as_buffer(source, rate if is_samples else sample_rate)
            for phrase in find_phrases(buffer):
                speech = buffer.between(phrase.start, phrase.end).speech
                self._update(self._recognizer.predict(speech), phrase.seconds)

    def push(self, block: Any, sample_rate: int) -> None:
        """The next block of a stream, of any length. Each half second, the last two are rated."""
        check_rate(sample_rate, "the stream")
        samples = np.asarray(block)
        if samples.ndim != 1 or samples.dtype.kind != "f" or not np.isfinite(samples).all():
            raise EmoconvError("a block is finite floats, shaped (time,)")
        step, most = round(_STEP_SECONDS * sample_rate), round(_WINDOW_SECONDS * sample_rate)
        while len(samples):
            piece, samples = np.split(samples, [step - self._unrated])
            self._window = np.concatenate([self._window, piece], dtype=np.float32)[-most:]
            self._unrated = (self._unrated + len(piece)) % step
            if not self._unrated:
                with suppress(NoSpeech):
                    self._rate_window(as_buffer(self._window, sample_rate))

    def _rate_window(self, window: AudioBuffer) -> None:
        phrase = find_phrases(window)[-1]
        speech = window.between(phrase.start, phrase.end).speech
        is_fresh = phrase.end > window.seconds - _STEP_SECONDS / 2
        if is_fresh and len(speech) >= _LEAST_SECONDS * SPEECH_RATE:
            share = math.sqrt(phrase.seconds / _WINDOW_SECONDS)  # a short one tells less
            self._update(self._recognizer.predict(speech), _STEP_SECONDS * share)

    def _update(self, rated: Recognition, seconds: float) -> None:
        for name, estimate in (("arousal", self._arousal), ("valence", self._valence)):
            if (rating := getattr(rated, name)) is not None:
                estimate.update(rating, rated.deviations.get(name, _USUAL_DEVIATION), seconds)


def reply_fields(source: Any, policy: str, recognizer: str | Recognizer) -> dict[str, Any]:
    """The fields of a `Target` that answers one recording."""
    responder = Responder(policy, recognizer)
    responder.hear(source)
    target = responder.target()
    return {"arousal": target.arousal, "valence": target.valence}
