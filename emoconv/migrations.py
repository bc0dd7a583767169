"""Bringing what earlier releases stored up to date, in memory. The files stay as they are."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import torch

    Tensors = dict[str, torch.Tensor]

# What a key meant where an edit model of format version 1 lacks it.
_EDIT_FILTER = {"dilations": [1, 2, 4, 1]}
_EDIT = {"tones": None, "strengths": {"calming": 1.1, "exciting": 1.1}}
_RENAMED_WEIGHTS = {"tone_filter.": "emotion_filter.", "filter.levels.": "filter.film."}
_BANDS, _ENVELOPE_INPUTS = 20, 42


def migrate_settings(kind: str, settings: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """A model's kind and settings, from format version 1."""
    if kind != "edit":
        return kind, dict(settings)
    sizes = _EDIT_FILTER | settings["filter"]
    sizes.pop("context", None)
    return "band-edit", {
        **_EDIT,
        **settings,
        "filter": sizes | {"content": sizes.get("content") or 1},
    }


def migrate_weights(weights: "Tensors", wanted: "Tensors") -> "Tensors":
    """From format version 1 to the keys and shapes of `wanted`, with the same outputs.

    A filter could lack its content and its context. It gets both, with weights of zero.
    """
    for old, new in _RENAMED_WEIGHTS.items():
        weights = {key.replace(old, new): value for key, value in weights.items()}
    for key in [key for key in weights if key.endswith("filter.entry.weight") and key in wanted]:
        prefix, stored = key.removesuffix("entry.weight"), weights[key]
        weights[key] = entry = stored.new_zeros(wanted[key].shape)
        known = _ENVELOPE_INPUTS + _BANDS * (f"{prefix}context.weight" in weights)
        entry[:, :known] = stored[:, :known]
        entry[:, entry.shape[1] - (stored.shape[1] - known) :] = stored[:, known:]
        for name, value in wanted.items():
            if name.startswith((f"{prefix}narrow.", f"{prefix}context.")):
                weights.setdefault(name, stored.new_zeros(value.shape))
    return weights
