"""The words that Whisper hears."""

import re
from typing import NamedTuple

import numpy as np
import torch

from emoconv.audio.recording import SPEECH_RATE
from emoconv.encoders.pretrained import fetch, load_frozen, quiet_transformers
from emoconv.errors import EmoconvError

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
        # The cache may hold only what an encoder needs, and transformers makes do without the rest.
        self._whisper.generation_config = fetch(GenerationConfig.from_pretrained, name)
        self._processor = fetch(WhisperProcessor.from_pretrained, name, local_files_only=False)
        if not getattr(self._whisper.generation_config, "is_multilingual", False):
            raise EmoconvError(
                f"{name}: is not a multilingual Whisper, such as openai/whisper-small"
            )
        self._device = device
        self.spellings = self._processor.tokenizer.english_spelling_normalizer or {}

    @torch.no_grad()
    def transcribe(self, speech: np.ndarray, language: str | None = None) -> Transcript:
        """(time,) at 16 kHz. Without a language, Whisper names the one that it hears."""
        seconds = len(speech) / SPEECH_RATE
        long = seconds > _WHISPER_SECONDS
        inputs = self._processor.feature_extractor(
            speech,
            sampling_rate=SPEECH_RATE,
            return_tensors="pt",
            return_attention_mask=True,
            truncation=False,
            padding="longest" if long else "max_length",
        ).to(self._device)
        with quiet_transformers():
            code = language_code(language) if language else self._detect(inputs.input_features)
            tokens = self._whisper.generate(
                **inputs,
                language=code,
                task="transcribe",
                return_timestamps=long,
                max_new_tokens=20 + int(_MOST_TOKENS_A_SECOND * min(seconds, _WHISPER_SECONDS)),
            )
            heard = self._processor.tokenizer.decode(tokens[0], skip_special_tokens=True)
        return Transcript(heard.strip(), code)

    def _detect(self, features: torch.Tensor) -> str:
        token = int(self._whisper.detect_language(features)[0])
        return str(self._processor.tokenizer.convert_ids_to_tokens(token)).strip("<|>")
