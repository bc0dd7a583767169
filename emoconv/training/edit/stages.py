"""An edit recipe from start to end."""

import torch

from emoconv.converters.edit.network import EditConfig, EditNetwork
from emoconv.training.durations import calibrate_length
from emoconv.training.edit.filter import ArousalTask, FilterTask
from emoconv.training.edit.recipe import EditRecipe
from emoconv.training.edit.tones import ToneTask, emotion_levels
from emoconv.training.loop import fit
from emoconv.training.parts import CachedParts, Extra
from emoconv.training.prosody import ProsodyTask
from emoconv.training.run import Run, Trained


def train_edit(recipe: EditRecipe, run: Run) -> Trained:
    model = recipe.model
    extras: list[Extra] = ["pitch", "heard", "speech"]
    parts = CachedParts(run, recipe, model, [*extras, "frames"] if model.filter.content else extras)
    levels = emotion_levels(model.tones, parts, run) if model.tones else {}
    torch.manual_seed(recipe.train.seed)
    network = EditNetwork(EditConfig(**dict(model), **parts.found(), emotion_levels=levels))
    parts.equip(network)
    task = ProsodyTask(network.prosody, recipe.prosody, parts, run)
    stages = {"prosody": fit(task, recipe.train, run.stage("prosody"), run.accelerator)}
    stages["prosody"].scores.update(
        calibrate_length(network.prosody, run, parts.whole, parts.level)
    )
    filters: dict[str, FilterTask] = {
        "filter": ArousalTask(network.filter, network, recipe, parts, run)
    }
    if model.tones:
        filters["tones"] = ToneTask(network, recipe, parts, run)
    settings = recipe.train.model_copy(update={"batch_size": recipe.filter.batch_size})
    for name, each in filters.items():
        stages[name] = fit(each, settings, run.stage(name), run.accelerator)
    return Trained(network.config, network, run.train, stages)
