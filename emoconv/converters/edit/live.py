"""The edit converter for a stream, with 35 ms of look-ahead.

It has no whole phrase, and so estimates the voice and the level from the last few seconds.
"""

from collections import deque

import numpy as np
import torch

from emoconv.audio.recording import SPEECH_RATE, check_rate, resample
from emoconv.converters.edit.envelope import (
    ENVELOPE_BANDS,
    Voice,
    envelope_bands,
    frame_inputs,
)
from emoconv.converters.edit.melody import FURTHEST
from emoconv.converters.edit.network import EditConfig, EditNetwork
from emoconv.converters.edit.prosody import RISE_LIMITS, pitch_rise, rescaled
from emoconv.dsp.cepstrum import ENVELOPE_FFT, envelope_of_windows
from emoconv.dsp.f0 import F0_HOP, F0_WINDOW, HOP_SECONDS, HOPS_A_FRAME, USUAL_HZ, PitchFollower
from emoconv.dsp.live import LiveFilter, LiveLoudness, LivePsola, OffsetRemover, slide
from emoconv.emotion.target import Target
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.pipeline.phrase_target import PhraseTarget
from emoconv.recognition.base import Recognizer
from emoconv.recognition.result import Recognition
from emoconv.segmentation.segment import Segment
from emoconv.segmentation.speech_gate import SpeechGate

_DELAY_SECONDS, _HISTORY_SECONDS = 0.035, 0.15
_HEARD_SAMPLES = (ENVELOPE_FFT + F0_WINDOW) // 2  # at 16 kHz: the middles of both windows meet
_RESAMPLING_MARGIN = 8  # samples
_EVERYDAY = Recognition(3.4)  # until someone has spoken
# In hops: how long speech is taken to last after its voice, and how much of it is remembered.
_HANGOVER, _VOICE_MEMORY, _PITCH_MEMORY = 20, 300, 5
_RATED, _FIRST_RATING, _RATING_INTERVAL = 250, 50, 30
# The share of the way that each hop goes.
_TARGET_GLIDE, _MELODY_GLIDE, _PITCH_GLIDE, _GAIN_GLIDE = 0.1, 0.04, 0.5, 0.75


