"""Loading transformers checkpoints from a folder, the local cache or the hub."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar

import torch
from pydantic import AfterValidator

from emoconv.errors import EmoconvError, first_line
from emoconv.files import file_digest, read_text, text_digest

Loaded = TypeVar("Loaded")


def anchor(name: str) -> str:
    return str(Path(name).resolve()) if Path(name).is_dir() else name


# A hub id, or a folder made absolute so that a model that names it works from anywhere.
CheckpointName = Annotated[str, AfterValidator(anchor)]


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide the load report: unused heads are expected here, and missing weights are checked."""
    from transformers.utils import logging

    verbosity, hook = logging.get_verbosity(), logging.set_tqdm_hook(_hidden_bar)
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _hidden_bar(factory: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return factory(*args, **kwargs | {"disable": True})


def fetch(load: Callable[..., Loaded], name: str, **options: Any) -> Loaded:
    """Call a `from_pretrained`, asking the network only for what the cache lacks."""
    with quiet_transformers():
        try:
            try:
                return load(name, **{"local_files_only": True} | options)
            except (OSError, TypeError, ValueError):
                return load(name, **options)
        except Exception as error:  # the hub client, transformers and safetensors share no base
            action = "loaded" if Path(name).is_absolute() else "downloaded"
            raise EmoconvError(
                f"the model {name} cannot be {action}: {first_line(error)}"
            ) from error


def cached_file(name: str, file: str) -> Path | None:
    """A checkpoint's file, if it is on this machine already."""
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_absolute():
        return Path(name, file) if Path(name, file).is_file() else None
    try:
        found = try_to_load_from_cache(name, file)
    except ValueError:  # not a hub id, which loading will say
        return None
    return Path(found) if isinstance(found, str) else None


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
        model_class.from_pretrained, name, dtype=torch.float32, output_loading_info=True, **options
    )
    missing = sorted(key for key in report["missing_keys"] if "masked_spec_embed" not in key)
    if missing:
        raise EmoconvError(f"the model {name} lacks weights that are needed, such as {missing[0]}")
    return model.eval().requires_grad_(False)


def checkpoint_version(name: str) -> str:
    """A hub model's commit, or the digest of a folder's files. Call it once it is loaded."""
    if Path(name).is_dir():
        files = sorted(path for path in Path(name).iterdir() if path.is_file())
        return text_digest("".join(map(file_digest, files)))
    return Path(str(cached_file(name, "config.json"))).parent.name
