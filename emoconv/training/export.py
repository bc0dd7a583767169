"""A model as a folder for the Hugging Face hub: no training state, and no path of this machine."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from emoconv.encoders.pretrained import PLUGIN, split_revision
from emoconv.errors import EmoconvError
from emoconv.store import CARD, CONFIG, WEIGHTS, StoredModel, bundled_names, is_hub_id, open_model
from emoconv.training.licences import licence_id
from emoconv.util.files import read_text, write_bytes, write_text

# Each kind's name in a sentence, its task on the hub, and the command that uses it.
_CONVERT = "audio-to-audio", "emoconv convert talk.wav --arousal 6 --model {} -o excited.wav"
_KINDS = {
    "edit": ("A speech emotion converter that edits the real recording", *_CONVERT),
    "band-edit": ("A speech emotion converter that filters the real recording", *_CONVERT),
    "hifigan": ("A speech emotion converter by HiFi-GAN resynthesis", *_CONVERT),
    "diffusion": ("A speech emotion converter by diffusion", *_CONVERT),
    "recognizer": (
        "A speech emotion recognizer",
        "audio-classification",
        "emoconv recognize talk.wav --model {}",
    ),
    "group-affect": (
        "A model of a group's arousal and valence",
        "audio-classification",
        "emoconv conversation meeting.wav --group-model {} -o report",
    ),
    "interlocutor": (
        "A model of whether a person talks to a human or a machine",
        "text-classification",
        "emoconv interlocutor talk.TextGrid --model {}",
    ),
    "prominence": (
        "A model of how far each spoken word stands out",
        "audio-classification",
        "emoconv transcribe talk.wav --model {}",
    ),
    "vocoder": (
        "A mel vocoder",
        "audio-to-audio",
        "emoconv train recipes/diffusion/small.yaml model.output.model={}",
    ),
}
_NAMING_KEYS = ("name", "whisper", "vocoder", "model", "recognizer", "steered_by")
_SHOWN_SETTINGS = ("steps", "batch_size", "accumulation", "learning_rate", "precision", "seed")


def export(
    name: str,
    folder: Path,
    description: str | None = None,
    licence: str | None = None,
    published: Mapping[str, str] | None = None,
) -> None:
    """`published` gives the hub id of each local folder that the model needs."""
    if folder.exists() and any(folder.iterdir()):
        raise EmoconvError(f"{folder}: is not empty; choose another output")
    licence = licence_id(licence) if licence else None
    stored = open_model(name)
    hub_ids = {Path(path).resolve(): hub_id for path, hub_id in (published or {}).items()}
    config = json.loads(read_text(stored.folder / CONFIG))
    sections = _sections(stored)
    corpora = re.findall(r"(?m)^- (.+): \d+ training clips$", sections.get("Data", ""))
    config["model"] = _public(config["model"], hub_ids)
    config["description"] = description or _KINDS[stored.kind][0] + (
        f", trained on {', '.join(corpora)}" if corpora else ""
    )
    write_bytes(folder / WEIGHTS, (stored.folder / WEIGHTS).read_bytes())
    write_text(folder / CARD, _card(stored, folder.resolve().name, config, sections, licence))
    write_text(folder / CONFIG, json.dumps(config, indent=2) + "\n")


def _public(value: Any, hub_ids: Mapping[Path, str], key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _public(each, hub_ids, name) for name, each in value.items()}
    if key not in _NAMING_KEYS or not isinstance(value, str) or _is_public(value):
        return value
    if hub_id := hub_ids.get(Path(folder := split_revision(value)[0]).resolve()):
        return hub_id
    if key == "steered_by":  # only a note of its past
        return None
    raise EmoconvError(
        f"the model needs the local folder {folder}; say where others find it, "
        f"with --published {folder}=HUB_ID"
    )


def _is_public(name: str) -> bool:
    return name in bundled_names() or name.startswith(PLUGIN) or is_hub_id(name)


def _sections(stored: StoredModel) -> dict[str, str]:
    """Those of its card, by their headings."""
    path = stored.folder / CARD
    _, *parts = re.split(r"(?m)^## (.+)$", read_text(path) if path.exists() else "")
    return {title: text.strip() for title, text in zip(parts[::2], parts[1::2], strict=True)}


def _card(
    stored: StoredModel,
    title: str,
    config: Mapping[str, Any],
    sections: Mapping[str, str],
    licence: str | None,
) -> str:
    _, task, command = _KINDS[stored.kind]
    record = stored.folder / "training" / "recipe.json"
    recipe = json.loads(read_text(record)) if record.exists() else {}
    metadata = {
        "library_name": "emoconv",
        "pipeline_tag": task,
        "tags": ["emoconv", "speech", "emotion", stored.kind],
    } | ({"license": licence} if licence else {})
    training = [
        f"- {key.replace('_', ' ')}: {recipe[f'train.{key}']}"
        for key in _SHOWN_SETTINGS
        if f"train.{key}" in recipe
    ]
    if init := recipe.get("init"):
        training.append(f"- started from: {init if _is_public(init) else 'an unpublished model'}")
    emotions = config["model"].get("emotions") or config["model"].get("categories")
    body = {
        "Use": f"```sh\n{command.format(f'OWNER/{title}')}\n```",
        "Emotions": ", ".join(emotions or ()),
        "Training": "\n".join(training),
    } | {heading: text for heading, text in sections.items() if heading != "Command"}
    parts = [f"## {heading}\n\n{text}" for heading, text in body.items() if text]
    head = f"---\n{yaml.safe_dump(metadata, sort_keys=False)}---"
    return "\n\n".join([head, f"# {title}", config["description"], *parts]) + "\n"
