"""From a recipe file to a trained model folder."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from emoconv.errors import EmoconvError
from emoconv.training.diffusion.recipe import DiffusionRecipe
from emoconv.training.diffusion.stages import train_diffusion
from emoconv.training.edit.recipe import EditRecipe
from emoconv.training.edit.stages import train_edit
from emoconv.training.engine.recipe import Recipe, check_recipe, read_recipe
from emoconv.training.engine.run import Run, Trained
from emoconv.training.hifigan.recipe import HifiganRecipe
from emoconv.training.hifigan.stages import train_hifigan
from emoconv.training.recognition.recipe import RecognizerRecipe
from emoconv.training.recognition.stages import train_recognizer

TASKS: dict[str, tuple[type[Recipe], Callable[[Any, Run], Trained]]] = {
    "recognizer": (RecognizerRecipe, train_recognizer),
    "edit": (EditRecipe, train_edit),
    "hifigan": (HifiganRecipe, train_hifigan),
    "diffusion": (DiffusionRecipe, train_diffusion),
}


def load_recipe(path: Path, overrides: Sequence[str] = ()) -> Recipe:
    fields = read_recipe(path, overrides)
    if str(fields.get("task")) not in TASKS:
        raise EmoconvError(f"{path}: task must be one of {', '.join(TASKS)}")
    return check_recipe(fields, TASKS[fields["task"]][0], path)


def train(path: Path, overrides: Sequence[str] = ()) -> Run:
    recipe = load_recipe(path, overrides)
    with closing(Run(recipe, shlex.join(["emoconv", "train", str(path), *overrides]))) as run:
        run.finish(TASKS[recipe.task][1](recipe, run))
    return run
