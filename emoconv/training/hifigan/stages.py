"""A HiFi-GAN recipe from start to end."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn
from torch.nn.utils import parametrize
from torch.nn.utils.parametrizations import weight_norm

from emoconv.converters.hifigan.network import HifiganConfig, HifiganNetwork
from emoconv.training.data.extraction import Extra, extract_features
from emoconv.training.engine.checkpoints import LAST
from emoconv.training.engine.loop import fit
from emoconv.training.engine.run import Run, Trained
from emoconv.training.engine.task import Adversary
from emoconv.training.hifigan.dataset import HifiganDataset
from emoconv.training.hifigan.discriminators import Discriminators
from emoconv.training.hifigan.recipe import HifiganRecipe
from emoconv.training.hifigan.task import HifiganTask
from emoconv.training.initialising import found_settings, initialise
from emoconv.training.prosody.length import calibrate_length


def train_hifigan(recipe: HifiganRecipe, run: Run) -> Trained:
    network, task, discriminators = set_up(recipe, run)
    folder = run.stage("adversarial")
    with _weight_normalised(network.synthesizer.generator):
        if recipe.warm_up and not (folder / LAST).exists():
            _warm_up(network, task, recipe, run)
        outcome = fit(
            task,
            recipe.train,
            folder,
            run.accelerator,
            Adversary(discriminators, task.discriminator_batch),
        )
    outcome.scores.update(calibrate_length(network.prosody, run, task.whole, task.features.level))
    return Trained(network.config, network, run.train, {"adversarial": outcome})


def set_up(recipe: HifiganRecipe, run: Run) -> tuple[HifiganNetwork, HifiganTask, Discriminators]:
    """Fill the cache, and make the untrained networks."""
    model = recipe.model
    wanted: dict[Extra, bool] = {"speech": True, "f0": model.uses_pitch, "frames": model.aligner}
    extracted = extract_features(
        run, recipe, model, [extra for extra, needed in wanted.items() if needed]
    )
    torch.manual_seed(recipe.train.seed)
    network = HifiganNetwork(HifiganConfig(**dict(model), **found_settings(extracted, run)))
    initialise(network, extracted, run)
    discriminators = Discriminators(recipe.discriminators)
    dataset = HifiganDataset(recipe, extracted.features, run)
    task = HifiganTask(network, recipe, dataset, extracted.encoders.recognizer, discriminators)
    return network, task, discriminators


def _warm_up(network: HifiganNetwork, task: HifiganTask, recipe: HifiganRecipe, run: Run) -> None:
    assert recipe.warm_up
    changes = recipe.warm_up.model_dump(exclude={"length"})
    changes["steps"] = math.ceil(recipe.warm_up.length * recipe.train.steps)
    spectral = HifiganTask(network, recipe, task.dataset, task.recognizer)
    fit(spectral, recipe.train.model_copy(update=changes), run.stage("warm-up"), run.accelerator)
    task.load_state_dict(spectral.state_dict())


@contextmanager
def _weight_normalised(generator: nn.Module) -> Iterator[None]:
    """HiFi-GAN's convolutions train so; the stored model has their plain weights."""
    layers = [
        each for each in generator.modules() if isinstance(each, nn.Conv2d | nn.ConvTranspose2d)
    ]
    for layer in layers:
        weight_norm(layer)
    yield
    for layer in layers:
        parametrize.remove_parametrizations(layer, "weight")
