"""The words that Whisper hears."""

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple, cast

import numpy as np
import torch

from emoconv.audio.recording import FRAME_SAMPLES, SPEECH_RATE
from emoconv.encoders.pretrained import fetch, load_frozen, quiet_transformers
from emoconv.errors import EmoconvError
from emoconv.util.linear import has_fast_bf16

_WHISPER_SECONDS = 30
_MOST_TOKENS_A_SECOND = 12  # twice a fast talker's; on noise Whisper repeats itself without end


def language_code(language: str) -> str:
    """`de`, `de-DE` and `German` -> `de`."""
    from transformers.models.whisper.tokenization_whisper import LANGUAGES, TO_LANGUAGE_CODE

    name = re.split("[-_]", language.lower())[0]
    if (code := TO_LANGUAGE_CODE.get(name, name)) not in LANGUAGES:
        raise EmoconvError(f"Whisper has no language {language!r}; write it like en or de")
    return str(code)


class Transcript(NamedTuple):
    text: str
    language: str


class Transcriber:
    def __init__(self, name: str, device: torch.device) -> None:
        from transformers import GenerationConfig, WhisperForConditionalGeneration, WhisperProcessor

        self._whisper = load_frozen(WhisperForConditionalGeneration, name).to(device)
        self._whisper.generation_config = fetch(
            GenerationConfig.from_pretrained, name, "generation_config.json"
        )
        # The cache may hold only what an encoder needs.
        self._processor = fetch(
            WhisperProcessor.from_pretrained, name, "normalizer.json", "tokenizer.json"
        )
        if not getattr(self._whisper.generation_config, "is_multilingual", False):
            raise EmoconvError(
                f"{name}: is not a multilingual Whisper, such as openai/whisper-small"
            )
        self._whisper.proj_out = _Exact(self._whisper.proj_out)
        self._device = device
        self.spellings = self._processor.tokenizer.english_spelling_normalizer or {}

    def transcribe(self, speech: np.ndarray, language: str | None = None) -> Transcript:
        """(time,) at 16 kHz. Without a language, Whisper names the one that it hears."""
        return self.transcribe_all([speech], language)[0]

    @torch.no_grad()
    def transcribe_all(
        self, speeches: Sequence[np.ndarray], language: str | None = None
    ) -> list[Transcript]:
        """Those of up to 30 s are decoded side by side: each weight is read once for all."""
        if len(speeches) > 1 and max(map(len, speeches)) > _WHISPER_SECONDS * SPEECH_RATE:
            return [self.transcribe(speech, language) for speech in speeches]
        long = len(speeches[0]) > _WHISPER_SECONDS * SPEECH_RATE
        inputs = self._processor.feature_extractor(
            list(speeches),
            sampling_rate=SPEECH_RATE,
            return_tensors="pt",
            return_attention_mask=True,
            truncation=False,
            padding="longest" if long else "max_length",
        ).to(self._device)
        limits = [
            20 + int(_MOST_TOKENS_A_SECOND * min(len(each) / SPEECH_RATE, _WHISPER_SECONDS))
            for each in speeches
        ]
        with quiet_transformers(), self._halved():
            if not long:
                inputs = {"encoder_outputs": self._encode(inputs.input_features)}
            codes = [language_code(language)] * len(speeches) if language else self._detect(inputs)
            tokens = self._whisper.generate(
                **inputs,
                language=codes,
                task="transcribe",
                return_timestamps=long,
                max_new_tokens=max(limits),
            )
            texts = [
                self._processor.tokenizer.decode(
                    written if long else written[:limit], skip_special_tokens=True
                )
                for written, limit in zip(tokens, limits, strict=True)
            ]
        return [Transcript(text.strip(), code) for text, code in zip(texts, codes, strict=True)]

    def tokens_of(self, text: str, by_letter: bool) -> list[int]:
        encode = self._processor.tokenizer.encode
        parts = text if by_letter else [text]
        return [token for part in parts for token in encode(part, add_special_tokens=False)]

    @torch.no_grad()
    def attention(self, speech: np.ndarray, tokens: list[int], language: str) -> torch.Tensor:
        """Where the decoder looks in up to 30 s, as it foretells each of the tokens and then their
        end: (all layers' heads, tokens + 1, frames of 20 ms).
        """
        names = "startoftranscript", language_code(language), "transcribe", "notimestamps"
        prompt = self._processor.tokenizer.convert_tokens_to_ids([f"<|{each}|>" for each in names])
        features = self._processor.feature_extractor(
            speech, sampling_rate=SPEECH_RATE, return_tensors="pt"
        ).input_features.to(self._device)
        decoder = self._whisper.model.decoder
        frames = len(speech) // FRAME_SAMPLES
        maps = []

        def keep_map(layer: Any, given: tuple[Any, ...], named: dict[str, Any]) -> None:
            asking = given[0] if given else named["hidden_states"]
            query, key = (
                each[0].unflatten(1, (layer.num_heads, -1)).transpose(0, 1).float()
                for each in (
                    layer.q_proj(asking),
                    layer.k_proj(named["key_value_states"][:, :frames]),
                )
            )
            maps.append((query[:, len(prompt) - 1 :] @ key.mT * layer.scaling).softmax(-1).cpu())

        with ExitStack() as stack:
            with self._halved():
                states = self._encode(features).last_hidden_state.float()
            for each in decoder.layers:  # transformers' fast attention gives no weights
                hook = each.encoder_attn.register_forward_pre_hook(keep_map, with_kwargs=True)
                stack.callback(hook.remove)
            inputs = torch.tensor([prompt + tokens], device=self._device)
            decoder(inputs, encoder_hidden_states=states, use_cache=False)
        return torch.cat(maps)

    def _halved(self) -> torch.autocast:
        enabled = self._device.type == "cpu" and has_fast_bf16()
        return torch.autocast("cpu", torch.bfloat16, enabled=enabled)

    def _encode(self, features: torch.Tensor) -> Any:
        """Once for the language and the words, and one by one: a batch would outgrow the CPU's
        cache.
        """
        from transformers.modeling_outputs import BaseModelOutput

        states = [self._whisper.model.encoder(each[None]).last_hidden_state for each in features]
        return BaseModelOutput(last_hidden_state=cast(torch.FloatTensor, torch.cat(states)))

    def _detect(self, inputs: Mapping[str, Any]) -> list[str]:
        tokens = self._whisper.detect_language(
            inputs.get("input_features"), inputs.get("encoder_outputs")
        )
        return [
            name.strip("<|>")
            for name in self._processor.tokenizer.convert_ids_to_tokens(tokens.tolist())
        ]


class _Exact(torch.nn.Module):
    """In 16 bits, the logits of two words would often be equal."""

    def __init__(self, layer: torch.nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", enabled=False):
            return self.layer(hidden.float())
