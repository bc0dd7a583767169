"""Whisper's encoder on the real frames alone, where transformers insists on 30 s of padding.

Importing transformers takes longer than converting a clip, so it is used only to fetch weights.
"""

from collections.abc import Mapping
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch import nn
from torch.nn import functional as F

from emoconv.dsp.convolution import convolve
from emoconv.dsp.mel import Mel, mel_filters
from emoconv.encoders.pretrained import cached_file, load_frozen
from emoconv.errors import EmoconvError
from emoconv.util.linear import freeze


class _Layer(nn.Module):
    """Its weights have transformers' names."""

    def __init__(self, width: int, heads: int, inner: int) -> None:
        super().__init__()
        self.heads = heads
        self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        names = "q_proj", "k_proj", "v_proj", "out_proj"
        self.self_attn = nn.ModuleDict(
            {name: nn.Linear(width, width, name != "k_proj") for name in names}
        )
        self.fc1, self.fc2 = nn.Linear(width, inner), nn.Linear(inner, width)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        normed = self.self_attn_layer_norm(frames)
        query, key, value = (
            self.self_attn[name](normed).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for name in ("q_proj", "k_proj", "v_proj")
        )
        attended = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        frames = frames + self.self_attn["out_proj"](attended)
        return frames + self.fc2(F.gelu(self.fc1(self.final_layer_norm(frames))))


class Whisper(nn.Module):
    def __init__(self, name: str, config: Mapping[str, Any], depth: int) -> None:
        super().__init__()
        width = config["d_model"]
        self.mel = Mel(fft_size=400, hop=160, bands=config["num_mel_bins"])
        sizes = width, config["encoder_attention_heads"], config["encoder_ffn_dim"]
        with torch.device("meta"):
            self.conv1 = nn.Conv1d(self.mel.bands, width, 3)
            self.conv2 = nn.Conv1d(width, width, 3)
            positions = torch.empty(config["max_source_positions"], width)
            self.embed_positions = nn.ParameterDict({"weight": positions})
            self.layers = nn.ModuleList(_Layer(*sizes) for _ in range(depth))
            self.layer_norm = nn.LayerNorm(width) if depth == config["encoder_layers"] else None
        self.load_state_dict(_weights(name, list(self.state_dict())), assign=True)
        freeze(self)

    @property
    def transformer_layers(self) -> nn.Module:
        return self.layers

    def log_mel(self, speech: torch.Tensor) -> torch.Tensor:
        """(batch, time) -> (batch, bands, time // 160), as Whisper's feature extractor."""
        with torch.autocast(speech.device.type, enabled=False):
            window = torch.hann_window(400, device=speech.device)
            spectrum = torch.stft(speech, 400, 160, window=window, return_complex=True)[..., :-1]
            power = spectrum.real.square() + spectrum.imag.square()
            mel = (mel_filters(self.mel, speech.device).T @ power).clamp(min=1e-10).log10()
            return (torch.maximum(mel, mel.amax((1, 2), keepdim=True) - 8) + 4) / 4

    def forward(self, speech: torch.Tensor) -> list[torch.Tensor]:
        """(batch, time) -> each layer's (batch, time // 320, width), from its first input on."""
        frames = F.gelu(convolve(self.log_mel(speech).mT, self.conv1.weight, self.conv1.bias))
        frames = F.gelu(convolve(frames, self.conv2.weight, self.conv2.bias, stride=2))
        states = [frames + self.embed_positions["weight"][: frames.shape[1]]]
        for layer in self.layers:
            states.append(layer(states[-1]))
        if self.layer_norm:
            states[-1] = self.layer_norm(states[-1])
        return states


def _weights(name: str, keys: list[str]) -> dict[str, torch.Tensor]:
    if not (path := cached_file(name, "model.safetensors")):
        from transformers import WhisperModel

        stored = load_frozen(WhisperModel, name, decoder_layers=0).encoder.state_dict()
        return {key: stored[key] for key in keys}
    try:
        with safe_open(path, "pt") as file:
            prefix = "encoder." if "encoder.conv1.weight" in set(file.keys()) else "model.encoder."
            # Copied, as a mapped file's weights are not aligned for fast arithmetic.
            return {key: file.get_tensor(prefix + key).to(torch.float32, copy=True) for key in keys}
    except SafetensorError as error:
        raise EmoconvError(f"the model {name} is damaged or lacks weights: {error}") from error
