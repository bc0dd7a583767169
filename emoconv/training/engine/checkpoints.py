"""Checkpoints on disk: `best.pt` has the result so far, `last.pt` all that resuming needs."""

import pickle
from pathlib import Path
from typing import Any

import torch

from emoconv.errors import EmoconvError
from emoconv.util.files import atomic_path

FORMAT_VERSION = 1
BEST, LAST = "best.pt", "last.pt"


def write_checkpoint(path: Path, checkpoint: dict[str, Any]) -> None:
    with atomic_path(path) as partial, partial.open("wb") as file:
        torch.save({"format_version": FORMAT_VERSION} | checkpoint, file)


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        checkpoint: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise EmoconvError(f"{path}: this checkpoint is missing or damaged") from error
    if (version := checkpoint.get("format_version")) != FORMAT_VERSION:
        raise EmoconvError(f"{path}: has format version {version}; upgrade emoconv to resume it")
    return checkpoint