class _Speaker:
    """The voice and the level of the speech so far."""

    def __init__(self, recognizer: Recognizer, rate: int) -> None:
        self._recognizer, self._rate = recognizer, rate
        self._hops = deque[tuple[np.ndarray, float]](maxlen=_RATED)  # samples and hertz
        self._frames = np.zeros((_VOICE_MEMORY // HOPS_A_FRAME, ENVELOPE_BANDS + 1), np.float32)
        self._unrated_hops = self._frame_count = 0
        self.voice: Voice | None = None
        self.present: Recognition | None = None
        # A first call is slow, and would be a dropout.
        recognizer.predict(np.sin(np.arange(SPEECH_RATE, dtype=np.float32) / 20))

    def add_hop(self, samples: np.ndarray, hertz: float) -> None:
        self._hops.append((samples, hertz))
        self._unrated_hops += 1

    def add_frame(self, bands: np.ndarray, hertz: float) -> None:
        self._frames[self._frame_count % len(self._frames)] = *bands, hertz
        self._frame_count += 1
        known = self._frames[: self._frame_count]
        self.voice = Voice.of(known[:, :-1], known[:, -1])

    def rate_if_due(self) -> None:
        if self._unrated_hops >= (_RATING_INTERVAL if self.present else _FIRST_RATING):
            hops, f0 = zip(*self._hops, strict=True)
            speech = resample(np.concatenate(hops), self._rate, SPEECH_RATE)
            track = np.resize(np.array(f0, np.float32), len(speech) // F0_HOP + 1)
            self.present = self._recognizer.predict(
                EncoderPass(speech, f0=track, has_silence=False)
            )
            self._unrated_hops = 0


class _GlidingStep:
    """The step from the speaker's present state to the target, which never jumps."""

    def __init__(self, config: EditConfig, terms: int) -> None:
        self._config = config
        self._known: tuple[Target | None, Recognition | None] = None, None
        self.step = self._wanted_step = np.zeros((1, terms), np.float32)
        self.decibels = self._wanted_decibels = 0.0

    def follow(self, target: Target, present: Recognition, seconds: float) -> None:
        if target.curve or target is not self._known[0] or present is not self._known[1]:
            now = Segment(seconds, seconds + HOP_SECONDS)
            asked = PhraseTarget.of(target, now, present, self._config.controls)
            self._wanted_step = self._config.step(present, np.array([asked.arousal]), target)
            self._wanted_decibels, self._known = asked.decibels, (target, present)
        self.step = self.step + _TARGET_GLIDE * (self._wanted_step - self.step)
        self.decibels += _TARGET_GLIDE * (self._wanted_decibels - self.decibels)


class _Intonation:
    """The factor on each hop's pitch."""

    def __init__(self, network: EditNetwork) -> None:
        self._style, self._strengths = network.style, network.config.strengths
        self._slow, self._rise = np.zeros(1), 0.0  # the sentence melody, and the log factor
        self.recent = deque([(0.0, 1.0)] * _PITCH_MEMORY, _PITCH_MEMORY)  # hertz and factor

    def follow(self, hertz: float, voice: Voice | None, step: np.ndarray, semitones: float) -> None:
        if hertz:
            wanted = self._wanted_rise(hertz, voice, step) + semitones * np.log(2) / 12
            was_voiced = self.recent[-1][0]
            self._rise += (_PITCH_GLIDE if was_voiced else 1) * (wanted - self._rise)
        else:
            self._slow *= 1 - _MELODY_GLIDE / 2
        self.recent.append((hertz, float(np.exp(self._rise))))

    def _wanted_rise(self, hertz: float, voice: Voice | None, step: np.ndarray) -> float:
        register = np.array([voice.register if voice else np.log(hertz)])
        contour = (np.log(hertz) - register).clip(-FURTHEST, FURTHEST)
        self._slow += _MELODY_GLIDE * (contour - self._slow)
        change = self._style.change(step, self._strengths)
        reshaping = rescaled(self._slow, contour - self._slow, change) - contour
        highest = float(self._style.highest_register)
        return float(
            pitch_rise(register, contour, reshaping, change, highest).clip(*RISE_LIMITS)[0]
        )


class _Envelope:
    """The gains of each hop, from the frames that the network reaches back to."""

    def __init__(self, network: EditNetwork) -> None:
        self._network = network
        self._frames = np.zeros((network.envelope.reach + 1, ENVELOPE_BANDS + 1), np.float32)
        self._gains: np.ndarray = np.zeros(ENVELOPE_BANDS, np.float32)
        self._wanted_gains = self._gains

    def add_frame(self, heard: np.ndarray, hertz: float) -> np.ndarray:
        """Gives the frame's bands in dB."""
        window = np.zeros((1, ENVELOPE_FFT), np.float32)
        window[0, : len(heard)] = heard
        bands = envelope_bands(envelope_of_windows(window, np.array([hertz])))[0]
        slide(self._frames, np.append(bands, hertz)[None])
        return bands

    @torch.inference_mode()
    def predict(self, voice: Voice, step: np.ndarray) -> None:
        """For the newest frame, which stands in for the next one that the network looks at."""
        envelope = self._network.envelope
        inputs = frame_inputs(self._frames[:, :-1], self._frames[:, -1], voice)
        frames = torch.from_numpy(inputs)[None].to(envelope.curves.device)
        hidden = envelope.describe(frames)
        gains = envelope.gains(frames[:, -1:], hidden[:, -1:], self._network.envelope_step(step))
        self._wanted_gains = gains[0, 0].cpu().numpy()

    def next_gains(self, presence: float) -> np.ndarray:
        self._gains = self._gains + _GAIN_GLIDE * (presence * self._wanted_gains - self._gains)
        return self._gains


class LiveEdit:
    def __init__(self, network: EditNetwork, recognizer: Recognizer, sample_rate: int) -> None:
        check_rate(sample_rate, "the stream")
        self.sample_rate = rate = int(sample_rate)
        self.hop, self.delay = round(HOP_SECONDS * rate), round(_DELAY_SECONDS * rate)
        self._history = np.zeros(round(_HISTORY_SECONDS * rate), np.float32)
        self._pitch_lag = round(F0_WINDOW / 2 / SPEECH_RATE * rate)  # samples
        self._hops, self._unvoiced_hops = 0, _HANGOVER
        # The stages, in the order that a hop goes through them.
        self._offset = OffsetRemover()
        self._follower = PitchFollower()
        self._gate = SpeechGate()
        self._speaker = _Speaker(recognizer, rate)
        self._glide = _GlidingStep(network.config, len(network.style.slopes))
        self._envelope = _Envelope(network)
        self._intonation = _Intonation(network)
        self._psola = LivePsola(rate, self.hop, len(self._history), self.delay)
        self._filter = LiveFilter(rate, self.hop, ENVELOPE_BANDS)
        self._loudness = LiveLoudness(rate)
        self._warm_up()

    def _warm_up(self) -> None:
        """Compiled loops load on their first call, which would be a dropout."""
        hum = np.sin(np.arange(len(self._history), dtype=np.float32) / 20)
        psola = LivePsola(self.sample_rate, self.hop, len(hum), self.delay)
        for _ in range(3):  # until it has followed a period
            psola.step(hum, lambda _: (USUAL_HZ, 1.0))
        envelope_of_windows(np.zeros((1, ENVELOPE_FFT), np.float32), np.array([USUAL_HZ]))

    @property
    def arousal(self) -> float | None:
        return self._speaker.present.arousal if self._speaker.present else None

    def step(self, samples: np.ndarray, target: Target) -> np.ndarray:
        slide(self._history, self._offset.step(samples))
        self._hops += 1
        speaker = self._speaker
        glide = self._glide
        heard = self._heard()
        hertz, presence = self._voice_in(heard)
        if presence:
            speaker.add_hop(self._past(self._pitch_lag - self.hop).copy(), hertz)
        glide.follow(target, speaker.present or _EVERYDAY, self._hops * self.hop / self.sample_rate)
        if self._hops % HOPS_A_FRAME:
            speaker.rate_if_due()  # in the hops that have less to do
        else:
            bands = self._envelope.add_frame(heard, hertz)
            if presence:
                speaker.add_frame(bands, hertz)
                assert speaker.voice
                self._envelope.predict(speaker.voice, glide.step)
        self._intonation.follow(hertz, speaker.voice, glide.step, target.pitch or 0)
        repitched = self._psola.step(self._history, self._pitch_at)
        filtered = self._filter.step(repitched, self._envelope.next_gains(presence))
        return self._loudness.step(self._past(self.delay), filtered, presence, glide.decibels)

    def _heard(self) -> np.ndarray:
        """The newest samples, at 16 kHz."""
        count = _HEARD_SAMPLES * self.sample_rate // SPEECH_RATE + _RESAMPLING_MARGIN
        return resample(self._history[-count:], self.sample_rate, SPEECH_RATE)[-_HEARD_SAMPLES:]

    def _voice_in(self, heard: np.ndarray) -> tuple[float, float]:
        """Its hertz or 0, and its presence: 1 in speech, and 0 where sound passes as it is."""
        hertz, periodicity = self._follower.follow(heard[-F0_WINDOW:])
        if not self._gate.is_open(heard, hertz, periodicity):
            hertz = 0.0
        self._unvoiced_hops = 0 if hertz else self._unvoiced_hops + 1
        return hertz, min(max(2 - 2 * self._unvoiced_hops / _HANGOVER, 0), 1)

    def _past(self, delay: int) -> np.ndarray:
        """The hop that ended so many samples ago."""
        return self._history[-delay - self.hop : -delay]

    def _pitch_at(self, place: float) -> tuple[float, float]:
        """The hertz and the factor at a sample of the history."""
        hops_ago = round((len(self._history) - self._pitch_lag - place) / self.hop)
        return self._intonation.recent[-1 - min(max(hops_ago, 0), _PITCH_MEMORY - 1)]
