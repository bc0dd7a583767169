"""One run of a recipe: its clips, its folder, and the model that it leaves there."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from emoconv.corpora.manifest import Clip, read_manifests
from emoconv.devices import join_processes
from emoconv.errors import EmoconvError, first_line
from emoconv.files import read_text, text_digest, write_text
from emoconv.settings import Settings
from emoconv.store import save_model
from emoconv.training.loop import Outcome
from emoconv.training.recipe import Recipe

log = logging.getLogger(__name__)

# What a resumed run may change. The manifests may move: their clips are compared instead.
_FREE_KEYS = (
    "output",
    "description",
    "data.manifest",
    "data.cache",
    "train.",
    "model.sampling.",
    "model.output.",
    "model.strengths.",
)


@dataclass(frozen=True)
class Trained:
    config: Settings
    network: torch.nn.Module
    clips: Sequence[Clip]
    stages: Mapping[str, Outcome]


class Run:
    """Holds no test clips, so that no task can learn from them."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.output = recipe.output.expanduser()
        clips = read_manifests(path.expanduser() for path in recipe.data.manifest)
        self.train = [clip for clip in clips if clip.split == "train"]
        self.dev = [clip for clip in clips if clip.split == "dev"]
        if not self.train:
            raise EmoconvError("data.manifest: has no clips in the train split")
        if not self.dev:
            log.warning(
                "data.manifest has no dev clips: nothing is validated, the last state is kept"
            )
        self.accelerator = _start_accelerator(recipe.train.precision)
        with self.accelerator.main_process_first():
            self._claim_output()
        torch.manual_seed(recipe.train.seed)

    def stage(self, name: str) -> Path:
        return self.output / "training" / name

    def has_saved_state(self) -> bool:
        return any(self.output.glob("training/*/last.pt"))

    def _claim_output(self) -> None:
        """Refuse a folder that holds anything but a run of this same recipe."""
        record = self.stage("recipe.json")
        clips = [
            (clip.audio.name, clip.model_dump(exclude={"audio"}, exclude_none=True))
            for clip in self.train + self.dev
        ]
        present = dict(_flatten(self.recipe.model_dump(mode="json")))
        present["the clips of data.manifest"] = text_digest(json.dumps(clips, sort_keys=True))
        if self.has_saved_state():
            earlier = json.loads(read_text(record))
            # A key that is newer than the run had its default there.
            chosen = dict(_flatten(self.recipe.model_dump(mode="json", exclude_defaults=True)))
            changed = [
                key
                for key in earlier | chosen
                if present.get(key) != earlier.get(key) and not key.startswith(_FREE_KEYS)
            ]
            if changed:
                raise EmoconvError(
                    f"{self.output}: holds a run that differs in {', '.join(changed)}; "
                    "choose another output"
                )
        elif not record.exists() and any(self.output.glob("[!.]*")):
            raise EmoconvError(f"{self.output}: is neither empty nor a run; choose another output")
        if self.accelerator.is_main_process:
            write_text(record, json.dumps(present, indent=2) + "\n")

    def finish(self, trained: Trained, command: str) -> None:
        if self.accelerator.is_main_process:
            recipe, card = self.recipe, _card(self.recipe, trained, command)
            save_model(
                self.output, recipe.task, recipe.description, trained.config, trained.network, card
            )
        self.accelerator.wait_for_everyone()


def _start_accelerator(precision: str) -> Accelerator:
    try:
        accelerator = join_processes(mixed_precision="no" if precision == "fp32" else precision)
    except ValueError as error:
        raise EmoconvError(f"train.precision: {first_line(error)}") from error
    if precision == "fp16" and accelerator.device.type == "cpu":
        raise EmoconvError("train.precision: fp16 needs a GPU; on a CPU use fp32 or bf16")
    return accelerator


def _flatten(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        if isinstance(value, dict) and key != "corpus_weights":
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _card(recipe: Recipe, trained: Trained, command: str) -> str:
    counts = Counter(clip.corpus for clip in trained.clips)
    data = [f"- {corpus}: {count} training clips" for corpus, count in counts.items()]
    scores = [
        f"- {stage}, step {outcome.step}: "
        + (", ".join(f"{key} {value:.3f}" for key, value in outcome.scores.items()) or "none")
        for stage, outcome in trained.stages.items()
    ]
    sections = [
        f"# {recipe.output.name}",
        recipe.description or f"An emoconv {recipe.task} model.",
        "## Data",
        "\n".join(data),
        "## Command",
        f"```sh\n{command}\n```",
        "## Scores on development speakers",
        "\n".join(scores),
    ]
    return "\n\n".join(sections) + "\n"
