"""Looking inside a recognizer, as in de Velasco's thesis (2023): projections and dreams."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional as F

from emoconv.audio.recording import SPEECH_RATE
from emoconv.dsp.mel import mel_filters, spectrum
from emoconv.dsp.power import normalise_power
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.recognition.config import class_names
from emoconv.recognition.features import MEL, STEP_SAMPLES
from emoconv.recognition.network import whole_mask
from emoconv.recognition.recognizer import TrainedRecognizer
from emoconv.util.progress import progress

_DREAM_SAMPLES = 38 * STEP_SAMPLES  # 1.5 s
_DREAM_MEL = MEL.model_copy(update={"hop": STEP_SAMPLES // 4})
_DECIBELS_A_STEP = 1.0
_SIZE_PENALTY = 0.002  # for each dB squared
_ROUGHNESS_PENALTY = 0.01


class Dream(NamedTuple):
    name: str
    decibels: np.ndarray  # (frames, bands): its mel spectrogram less the one it started from
    probability: float  # that the recognizer gives its class

    @property
    def profile(self) -> np.ndarray:
        return self.decibels.mean(0)


def band_hertz() -> np.ndarray:
    filters = mel_filters(MEL, torch.device("cpu"))
    return filters.argmax(0).numpy() * SPEECH_RATE / MEL.fft_size


def layer_weights(recognizer: TrainedRecognizer) -> dict[int, float]:
    """By encoder layer; empty where each layer has a head of its own."""
    logits, encoder = recognizer.network.layer_logits, recognizer.config.encoder
    if logits is None or not encoder:
        return {}
    return dict(zip(encoder.layers, logits.softmax(0).tolist(), strict=True))


@torch.no_grad()
def layer_outputs(
    recognizer: TrainedRecognizer, speech: np.ndarray, text: str | None
) -> dict[str, np.ndarray]:
    """Each layer's mean over the first window of (time,), with all heads side by side."""
    network = recognizer.network
    features = next(recognizer.features.windows(EncoderPass(speech).trimmed))
    mask = whole_mask(features)
    outputs = dict[str, list[torch.Tensor]]()
    for head, frames in zip(network.each_head, network.head_inputs(features, mask), strict=True):
        for name, hidden in [("input", frames), *head.stages(frames, mask)]:
            outputs.setdefault(name, []).append(hidden[0].mean(0))
    embeddings = network.embed(features, mask, recognizer.tokens(speech, text))[0].mean(1)
    outputs["embedding"] = [*embeddings]
    return {name: torch.cat(each).float().cpu().numpy() for name, each in outputs.items()}


def projections(outputs: Sequence[Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """From each clip's `layer_outputs` to each layer's first two principal components."""
    points = {}
    for layer in outputs[0]:
        values = np.stack([each[layer] for each in outputs])
        vectors, lengths, _ = np.linalg.svd(values - values.mean(0), full_matrices=False)
        points[layer] = vectors[:, :2] * lengths[:2]
    return points


def dream(recognizer: TrainedRecognizer, speeches: Sequence[np.ndarray], steps: int) -> list[Dream]:
    """For each class, the mel spectrogram that makes it most probable, by gradient ascent.

    It starts from a buzz with the mean spectrum of `speeches`. The gradient passes through the
    waveform, so that the method is the same for any differentiable representation.
    """
    config, device = recognizer.config, recognizer.device
    groups = [list(config.categories)] + [
        [f"{level} {name}" for level in class_names(edges)]
        for name, edges in config.classes.items()
    ]
    names = [name for group in groups for name in group]
    start = _mean_buzz(speeches).to(device)
    filters = mel_filters(MEL, device)
    spread = (filters / filters.sum(1, keepdim=True).clamp(min=1e-9)).T  # (bands, bins)
    window = torch.hann_window(MEL.fft_size, device=device)
    tokens = recognizer.tokens(speeches[0], "")

    def log_probabilities(decibels: torch.Tensor) -> torch.Tensor:
        """Row i for class i."""
        frames = F.interpolate(decibels.mT, start.shape[0], mode="linear").mT
        shaped = start * 10 ** (frames @ spread / 20)
        speech = torch.istft(
            shaped.mT, MEL.fft_size, _DREAM_MEL.hop, window=window, length=_DREAM_SAMPLES
        )
        words = None if tokens is None else tokens.expand(len(names), -1)
        outputs = recognizer.network(recognizer.features(speech), None, words)
        probabilities = [
            each.softmax(-1).mean((1, 2)) for each in (outputs.logits, *outputs.classes)
        ]
        return (torch.cat(probabilities, dim=-1).diagonal() + 1e-9).log()

    decibels = torch.zeros(len(names), _DREAM_SAMPLES // STEP_SAMPLES, MEL.bands, device=device)
    optimizer = torch.optim.Adam([decibels.requires_grad_()], _DECIBELS_A_STEP)
    for _ in progress(range(steps), "dreaming"):
        roughness = sum(decibels.diff(dim=axis).square().mean((1, 2)) for axis in (1, 2))
        penalty = _SIZE_PENALTY * decibels.square().mean((1, 2)) + _ROUGHNESS_PENALTY * roughness
        optimizer.zero_grad()
        with torch.backends.cudnn.flags(enabled=False):  # its LSTM has no gradient once trained
            (penalty - log_probabilities(decibels)).sum().backward()
        optimizer.step()
    with torch.no_grad():
        probabilities = log_probabilities(decibels).exp().tolist()
    return [*map(Dream, names, decibels.detach().cpu().numpy(), probabilities)]


def _mean_buzz(speeches: Sequence[np.ndarray]) -> torch.Tensor:
    """Complex (frames, bins): pulses at 160 Hz in as much noise, with the speeches' spectrum."""
    levelled = [normalise_power(torch.from_numpy(each))[None] for each in speeches]
    magnitude = torch.stack([spectrum(each, MEL)[0].abs().mean(0) for each in levelled]).mean(0)
    source = torch.randn(1, _DREAM_SAMPLES, generator=torch.Generator().manual_seed(0))
    source[:, ::100] += 10
    return spectrum(source, _DREAM_MEL)[0] * magnitude
