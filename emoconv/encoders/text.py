"""A small BERT-like encoder of what is said."""

from typing import Literal

import torch
from torch import nn

from emoconv.encoders.pretrained import CheckpointName, fetch, load_config, load_frozen
from emoconv.errors import EmoconvError
from emoconv.util.settings import Settings

PADDING = -1
_MOST_TOKENS = 128


class TextSettings(Settings):
    name: CheckpointName
    fine_tune: bool = False
    # With `manifest`, Whisper writes only the transcripts that are missing.
    transcripts: Literal["manifest", "whisper"] = "manifest"
    whisper: CheckpointName = "openai/whisper-base"


class TextEncoder(nn.Module):
    def __init__(self, name: str) -> None:
        from transformers import AutoModel, AutoTokenizer

        super().__init__()
        config = load_config(name)
        # A pooler is not used here, and not every checkpoint has its weights.
        has_pooler = config.model_type in ("bert", "roberta", "xlm-roberta", "mpnet", "albert")
        options = {"add_pooling_layer": False} if has_pooler else {}
        self.model = load_frozen(AutoModel, name, **options)
        self._tokenizer = fetch(
            AutoTokenizer.from_pretrained,
            name,
            "tokenizer.json",
            "vocab.txt",
            trust_remote_code=False,
        )
        if len(self._tokenizer) <= len(self._tokenizer.all_special_tokens):
            raise EmoconvError(f"the model {name} lacks its tokenizer's files")
        self.width: int = config.hidden_size

    def tokens(self, text: str) -> torch.Tensor:
        """(length,). A batch of them is filled up with `PADDING`."""
        return torch.tensor(
            self._tokenizer(text, truncation=True, max_length=_MOST_TOKENS).input_ids
        )

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        """(batch, longest) -> (batch, width)."""
        mask = tokens != PADDING
        return mean_plus_max(self.model(tokens * mask, attention_mask=mask).last_hidden_state, mask)


def mean_plus_max(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """(batch, length, width) and (batch, length) -> (batch, width)."""
    mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
    return mean + states.masked_fill(~mask[..., None], -torch.inf).amax(1)
