"""The spectral envelope as a few overlapping mel-spaced bands: measured, and changed."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch

from emoconv.audio.recording import FRAME_SAMPLES, FRAME_SECONDS, SPEECH_RATE, Recording, interleave
from emoconv.dsp.stft import HOPS_A_WINDOW, fast_hop, samples_of, spectra_of

BANDS = 20

_HOP_SECONDS = 0.008
_BLOCK_HOPS = 4096


def band_centres(bands: int = BANDS) -> np.ndarray:
    """Hertz, evenly in mels up to 8 kHz."""
    return 700 * ((1 + SPEECH_RATE / 2 / 700) ** np.linspace(0.5 / bands, 1, bands) - 1)


@lru_cache(maxsize=16)
def band_shapes(fft_size: int, rate: int, bands: int = BANDS) -> torch.Tensor:
    """(bins, bands) triangles that sum to 1 at every frequency; the last goes on past 8 kHz."""
    hertz = np.fft.rfftfreq(fft_size, 1 / rate)
    shapes = [np.interp(hertz, band_centres(bands), peak) for peak in np.eye(bands)]
    return torch.from_numpy(np.stack(shapes, axis=1)).float()


def band_decibels(speech: torch.Tensor, bands: int = BANDS) -> torch.Tensor:
    """(time,) at 16 kHz -> (time // 320, bands) power in dBFS; frame i is at 20 i ms."""
    size = 2 * FRAME_SAMPLES
    window = torch.hann_window(size)
    spectrum = torch.stft(speech, size, FRAME_SAMPLES, window=window, return_complex=True)
    power = spectrum.abs().square().T[: len(speech) // FRAME_SAMPLES]
    with torch.autocast("cpu", enabled=False):
        power = power @ band_shapes(size, SPEECH_RATE, bands) * 2 / (size * window.square().sum())
    return 10 * (power + 1e-10).log10()


def at_frames(values: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
    """Read (..., frames, width) at fractional frame `positions` (count,), holding the ends.

    The positions may be float64 on the CPU, which Apple's GPU does not have.
    """
    last = values.shape[-2] - 1
    positions = positions.clamp(0, last)
    below = positions.floor().long()
    share = (positions - below)[:, None].to(values.dtype).to(values.device)
    below = below.to(values.device)
    return torch.lerp(values[..., below, :], values[..., (below + 1).clamp(max=last), :], share)


def apply_band_gains(samples: torch.Tensor, rate: int, gains: torch.Tensor) -> torch.Tensor:
    """A smooth zero-phase filter. Differentiable.

    `samples` is (batch, time) at any rate; `gains` is (batch or 1, frames, bands) in dB, with
    frame i at 20 i ms.
    """
    hop = fast_hop(_HOP_SECONDS, rate)
    size = HOPS_A_WINDOW * hop
    shapes = band_shapes(size, rate, gains.shape[-1]).to(samples.device)
    nepers, blocks = gains.float() * (np.log(10) / 20), []
    for start in range(0, samples.shape[-1], _BLOCK_HOPS * hop):
        first = max(start - size, 0)  # a window of context on each side makes the joins exact
        block = samples[:, first : start + _BLOCK_HOPS * hop + size]
        spectra = spectra_of(block, hop)
        seconds = (first + hop * torch.arange(spectra.shape[1], dtype=torch.float64)) / rate
        with torch.autocast(samples.device.type, enabled=False):
            factors = (at_frames(nepers, seconds / FRAME_SECONDS) @ shapes.T).exp()
        filtered = samples_of(spectra * factors, block.shape[-1])
        blocks.append(filtered[:, start - first :][:, : _BLOCK_HOPS * hop])
    return torch.cat(blocks, dim=-1)


def filtered(recording: Recording, gains: torch.Tensor) -> Recording:
    """`gains` is (1, frames, bands) in dB."""
    channels = torch.from_numpy(recording.samples).T
    filtered = apply_band_gains(channels, recording.sample_rate, gains)
    return replace(recording, samples=interleave(filtered.numpy()))
