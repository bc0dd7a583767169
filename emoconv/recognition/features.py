"""Speech as a recognizer's network takes it: (batch, layers, steps, width), a step each 40 ms."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
import torch

from emoconv.audio.recording import FRAME_SAMPLES, SPEECH_RATE
from emoconv.dsp.f0 import log_f0_of_frames, track_f0
from emoconv.dsp.mel import Mel, log_mel
from emoconv.dsp.power import normalise_power
from emoconv.encoders.encoder_pass import EncoderPass, Speech
from emoconv.encoders.speech import SpeechEncoder
from emoconv.errors import EmoconvError
from emoconv.recognition.config import RecognizerSettings
from emoconv.util.settings import PINNED

STEP_SAMPLES = 2 * FRAME_SAMPLES
STEP_SECONDS = STEP_SAMPLES / SPEECH_RATE
MEL = Mel(hop=STEP_SAMPLES, bands=64, floor=1e-4)

_FRAME_MEL = Mel(
    fft_size=640, hop=FRAME_SAMPLES, bands=64, lowest_hz=40, highest_hz=7600, floor=1e-3
)
_WINDOW_SECONDS = 12  # as long as the label uncertainty paper's sequences
_DESCRIPTORS_A_STEP = 4


def halve_frame_rate(states: torch.Tensor) -> torch.Tensor:
    """(..., frames, width) -> (..., frames // 2, width): halves the cache and the heads' work."""
    return states.unfold(-2, 2, 2).mean(-1)


class Representation:
    """An encoder that is fine-tuned belongs to the network, which then takes the waveform."""

    def __init__(self, settings: RecognizerSettings, device: torch.device) -> None:
        self.kind = "waveform" if settings.fine_tune else settings.features
        self._device, encoder = device, settings.encoder
        self.encoder = (
            SpeechEncoder(encoder, device) if self.kind == "encoder" and encoder else None
        )
        self._window_seconds = encoder.window_seconds if encoder else _WINDOW_SECONDS

    @property
    def identity(self) -> dict[str, Any]:
        """All that the steps depend on, the audio aside."""
        if self.encoder:
            return self.encoder.settings.model_dump(context=PINNED)
        return {"features": self.kind}

    def __call__(self, speech: Speech) -> torch.Tensor:
        """From (batch, time) at 16 kHz. Differentiable, eGeMAPS aside."""
        speech = EncoderPass.of(speech)
        if self.encoder:
            return halve_frame_rate(speech.states(self.encoder))
        if self.kind == "acoustic":
            return _acoustic(speech, self._device)[:, None]
        return _FRAMES[self.kind](normalise_power(speech.speech.to(self._device)))[:, None]

    def windows(self, speech: EncoderPass) -> Iterator[torch.Tensor]:
        """The same in equal pieces, about as long as what the model learned from."""
        if self.encoder:
            yield from map(halve_frame_rate, speech.windows(self.encoder))
        else:
            count = math.ceil(speech.speech.shape[-1] / SPEECH_RATE / self._window_seconds)
            yield from self(speech).tensor_split(count, dim=2)


def _waveform(speech: torch.Tensor) -> torch.Tensor:
    return speech.unfold(-1, STEP_SAMPLES, STEP_SAMPLES)


def _mel(speech: torch.Tensor) -> torch.Tensor:
    return log_mel(speech, MEL)[:, : speech.shape[-1] // STEP_SAMPLES]


def _acoustic(speech: EncoderPass, device: torch.device) -> torch.Tensor:
    """For each of a step's two frames its mel bands, then its F0, voicing and F0's slope."""
    frames = speech.speech.shape[-1] // STEP_SAMPLES * 2
    mels = log_mel(normalise_power(speech.speech.to(device)), _FRAME_MEL)[:, :frames]
    clips = speech.speech.detach().cpu().numpy()
    shares_track = len(clips) == 1 and not speech.speech.requires_grad
    melodies = []
    for f0 in [speech.f0] if shares_track else map(track_f0, clips):
        log_f0, voiced = log_f0_of_frames(f0, frames)
        slope = np.diff(log_f0, prepend=log_f0[0]).clip(-0.1, 0.1) * voiced
        melodies.append(np.column_stack([log_f0, voiced, slope]))
    both = torch.cat([mels, torch.from_numpy(np.stack(melodies)).float().to(device)], dim=-1)
    return both.unflatten(1, (-1, 2)).flatten(2)


def _egemaps(speech: torch.Tensor) -> torch.Tensor:
    """The 25 low-level descriptors, which the heads summarise for themselves."""
    clips = speech.cpu().numpy().clip(-0.999, 0.999)  # openSMILE works in 16 bits
    tracks = np.stack([_smile()(clip, SPEECH_RATE)[0].T for clip in clips])
    frames = torch.from_numpy(np.nan_to_num(tracks)).to(speech.device)
    return frames.unfold(1, _DESCRIPTORS_A_STEP, _DESCRIPTORS_A_STEP).mean(-1)


@cache
def _smile() -> Any:
    try:
        import opensmile
    except ModuleNotFoundError as error:
        raise EmoconvError(
            "eGeMAPS needs openSMILE, whose licence is for research only: install emoconv[egemaps]"
        ) from error
    return opensmile.Smile("eGeMAPSv02", "lld")


_FRAMES: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "waveform": _waveform,
    "mel": _mel,
    "egemaps": _egemaps,
}
