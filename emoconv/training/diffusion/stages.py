"""A diffusion recipe from start to end."""

import numpy as np
import torch
from safetensors.torch import load_file

from emoconv.dsp.mel import SPEECHT5_MEL
from emoconv.errors import EmoconvError
from emoconv.models.diffusion.network import DiffusionConfig, DiffusionNetwork
from emoconv.models.diffusion.targets import target_table
from emoconv.models.vocoders import VOCODERS
from emoconv.store import WEIGHTS, open_model
from emoconv.training.critic.terms import Critic
from emoconv.training.data.extraction import Extra, extract_features
from emoconv.training.data.features import CachedFeatures
from emoconv.training.diffusion.dataset import DiffusionDataset
from emoconv.training.diffusion.recipe import DiffusionRecipe
from emoconv.training.diffusion.speaking import Speaking
from emoconv.training.diffusion.task import DiffusionTask
from emoconv.training.engine.loop import fit
from emoconv.training.engine.run import Run, Trained
from emoconv.training.engine.warm_up import fit_warm_up
from emoconv.training.initialising import found_settings, initialise, set_statistics
from emoconv.training.prosody.length import calibrate_length


def train_diffusion(recipe: DiffusionRecipe, run: Run) -> Trained:
    network, task = set_up(recipe, run)
    folder = run.stage("score")
    fit_warm_up(task, recipe.warm_up, folder, run)
    outcome = fit(task, recipe.train, folder, run.accelerator)
    outcome.scores.update(
        calibrate_length(network.prosody, run, task.features.whole, task.features.level)
    )
    return Trained(network.config, network, run.train, {"score": outcome})


def set_up(recipe: DiffusionRecipe, run: Run) -> tuple[DiffusionNetwork, DiffusionTask]:
    """Fill the cache, and make the untrained network with its targets."""
    model = recipe.model
    mel = SPEECHT5_MEL
    if vocoder := VOCODERS.get(model.output.kind):
        vocoder(model.output, mel := vocoder.mel, torch.device("cpu"))  # fails now, not after days
    wanted: dict[Extra, bool] = {"f0": model.pitch, "frames": model.takes_frames}
    extras: list[Extra] = ["speech", "emotion", "prediction", *filter(wanted.get, wanted)]
    extracted = extract_features(run, recipe, model, extras)
    features = extracted.features
    width = len(extracted.features.emotion(run.train[0]))
    torch.manual_seed(recipe.train.seed)
    found = found_settings(extracted, run)
    network = DiffusionNetwork(
        DiffusionConfig(**dict(model), **found, emotion_width=width, mel=mel)
    )
    set_statistics(
        network.score.emotion_mean, network.score.emotion_deviation, features.emotion, run
    )
    initialise(network, extracted, run, recipe.init)
    if recipe.init:
        _check_recognizer(recipe.init, network)
    else:
        network.targets.copy_(_targets(recipe, run, features))
    dataset = DiffusionDataset(recipe, mel, features, run)
    speaking = Speaking(network, run.accelerator.device) if recipe.has_critic else None
    critic = Critic(recipe, extracted, run)
    return network, DiffusionTask(network, recipe, dataset, critic, speaking)


def _check_recognizer(init: str, network: DiffusionNetwork) -> None:
    theirs = load_file(open_model(init).folder / WEIGHTS)
    ours = network.state_dict()
    carried = [name for name in {*theirs, *ours} if name.startswith("recognizer.")]
    if not all(
        name in theirs and name in ours and theirs[name].equal(ours[name]) for name in carried
    ):
        raise EmoconvError(f"recognizer: must be the one whose embeddings {init} has learned")


def _targets(recipe: DiffusionRecipe, run: Run, features: CachedFeatures) -> torch.Tensor:
    labels, prediction = (
        np.array([*map(each, run.train)]) for each in (features.level, features.predicted_level)
    )
    if len(set(np.floor(labels + 0.5))) < 2:
        raise EmoconvError("data.manifest: needs training clips at two levels of arousal or more")
    return target_table(
        labels, prediction, lambda index: features.emotion(run.train[index]), recipe.top_share
    )
