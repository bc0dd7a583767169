"""A diffusion recipe from start to end."""

import numpy as np
import torch

from emoconv.converters.diffusion.network import DiffusionConfig, DiffusionNetwork
from emoconv.converters.diffusion.targets import target_table
from emoconv.converters.diffusion.vocoders import SPEECHT5_MEL, SpeechT5Vocoder
from emoconv.errors import EmoconvError
from emoconv.training.data.extraction import Extra, extract_features
from emoconv.training.data.features import CachedFeatures
from emoconv.training.diffusion.dataset import DiffusionDataset
from emoconv.training.diffusion.recipe import DiffusionRecipe
from emoconv.training.diffusion.task import DiffusionTask
from emoconv.training.engine.loop import fit
from emoconv.training.engine.run import Run, Trained
from emoconv.training.initialising import found_settings, initialise, set_statistics
from emoconv.training.prosody.length import calibrate_length


def train_diffusion(recipe: DiffusionRecipe, run: Run) -> Trained:
    network, task = set_up(recipe, run)
    outcome = fit(task, recipe.train, run.stage("score"), run.accelerator)
    outcome.scores.update(
        calibrate_length(network.prosody, run, task.features.whole, task.features.level)
    )
    return Trained(network.config, network, run.train, {"score": outcome})


def set_up(recipe: DiffusionRecipe, run: Run) -> tuple[DiffusionNetwork, DiffusionTask]:
    """Fill the cache, and make the untrained network with its targets."""
    model = recipe.model
    if model.output.kind == "speecht5":  # now, rather than after days of training
        SpeechT5Vocoder(model.output.vocoder, SPEECHT5_MEL, torch.device("cpu"))
    extras: list[Extra] = ["speech", "emotion", "prediction"]
    extracted = extract_features(run, recipe, model, [*extras, "f0"] if model.pitch else extras)
    features, width = extracted.features, len(extracted.features.emotion(run.train[0]))
    torch.manual_seed(recipe.train.seed)
    network = DiffusionNetwork(
        DiffusionConfig(**dict(model), **found_settings(extracted, run), emotion_width=width)
    )
    initialise(network, extracted, run)
    set_statistics(
        network.score.emotion_mean, network.score.emotion_deviation, features.emotion, run
    )
    network.targets.copy_(_targets(recipe, run, features))
    return network, DiffusionTask(
        network, recipe, DiffusionDataset(recipe, network.config.mel, features, run)
    )


def _targets(recipe: DiffusionRecipe, run: Run, features: CachedFeatures) -> torch.Tensor:
    labels, prediction = (
        np.array([*map(each, run.train)]) for each in (features.level, features.predicted_level)
    )
    if len(set(np.floor(labels + 0.5))) < 2:
        raise EmoconvError("data.manifest: needs training clips at two levels of arousal or more")
    return target_table(
        labels, prediction, lambda index: features.emotion(run.train[index]), recipe.top_share
    )
