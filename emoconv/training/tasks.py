"""From a recipe file to a trained model folder."""

import logging
import shlex
import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from emoconv.errors import EmoconvError
from emoconv.plugins import load_plugin
from emoconv.store import open_model
from emoconv.training import vocoder
from emoconv.training.conversation import group_affect, interlocutor
from emoconv.training.diffusion import stages as diffusion
from emoconv.training.diffusion.recipe import DiffusionRecipe
from emoconv.training.edit import stages as edit
from emoconv.training.edit.recipe import EditRecipe
from emoconv.training.engine.recipe import Recipe, check_recipe, merged, overridden, read_recipe
from emoconv.training.engine.run import Run, Trained
from emoconv.training.hifigan import stages as hifigan
from emoconv.training.hifigan.recipe import HifiganRecipe
from emoconv.training.prominence import task as prominence
from emoconv.training.prominence.recipe import ProminenceRecipe
from emoconv.training.recognition import stages as recognition
from emoconv.training.recognition.recipe import RecognizerRecipe
from emoconv.util.files import text_digest

log = logging.getLogger(__name__)


class TaskKind(NamedTuple):
    schema: type[Recipe]
    set_up: Callable[[Any, Run], object]  # fills the cache
    train: Callable[[Any, Run], Trained]


TASKS = {
    "recognizer": TaskKind(RecognizerRecipe, recognition.set_up, recognition.train_recognizer),
    "edit": TaskKind(EditRecipe, edit.set_up, edit.train_edit),
    "hifigan": TaskKind(HifiganRecipe, hifigan.set_up, hifigan.train_hifigan),
    "diffusion": TaskKind(DiffusionRecipe, diffusion.set_up, diffusion.train_diffusion),
    "vocoder": TaskKind(vocoder.VocoderRecipe, vocoder.set_up, vocoder.train_vocoder),
    "prominence": TaskKind(ProminenceRecipe, prominence.set_up, prominence.train_prominence),
    "group-affect": TaskKind(
        group_affect.GroupRecipe, group_affect.set_up, group_affect.train_group_affect
    ),
    "interlocutor": TaskKind(
        interlocutor.InterlocutorRecipe, interlocutor.set_up, interlocutor.train_interlocutor
    ),
}


def load_recipe(path: Path, overrides: Sequence[str] = ()) -> Recipe:
    fields = read_recipe(path, overrides)
    if str(fields.get("task")) not in TASKS:
        raise EmoconvError(f"{path}: task must be one of {', '.join(TASKS)}")
    if fields.get("plugin"):
        load_plugin(str(fields["plugin"]))
    schema = TASKS[fields["task"]].schema
    if fields.get("init") is not None:
        fields = overridden(_with_design_of(str(fields["init"]), path, schema, fields), overrides)
    return check_recipe(fields, schema, path)


def _with_design_of(
    init: str, path: Path, schema: type[Recipe], fields: dict[str, Any]
) -> dict[str, Any]:
    """Only a recipe that was written for an `init` may change that model's design."""
    stored = open_model(init, fields["task"])
    written = read_recipe(path)
    model_keys = schema.model_fields["model"].annotation.model_fields  # type: ignore[union-attr]
    keys = model_keys.keys() - schema.uninherited
    design = {key: value for key, value in stored.settings.items() if key in keys}
    if "init" in written:
        return written | {"model": merged(design, written.get("model", {}))}
    log.info(f"the design is that of {init}, in place of the recipe's `model`")
    return written | {"model": design}


def train(path: Path, overrides: Sequence[str] = ()) -> Run:
    recipe = load_recipe(path, overrides)
    with closing(Run(recipe, shlex.join(["emoconv", "train", str(path), *overrides]))) as run:
        run.finish(TASKS[recipe.task].train(recipe, run))
    return run


def extract(path: Path, overrides: Sequence[str] = ()) -> Run:
    """Fill the cache for a recipe, and leave its `output` alone."""
    recipe = load_recipe(path, [*overrides, "train.precision=fp32"])
    (cache := recipe.data.cache.expanduser()).mkdir(0o700, parents=True, exist_ok=True)
    scratch = cache / f"extracting-{text_digest(recipe.model_dump_json())[:12]}"
    recipe = recipe.model_copy(update={"output": scratch})
    with closing(Run(recipe)) as run:
        TASKS[recipe.task].set_up(recipe, run)
        run.accelerator.wait_for_everyone()
    if run.accelerator.is_main_process:
        shutil.rmtree(scratch)
    return run
