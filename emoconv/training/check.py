"""`train --check`: what would stop a recipe, and what it will take, from a few real steps."""

import json
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import torch

from emoconv.corpora.manifest import Clip, read_manifests, subsample, write_manifest
from emoconv.corpora.sound import read_clip
from emoconv.errors import EmoconvError
from emoconv.training.downloads import describe_download, missing_downloads
from emoconv.training.engine.loop import Pace
from emoconv.training.engine.recipe import Recipe
from emoconv.training.engine.run import Run
from emoconv.training.tasks import TASKS, load_recipe
from emoconv.util.devices import join_processes
from emoconv.util.files import text_digest

_STEPS = 4
_DECODED, _NAMED = 200, 5  # of the clips, and of those that fail
_CLIPS_A_KIND, _FEWEST_CLIPS = 2, 16  # that the trial takes
_OF_SOUND = ("recognizer", "edit", "hifigan", "diffusion", "vocoder", "prominence")


class Findings(NamedTuple):
    problems: list[str]
    facts: list[str]


def check(path: Path, overrides: Sequence[str]) -> Findings:
    """It leaves the recipe's output and cache as they are."""
    recipe, found = load_recipe(path, overrides), Findings([], [])
    for name in missing_downloads(recipe):
        try:
            found.facts.append(f"to download: {describe_download(name)}")
        except EmoconvError as error:
            found.problems.append(str(error))
    clips = []
    for manifest in recipe.data.manifest:
        try:
            clips += [
                each for each in read_manifests([manifest.expanduser()]) if each.split != "test"
            ]
        except EmoconvError as error:
            found.problems.append(str(error))
    if clips:
        found.problems.extend([*_audio_problems(recipe, clips), *_label_problems(recipe, clips)])
    output = recipe.output.expanduser()
    if any(output.glob("[!.]*")) and not (output / "training" / "recipe.json").exists():
        found.problems.append(f"{output}: is neither empty nor a run; choose another output")
    if not found.problems:
        try:
            _try_out(path, overrides, recipe, clips, found)
        except (EmoconvError, torch.OutOfMemoryError) as error:
            found.problems.append(str(error))
    return found


def _audio_problems(recipe: Recipe, clips: Sequence[Clip]) -> Iterator[str]:
    """Every file is looked for, and a sample of them is decoded."""
    if missing := sorted({str(clip.audio) for clip in clips if not clip.audio.is_file()}):
        yield f"{len(missing)} audio files are missing: {', '.join(missing[:_NAMED])}"
    if recipe.task in _OF_SOUND:
        for clip in subsample([clip for clip in clips if clip.audio.is_file()], _DECODED):
            try:
                read_clip(clip)
            except EmoconvError as error:
                yield str(error)


def _label_problems(recipe: Recipe, clips: Sequence[Clip]) -> Iterator[str]:
    train = [clip for clip in clips if clip.split == "train"]
    if not train:
        yield "data.manifest: has no clips in the train split"
    is_taught = getattr(recipe, "teacher", None) or any(
        each.arousal or each.emotion for each in train
    )
    if recipe.task == "recognizer" and not is_taught:
        yield "data.manifest: a recognizer needs training clips with emotions or arousal"
    for key in ("categories", "emotions"):
        wanted = getattr(recipe, key, None)
        if isinstance(wanted, tuple) and not recipe.init:
            for name in sorted({*wanted} - {clip.emotion for clip in train}):
                yield f"{key}: no training clip is labelled {name}"


