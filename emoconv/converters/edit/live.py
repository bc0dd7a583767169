"""The edit converter with 45 ms of look-ahead. What a phrase would tell, the last seconds do."""

from collections import deque

import numpy as np
import torch

from emoconv.audio.recording import SPEECH_RATE, check_rate, resample
from emoconv.converters.edit.accents import PITCH_LIMITS, register_change
from emoconv.converters.edit.envelope import (
    ENVELOPE_BANDS,
    LOOKAHEAD_FRAMES,
    Voice,
    envelope_bands,
    frame_inputs,
)
from emoconv.converters.edit.melody import FURTHEST
from emoconv.converters.edit.network import EditNetwork
from emoconv.converters.phrase_target import PhraseTarget
from emoconv.dsp.cepstrum import ENVELOPE_FFT, envelope_of_windows
from emoconv.dsp.f0 import F0_HOP, F0_WINDOW, HOP_SECONDS, HOPS_A_FRAME, LOWEST_HZ, PitchFollower
from emoconv.dsp.live import LiveFilter, LivePsola, slide
from emoconv.dsp.loudness import CEILING, weighted_power
from emoconv.emotion.target import Target
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.recognition.base import Recognizer
from emoconv.recognition.result import Recognition
from emoconv.segmentation.segment import Segment

_DELAY_SECONDS, _HISTORY_SECONDS = 0.045, 0.15
_HEARD_SAMPLES = (ENVELOPE_FFT + F0_WINDOW) // 2  # at 16 kHz: the middles of both windows meet
_EVERYDAY = Recognition(3.4)  # until someone has spoken
# In hops: how long speech is taken to last after its voice, and how much of it is remembered.
_HANGOVER, _VOICE_MEMORY = 20, 300
_RATED, _FIRST_RATING, _RATING_INTERVAL = 250, 50, 30
# The share of the way that each hop goes.
_TARGET_GLIDE, _MELODY_GLIDE, _PITCH_GLIDE, _GAIN_GLIDE, _POWER_GLIDE = 0.1, 0.04, 0.5, 0.75, 0.01
_KNEE = 0.9


