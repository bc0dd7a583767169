"""Rendering what two samples differ by onto the real recording, which keeps its voice."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d

from emoconv.audio.recording import FRAME_SECONDS, SPEECH_RATE, Recording
from emoconv.converters.prosody.change import apply_prosody
from emoconv.dsp.bands import at_frames, band_shapes, filtered
from emoconv.dsp.envelope import net_gains, prominence
from emoconv.dsp.mel import Mel, mel_filters
from emoconv.dsp.pitch_marks import PitchMarks
from emoconv.dsp.psola import ProsodyChange

_DECIBELS_A_NEPER = 20 / np.log(10)
_SMOOTHING_FRAMES = 1.5
_MOST_DECIBELS = 18.0


def band_gains(difference: torch.Tensor, mel: Mel) -> torch.Tensor:
    """From a difference of log mels (mel frames, bands) to smooth dB in the renderer's bands."""
    weights = mel_filters(mel, torch.device("cpu")).T @ band_shapes(mel.fft_size, SPEECH_RATE)
    gains = _DECIBELS_A_NEPER * difference.cpu() @ (weights / weights.sum(0))
    return torch.from_numpy(gaussian_filter1d(gains.numpy(), _SMOOTHING_FRAMES, axis=0))


def render_difference(
    recording: Recording,
    f0: np.ndarray,
    marks: PitchMarks,
    change: ProsodyChange,
    difference: torch.Tensor,
    mel: Mel,
) -> np.ndarray:
    """(time, channels). `difference` is (mel frames, bands) in the source's timing."""
    retimed, inputs = apply_prosody(recording, f0, marks, change)
    seconds = change.time_map(recording.seconds).to_source(np.arange(len(inputs)) * FRAME_SECONDS)
    gains = at_frames(
        band_gains(difference, mel), torch.from_numpy(seconds * SPEECH_RATE / mel.hop)
    )
    gains = _MOST_DECIBELS * (gains / _MOST_DECIBELS).tanh()
    # The samples' background is the training corpus's; the recording's own must not get louder.
    gains = net_gains(gains, inputs)
    gains = torch.minimum(gains, gains * prominence(inputs))
    return filtered(retimed, gains[None].float()).samples
