"""One run of a recipe: its clips, its folder, and the model that it leaves there."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from filelock import FileLock, Timeout

from emoconv.corpora.manifest import Clip, read_as_written, read_manifests
from emoconv.errors import EmoconvError, first_line
from emoconv.store import save_model
from emoconv.training.engine.cache import FeatureCache
from emoconv.training.engine.digests import clip_digests
from emoconv.training.engine.loop import Outcome
from emoconv.training.engine.recipe import Recipe
from emoconv.training.engine.record import RunRecord
from emoconv.util.devices import join_processes
from emoconv.util.settings import Settings
from emoconv.util.watchdog import deadline

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    config: Settings
    network: torch.nn.Module
    clips: Sequence[Clip]
    stages: Mapping[str, Outcome]


class Run:
    """Holds no test clips, so that no task can learn from them."""

    def __init__(self, recipe: Recipe, command: str = "") -> None:
        self.recipe, self.output = recipe, recipe.output.expanduser()
        self._record = RunRecord(self.stage("recipe.json"))
        if not self._record.path.exists() and any(self.output.glob("[!.]*")):
            raise EmoconvError(f"{self.output}: is neither empty nor a run; choose another output")
        self.accelerator = _start_accelerator(recipe)
        self._lock = FileLock(self.output / ".lock", blocking=False)
        self.train, self.dev = self._read_clips()
        if not self.train:
            raise EmoconvError("data.manifest: has no clips in the train split")
        if not self.dev:
            log.warning(
                "data.manifest has no dev clips: nothing is validated, the last checkpoint is kept"
            )
        self.digests = clip_digests(self.train + self.dev, recipe.data.cache)
        with deadline(recipe.train.long_patience_minutes):
            self.accelerator.wait_for_everyone()  # all have looked at the folder before it changes
            if self.accelerator.is_main_process:
                self._claim_output(command)
            self.accelerator.wait_for_everyone()
        torch.manual_seed(recipe.train.seed)

    def stage(self, name: str) -> Path:
        return self.output / "training" / name

    def has_checkpoint(self) -> bool:
        return any(self.output.glob("training/*/last.pt"))

    def cache(self, name: str, settings: Mapping[str, Any]) -> FeatureCache:
        """`settings` holds all that the features depend on, but the audio."""
        return FeatureCache(self.recipe.data.cache, name, settings, self.digests)

    def _read_clips(self) -> tuple[list[Clip], list[Clip]]:
        """A run keeps the spelling of the emotions that it began with, and so their order."""
        paths = [path.expanduser() for path in self.recipe.data.manifest]
        train, dev = _train_and_dev(read_manifests(paths))
        if self.has_checkpoint() and not self._record.has_clips(train + dev):
            return _train_and_dev(read_as_written(paths))
        return train, dev

    def _claim_output(self, command: str) -> None:
        try:
            self._lock.acquire()
        except Timeout:
            raise EmoconvError(f"{self.output}: another run is training into it") from None
        try:
            self._record.begin(
                self.recipe, self.train + self.dev, self.digests, command, self.has_checkpoint()
            )
        except EmoconvError:
            self.close()
            raise

    def finish(self, trained: Trained) -> None:
        if self.accelerator.is_main_process:
            recipe = self.recipe
            card = _card(self.recipe, trained, self.train, self._record.commands)
            save_model(
                self.output, recipe.task, recipe.description, trained.config, trained.network, card
            )
            self._record.finish()
        with deadline(self.recipe.train.long_patience_minutes):
            self.accelerator.wait_for_everyone()

    def close(self) -> None:
        self._lock.release()


def _train_and_dev(clips: Sequence[Clip]) -> tuple[list[Clip], list[Clip]]:
    train, dev = ([clip for clip in clips if clip.split == split] for split in ("train", "dev"))
    return train, dev


def _start_accelerator(recipe: Recipe) -> Accelerator:
    precision = recipe.train.precision
    try:
        accelerator = join_processes(
            recipe.device, "no" if precision == "fp32" else precision, recipe.train.patience_minutes
        )
    except ValueError as error:
        raise EmoconvError(f"train.precision: {first_line(error)}") from error
    if precision == "fp16" and accelerator.device.type == "cpu":
        raise EmoconvError("train.precision: fp16 needs a GPU; on a CPU use fp32 or bf16")
    return accelerator


def _card(recipe: Recipe, trained: Trained, given: Sequence[Clip], commands: Sequence[str]) -> str:
    counts = Counter(clip.corpus for clip in trained.clips)
    data = [f"- {corpus}: {count} training clips" for corpus, count in counts.items()]
    unrated = sum(clip.arousal is None for clip in trained.clips)
    if getattr(recipe, "teacher", None):
        data.append("- The ratings are in part model-labelled, by the recipe's teacher.")
    elif unrated and recipe.task in ("edit", "hifigan", "diffusion"):
        data.append(f"- The levels of {unrated} clips are model-labelled.")
    elif recipe.task == "recognizer" and not any(clip.arousal for clip in given):
        data.append("- The ratings are model-labelled, as the clips have categories alone.")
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
        "\n".join(["```sh", *commands, "```"]),
        "## Scores on development speakers",
        "\n".join(scores),
    ]
    return "\n\n".join(sections) + "\n"