class _Listener:
    """The voice and the level of the speech so far."""

    def __init__(self, recognizer: Recognizer, rate: int) -> None:
        self._recognizer, self._rate = recognizer, rate
        self._hops = deque[tuple[np.ndarray, float]](maxlen=_RATED)
        self._frames = np.zeros((_VOICE_MEMORY // HOPS_A_FRAME, ENVELOPE_BANDS + 1), np.float32)
        self._hop_count = self._frame_count = 0
        self.voice: Voice | None = None
        self.present: Recognition | None = None

    def add_hop(self, samples: np.ndarray, hertz: float) -> None:
        self._hops.append((samples, hertz))
        self._hop_count += 1

    def add_frame(self, bands: np.ndarray, hertz: float) -> None:
        self._frames[self._frame_count % len(self._frames)] = *bands, hertz
        self._frame_count += 1
        known = self._frames[: self._frame_count]
        self.voice = Voice.of(known[:, :-1], known[:, -1])

    def rate_if_due(self) -> None:
        if self._hop_count >= (_RATING_INTERVAL if self.present else _FIRST_RATING):
            hops, f0 = zip(*self._hops, strict=True)
            speech = resample(np.concatenate(hops), self._rate, SPEECH_RATE)
            track = np.resize(np.array(f0, np.float32), len(speech) // F0_HOP + 1)
            self.present, self._hop_count = (
                self._recognizer.predict(EncoderPass.tracked(speech, track)),
                0,
            )


class LiveEdit:
    def __init__(self, network: EditNetwork, recognizer: Recognizer, sample_rate: int) -> None:
        check_rate(sample_rate, "the stream")
        self.sample_rate = rate = int(sample_rate)
        self.hop, self.delay = round(HOP_SECONDS * rate), round(_DELAY_SECONDS * rate)
        self._network, self._listener = network, _Listener(recognizer, rate)
        self._history = np.zeros(round(_HISTORY_SECONDS * rate), np.float32)
        self._lag = round(F0_WINDOW / 2 / SPEECH_RATE * rate)  # of the newest F0
        self._follower, self._filter = PitchFollower(), LiveFilter(rate, self.hop, ENVELOPE_BANDS)
        self._psola = LivePsola(rate, self.hop, len(self._history), self.delay)
        self._pitches = deque([(0.0, 1.0)] * 5, maxlen=5)  # hertz and factor
        self._frames = np.zeros((network.envelope.reach + 1, ENVELOPE_BANDS + 1), np.float32)
        self._step = self._wanted_step = np.zeros((1, len(network.style.slopes)), np.float32)
        self._gains: np.ndarray = np.zeros(ENVELOPE_BANDS, np.float32)
        self._wanted_gains = self._gains
        self._powers, self._volume = np.full(2, 1e-12), 1.0
        self._count, self._unvoiced = 0, _HANGOVER
        self._slow = self._rise = self._decibels = self._wanted_decibels = 0.0
        self._aim: tuple[Target, Recognition] | None = None
        recognizer.predict(
            np.sin(np.arange(SPEECH_RATE, dtype=np.float32) / 20)
        )  # a first call is slow

    @property
    def arousal(self) -> float | None:
        return self._listener.present.arousal if self._listener.present else None

    def step(self, samples: np.ndarray, target: Target) -> np.ndarray:
        slide(self._history, samples)
        self._count += 1
        recent = self._history[-(_HEARD_SAMPLES * self.sample_rate // SPEECH_RATE + 8) :]
        heard = resample(recent, self.sample_rate, SPEECH_RATE)[-_HEARD_SAMPLES:]
        voice = self._listener.voice
        hertz = self._follower.follow(heard[-F0_WINDOW:], np.exp(voice.register) if voice else None)
        self._unvoiced = 0 if hertz else self._unvoiced + 1
        presence = min(
            max(2 - 2 * self._unvoiced / _HANGOVER, 0), 1
        )  # so that noise passes as it is
        if presence:
            self._listener.add_hop(self._past(self._lag - self.hop).copy(), hertz)
        self._glide_to(target)
        if self._count % HOPS_A_FRAME:
            self._listener.rate_if_due()  # in the hops that have less to do
        else:
            self._next_frame(heard, hertz, presence)
        self._pitches.append((hertz, self._pitch_factor(hertz, target)))
        self._gains = self._gains + _GAIN_GLIDE * (presence * self._wanted_gains - self._gains)
        result = self._filter.step(self._psola.step(self._history, self._pitch_at), self._gains)
        return _softly_limited(self._at_loudness(result, presence))

    def _past(self, delay: int) -> np.ndarray:
        return self._history[-delay - self.hop : -delay]

    def _glide_to(self, target: Target) -> None:
        present, config = self._listener.present or _EVERYDAY, self._network.config
        if (
            target.curve
            or not self._aim
            or self._aim[0] is not target
            or self._aim[1] is not present
        ):
            now = self._count * self.hop / self.sample_rate
            own = PhraseTarget.of(target, Segment(now, now + HOP_SECONDS), present, config.controls)
            self._wanted_step = config.step(present, np.array([own.arousal]), target)
            self._wanted_decibels, self._aim = own.decibels, (target, present)
        self._step = self._step + _TARGET_GLIDE * (self._wanted_step - self._step)
        self._decibels += _TARGET_GLIDE * (self._wanted_decibels - self._decibels)

    @torch.inference_mode()
    def _next_frame(self, heard: np.ndarray, hertz: float, presence: float) -> None:
        window = np.zeros((1, ENVELOPE_FFT), np.float32)
        window[0, : len(heard)] = heard
        bands = envelope_bands(envelope_of_windows(window, np.array([hertz])))[0]
        slide(self._frames, np.append(bands, hertz)[None])
        if not presence:
            return
        self._listener.add_frame(bands, hertz)
        assert self._listener.voice
        network, frames = self._network, self._frames
        inputs = torch.from_numpy(frame_inputs(frames[:, :-1], frames[:, -1], self._listener.voice))
        inputs, now = inputs[None].to(network.envelope.curves.device), [-1 - LOOKAHEAD_FRAMES]
        hidden = network.envelope.describe(inputs)
        gains = network.envelope.gains(
            inputs[:, now], hidden[:, now], network.envelope_step(self._step)
        )
        self._wanted_gains = gains[0, 0].cpu().numpy()

    def _pitch_factor(self, hertz: float, target: Target) -> float:
        if not hertz:
            self._slow *= 1 - _MELODY_GLIDE / 2
            return float(np.exp(self._rise))
        style, voice = self._network.style, self._listener.voice
        register = voice.register if voice else np.log(hertz)
        raised, widening, quickening, *_ = style.change(
            self._step[0], self._network.config.strengths
        )
        deviation = min(max(np.log(hertz) - register, -FURTHEST), FURTHEST)
        self._slow += _MELODY_GLIDE * (deviation - self._slow)
        rise = register_change(register, raised, float(style.highest_register))
        rise += np.expm1(widening) * self._slow + np.expm1(quickening) * (deviation - self._slow)
        rise = np.clip(max(rise, min(np.log(LOWEST_HZ / hertz), 0)), *PITCH_LIMITS)
        begins = not self._pitches[-1][0]
        self._rise += (1 if begins else _PITCH_GLIDE) * (
            rise + (target.pitch or 0) * np.log(2) / 12 - self._rise
        )
        return float(np.exp(self._rise))

    def _pitch_at(self, place: float) -> tuple[float, float]:
        back = round((len(self._history) - self._lag - place) / self.hop)
        return self._pitches[-1 - min(max(back, 0), len(self._pitches) - 1)]

    def _at_loudness(self, result: np.ndarray, presence: float) -> np.ndarray:
        """As loud as the source's speech over the last second."""
        if presence == 1:
            powers = weighted_power(np.stack([self._past(self.delay), result]), self.sample_rate)
            self._powers += _POWER_GLIDE * (powers + 1e-12 - self._powers)
        wanted = np.sqrt(self._powers[0] / self._powers[1]).clip(0.1, 10) * 10 ** (
            self._decibels / 20
        )
        earlier = self._volume
        self._volume += _GAIN_GLIDE * (wanted**presence - earlier)
        return result * np.linspace(earlier, self._volume, len(result), dtype=np.float32)


def _softly_limited(samples: np.ndarray) -> np.ndarray:
    """A stream has no time to turn the gain down before a peak."""
    kept, room = samples.clip(-_KNEE, _KNEE), CEILING - _KNEE
    return kept + room * np.tanh((samples - kept) / room)
