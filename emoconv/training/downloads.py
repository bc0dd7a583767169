"""The pretrained models that a recipe needs."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from emoconv.encoders.pretrained import PLUGIN, cached_file, split_revision
from emoconv.errors import EmoconvError, first_line
from emoconv.recognition.audeering import audeering_checkpoint
from emoconv.store import open_model
from emoconv.training.engine.recipe import Recipe

RECOGNIZER_KEYS = ("recognizer", "steering", "teacher")


def checkpoint_keys(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each key that names a transformers checkpoint, and that name."""
    for key, value in fields.items():
        is_name = key == "name" or (key == "vocoder" and fields.get("kind") == "speecht5")
        if isinstance(value, dict):
            yield from checkpoint_keys(value, f"{prefix}{key}.")
        elif is_name and not value.startswith(PLUGIN):
            yield prefix + key, value


def missing_downloads(recipe: Recipe) -> list[str]:
    fields = recipe.model_dump(mode="json")
    names = [name for _, name in checkpoint_keys(fields)]
    for recognizer in filter(None, map(fields.get, RECOGNIZER_KEYS)):
        if checkpoint := audeering_checkpoint(recognizer):
            names.append(checkpoint)
        else:
            names += [name for _, name in checkpoint_keys(open_model(recognizer).settings)]
    return [name for name in dict.fromkeys(names) if not _is_here(name)]


def _is_here(name: str) -> bool:
    files = "model.safetensors", "pytorch_model.bin"
    return Path(split_revision(name)[0]).is_dir() or any(cached_file(name, each) for each in files)


def describe_download(name: str) -> str:
    """With its size and its licence, by the hub."""
    from huggingface_hub import model_info

    place, revision = split_revision(name)
    try:
        info = model_info(place, revision=revision, files_metadata=True, timeout=20)
    except Exception as error:  # the hub client and its HTTP library share no base
        raise EmoconvError(
            f"{place}: is not on this machine, and the hub does not give it: {first_line(error)}"
        ) from error
    sizes = {each.rfilename: each.size or 0 for each in info.siblings or ()}
    size = sizes.get("model.safetensors") or sizes.get("pytorch_model.bin") or 0
    licence = (info.card_data and info.card_data.get("license")) or "not stated"
    return f"{place}, {size / 1e6:.0f} MB, licence {licence}"
