"""An edit recipe from start to end."""

import torch

from emoconv.converters.edit.network import EditConfig, EditNetwork
from emoconv.training.data.extraction import extract_features
from emoconv.training.edit.dataset import ArousalDataset, EmotionDataset
from emoconv.training.edit.emotions import EmotionTask, emotion_levels
from emoconv.training.edit.filter import ArousalTask, FilterTask
from emoconv.training.edit.recipe import EditRecipe
from emoconv.training.engine.loop import fit
from emoconv.training.engine.run import Run, Trained
from emoconv.training.initialising import found_settings, initialise
from emoconv.training.prosody.dataset import ProsodyDataset
from emoconv.training.prosody.length import calibrate_length
from emoconv.training.prosody.task import ProsodyTask


def train_edit(recipe: EditRecipe, run: Run) -> Trained:
    model = recipe.model
    extracted = extract_features(run, recipe, model, ["f0", "prediction", "speech", "frames"])
    features, encoders, _ = extracted
    levels = emotion_levels(model.tones, extracted, run) if model.tones else {}
    torch.manual_seed(recipe.train.seed)
    network = EditNetwork(
        EditConfig(**dict(model), **found_settings(extracted, run), emotion_levels=levels)
    )
    initialise(network, extracted, run)
    task = ProsodyTask(network.prosody, ProsodyDataset(recipe.prosody, features, run, f0=True))
    stages = {"prosody": fit(task, recipe.train, run.stage("prosody"), run.accelerator)}
    stages["prosody"].scores.update(
        calibrate_length(network.prosody, run, features.whole, features.level)
    )
    filters: dict[str, FilterTask] = {
        "filter": ArousalTask(
            network.filter, ArousalDataset(network, recipe, features, run), encoders
        )
    }
    if network.emotion_filter:
        dataset = EmotionDataset(network, recipe, features, run)
        dataset.categories = encoders.recognizer.categories
        filters["tones"] = EmotionTask(network.emotion_filter, dataset, encoders)
    settings = recipe.train.model_copy(update={"batch_size": recipe.filter.batch_size})
    for name, each in filters.items():
        stages[name] = fit(each, settings, run.stage(name), run.accelerator)
    return Trained(network.config, network, run.train, stages)