def _try_out(
    path: Path, overrides: Sequence[str], recipe: Recipe, clips: Sequence[Clip], found: Findings
) -> None:
    precision = recipe.train.precision
    accelerator = join_processes(recipe.device, "no" if precision == "fp32" else precision)
    (cache := recipe.data.cache.expanduser()).mkdir(0o700, parents=True, exist_ok=True)
    scratch = cache / f"checking-{text_digest(recipe.model_dump_json())[:12]}"
    few = _few(recipe, clips)
    if accelerator.is_main_process:
        shutil.rmtree(scratch, ignore_errors=True)
        write_manifest(scratch / "clips.jsonl", few)
    accelerator.wait_for_everyone()
    keys = [f"data.manifest={json.dumps([str(scratch / 'clips.jsonl')])}", f"train.steps={_STEPS}"]
    keys += [f"data.cache={scratch / 'cache'}", f"output={scratch / 'run'}"]
    keys += [f"train.validate_every={_STEPS}"]
    trial = load_recipe(path, [*overrides, *keys])
    try:
        with closing(Run(trial)) as run:
            # The second time, the features are there, and only the models are loaded.
            extracting = _seconds_to_set_up(trial, run) - _seconds_to_set_up(trial, run)
            TASKS[trial.task].train(trial, run)
            accelerator.wait_for_everyone()
        share = _seconds_of(few) / _seconds_of(clips)
        found.facts.extend(_costs(recipe, scratch, max(extracting, 0) / share, accelerator.device))
        needs = {cache: _size(scratch / "cache") / share, recipe.output: 2 * _size(scratch / "run")}
        _check_disk(needs, found)
        accelerator.wait_for_everyone()
    finally:
        if accelerator.is_main_process:
            shutil.rmtree(scratch, ignore_errors=True)


def _few(recipe: Recipe, clips: Sequence[Clip]) -> list[Clip]:
    """Of each split, corpus and label, and of few speakers, as some tasks compare their clips."""
    if recipe.task not in _OF_SOUND[:-1]:
        return list(clips)
    kinds = defaultdict(list)
    for clip in sorted(clips, key=lambda clip: clip.voice):
        kinds[clip.split, clip.corpus, clip.emotion, round(clip.arousal or 0)].append(clip)
    count = max(_CLIPS_A_KIND, _FEWEST_CLIPS // len(kinds))
    return [clip for kind in kinds.values() for clip in kind[:count]]


def _seconds_to_set_up(recipe: Recipe, run: Run) -> float:
    start = time.perf_counter()
    TASKS[recipe.task].set_up(recipe, run)
    return time.perf_counter() - start


def _costs(recipe: Recipe, scratch: Path, extracting: float, device: torch.device) -> Iterator[str]:
    training = 0.0
    for file in sorted(scratch.glob(f"run/training/*/{Pace.FILE}")):
        pace = Pace.read(file)
        training += pace.seconds_a_step * pace.steps * recipe.train.steps / _STEPS
        size = f"{pace.parameters / 1e6:.2f} million parameters"
        yield f"{file.parent.name}: {size}, {pace.seconds_a_step:.3f} s a step on {device}"
    if device.type == "cuda":
        yield f"peak memory: {torch.cuda.max_memory_reserved(device) / 1e9:.1f} GB on the GPU"
    elif sys.platform != "win32":
        import resource

        unit = 1 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
        yield f"peak memory: {peak / 1e9:.1f} GB"
    yield f"extraction into an empty cache: about {extracting / 3600:.2f} hours"
    yield f"training: about {training / 3600:.2f} hours"


def _check_disk(needs: dict[Path, float], found: Findings) -> None:
    by_disk: dict[int, tuple[Path, float]] = {}
    for folder, size in needs.items():
        found.facts.append(f"disk: about {size / 1e9:.2f} GB in {folder}")
        place = folder.expanduser().absolute()
        existing = next(each for each in (place, *place.parents) if each.exists())
        disk = existing.stat().st_dev
        by_disk[disk] = existing, size + by_disk.get(disk, (existing, 0))[1]
    for folder, size in by_disk.values():
        if size > (free := shutil.disk_usage(folder).free):
            found.problems.append(
                f"{folder}: has {free / 1e9:.1f} GB free, of {size / 1e9:.1f} needed"
            )


def _seconds_of(clips: Sequence[Clip]) -> float:
    return sum(clip.seconds or 1 for clip in clips)


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
