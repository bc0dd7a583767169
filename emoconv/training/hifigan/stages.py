"""A HiFi-GAN recipe from start to end."""

import torch

from emoconv.models.hifigan.network import HifiganConfig, HifiganNetwork
from emoconv.training.critic.terms import Critic
from emoconv.training.data.extraction import Extra, extract_features
from emoconv.training.engine.run import Run, Trained
from emoconv.training.hifigan.dataset import HifiganDataset
from emoconv.training.hifigan.discriminators import Discriminators
from emoconv.training.hifigan.gan import fit_gan
from emoconv.training.hifigan.recipe import HifiganRecipe
from emoconv.training.hifigan.task import HifiganTask
from emoconv.training.initialising import found_settings, initialise
from emoconv.training.prosody.length import calibrate_length


def train_hifigan(recipe: HifiganRecipe, run: Run) -> Trained:
    network, task, discriminators = set_up(recipe, run)
    outcome = fit_gan(task, network.synthesizer.generator, discriminators, recipe.warm_up, run)
    outcome.scores.update(calibrate_length(network.prosody, run, task.whole, task.features.level))
    return Trained(network.config, network, run.train, {"adversarial": outcome})


def set_up(recipe: HifiganRecipe, run: Run) -> tuple[HifiganNetwork, HifiganTask, Discriminators]:
    """Fill the cache, and make the untrained networks."""
    model = recipe.model
    wanted: dict[Extra, bool] = {
        "speech": True,
        "f0": model.generator.uses_pitch,
        "frames": model.takes_frames,
    }
    extracted = extract_features(
        run, recipe, model, [extra for extra, needed in wanted.items() if needed]
    )
    torch.manual_seed(recipe.train.seed)
    network = HifiganNetwork(HifiganConfig(**dict(model), **found_settings(extracted, run)))
    initialise(network, extracted, run, recipe.init)
    discriminators = Discriminators(recipe.discriminators)
    dataset = HifiganDataset(recipe, extracted.features, run)
    task = HifiganTask(network, recipe, dataset, Critic(recipe, extracted, run))
    return network, task, discriminators
