"""Speech told from noise and music, by the weights of Silero VAD (Silero Team; MIT)."""

from functools import cache

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional as F

from emoconv.audio.recording import FRAME_SAMPLES
from emoconv.dsp.convolution import convolve
from emoconv.dsp.power import normalise_power
from emoconv.util.files import packaged_file

HOP, CONTEXT = 512, 64  # samples of a chunk: its own, and those before it
_STRIDES = (1, 2, 2, 1)

LstmState = tuple[torch.Tensor, torch.Tensor]


@cache
def _network() -> tuple[dict[str, torch.Tensor], nn.LSTM]:
    """Importing the package would set torch to one thread, and its model takes 32 ms at a time."""
    file = packaged_file("silero_vad", "data/silero_vad_16k.safetensors", "install silero-vad")
    weights = load_file(file)
    lstm = nn.LSTM(128, 128, device="meta")
    of_lstm = {name: weights[f"lstm_cell.{name.removesuffix('_l0')}"] for name in lstm.state_dict()}
    lstm.load_state_dict(of_lstm, assign=True)
    return weights, lstm


@torch.no_grad()
def chunk_probabilities(
    chunks: torch.Tensor, state: LstmState | None = None
) -> tuple[np.ndarray, LstmState]:
    """(chunks, CONTEXT + HOP) in a row -> each one's probability of speech, and the next state."""
    weights, lstm = _network()
    windows = F.pad(chunks, (0, CONTEXT), mode="reflect").unfold(1, 256, 128)
    spectra = F.linear(windows.contiguous(), weights["stft_conv.weight"][:, 0])
    hidden = torch.hypot(*spectra.chunk(2, dim=-1))
    for number, stride in enumerate(_STRIDES, start=1):
        weight, bias = weights[f"conv{number}.weight"], weights[f"conv{number}.bias"]
        hidden = convolve(hidden, weight, bias, stride).relu()
    outputs, next_state = lstm(hidden[:, 0], state)
    logits = outputs.relu() @ weights["final_conv.weight"].flatten() + weights["final_conv.bias"]
    return logits.sigmoid().numpy(), next_state


def hop_probabilities(speech: torch.Tensor) -> np.ndarray:
    """(time,) at 16 kHz -> the probability of speech in each 32 ms."""
    padded = F.pad(speech, (CONTEXT, -len(speech) % HOP))
    return chunk_probabilities(padded.unfold(0, CONTEXT + HOP, HOP))[0]


def speech_probabilities(speech: np.ndarray) -> np.ndarray:
    """(time,) at 16 kHz and any level -> (time // 320,) probabilities."""
    probabilities = hop_probabilities(normalise_power(torch.from_numpy(speech)))
    return probabilities[
        (np.arange(len(speech) // FRAME_SAMPLES) * FRAME_SAMPLES + FRAME_SAMPLES // 2) // HOP
    ]
