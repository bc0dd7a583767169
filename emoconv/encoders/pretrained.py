"""Loading transformers checkpoints from a folder, the local cache or the hub.

A checkpoint's name may end in `@revision`: a hub model's commit, or the digest of a folder.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

import torch
from pydantic import AfterValidator, PlainSerializer, SerializationInfo

from emoconv.errors import EmoconvError, first_line
from emoconv.util.files import file_digest, read_text, text_digest
from emoconv.util.linear import freeze
from emoconv.util.settings import PINNED

Loaded = TypeVar("Loaded")

PLUGIN = "plugin:"  # before the name of an encoder that a plugin adds, in place of a checkpoint

_MODEL_FILES = ("*.safetensors", "*.bin", "config.json", "preprocessor_config.json")


def split_revision(name: str) -> tuple[str, str | None]:
    match = re.fullmatch(r"(.+)@([0-9a-f]{24,40})", name, re.DOTALL)
    return (match[1], match[2]) if match else (name, None)


def anchor(name: str) -> str:
    place = split_revision(name)[0]
    return name.replace(place, str(Path(place).resolve()), 1) if Path(place).is_dir() else name


def pinned(name: str) -> str:
    """With the revision that it stands for now. A folder that has changed since is refused."""
    place, revision = split_revision(name)
    if Path(place).is_dir():
        files = sorted({path for each in _MODEL_FILES for path in Path(place).glob(each)})
        present = _folder_digest(*((path, path.stat().st_ctime_ns) for path in files))
        if revision not in (None, present):
            raise EmoconvError(
                f"{place}: has changed since this model was trained with it; put it back as it was"
            )
        return f"{place}@{present}"
    if revision or name.startswith(PLUGIN):
        return name
    if not cached_file(name, "config.json"):
        load_config(name)
    return f"{name}@{Path(str(cached_file(name, 'config.json'))).parent.name}"


@cache
def _folder_digest(*stamped: tuple[Path, int]) -> str:
    return text_digest("".join(file_digest(path) for path, _ in stamped))


def _serialise(name: str, info: SerializationInfo) -> str:
    """One that is not on this machine took no part in the training, and is not fetched for it."""
    return pinned(name) if info.context == PINNED and cached_file(name, "config.json") else name


# A hub id, or a folder made absolute so that a model that names it works from anywhere.
CheckpointName = Annotated[str, AfterValidator(anchor), PlainSerializer(_serialise)]


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide the load report: unused heads are expected here, and missing weights are checked."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    hook = logging.set_tqdm_hook(_hidden_bar)
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _hidden_bar(factory: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return factory(*args, **kwargs | {"disable": True})


def fetch(load: Callable[..., Loaded], name: str, *needed: str, **options: Any) -> Loaded:
    """Call a `from_pretrained`, asking the network only for what the cache lacks.

    One of the files `needed` must be cached, as transformers makes do without a vocabulary.
    """
    place, revision = split_revision(name)
    cached = [path for file in needed or ["config.json"] if (path := cached_file(name, file))]
    with quiet_transformers():
        try:
            if cached and not Path(place).is_absolute():
                # By its folder: given a hub id, transformers asks the hub even for a cached model.
                with suppress(OSError, TypeError, ValueError):
                    return load(cached[0].parent, **options)
            return load(place, revision=revision or "main", **options)
        except Exception as error:  # the hub client, transformers and safetensors share no base
            action = "loaded" if Path(place).is_absolute() else "downloaded"
            raise EmoconvError(
                f"the model {place} cannot be {action}: {first_line(error)}"
            ) from error


def cached_file(name: str, file: str) -> Path | None:
    """A checkpoint's file, if it is on this machine already."""
    from huggingface_hub import try_to_load_from_cache

    place, revision = split_revision(name)
    if Path(place).is_absolute():
        return Path(place, file) if Path(place, file).is_file() else None
    try:
        found = try_to_load_from_cache(place, file, revision=revision)
    except ValueError:  # not a hub id, which loading will say
        return None
    return Path(found) if isinstance(found, str) else None


def hub_file(name: str, file: str) -> Path:
    """A hub model's file, from the cache or else downloaded."""
    from huggingface_hub import hf_hub_download

    place, revision = split_revision(name)
    try:
        return cached_file(name, file) or Path(hf_hub_download(place, file, revision=revision))
    except Exception as error:  # the hub client and its HTTP library share no base
        raise EmoconvError(
            f"the model {place} cannot be downloaded: {first_line(error)}"
        ) from error


def config_fields(name: str) -> dict[str, Any]:
    """A cached Whisper's are read without importing transformers, which takes seconds."""
    with suppress(ValueError):
        path = cached_file(name, "config.json")
        if path and (fields := json.loads(read_text(path))).get("model_type") == "whisper":
            return dict(fields)
    return dict(load_config(name).to_dict())


def load_config(name: str) -> Any:
    from transformers import AutoConfig

    return fetch(AutoConfig.from_pretrained, name, trust_remote_code=False)


def load_frozen(model_class: Any, name: str, **options: Any) -> Any:
    """A model in evaluation mode without gradients, none of whose weights is left random."""
    model, report = fetch(
        model_class.from_pretrained,
        pinned(name),
        dtype=torch.float32,
        output_loading_info=True,
        **options,
    )
    missing = sorted(key for key in report["missing_keys"] if "masked_spec_embed" not in key)
    if missing:
        raise EmoconvError(f"the model {name} lacks weights that are needed, such as {missing[0]}")
    return freeze(model)
