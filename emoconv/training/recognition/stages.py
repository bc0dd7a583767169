"""From a recognizer's recipe to its trained network."""

import logging
from collections.abc import Sequence
from functools import partial

import torch

from emoconv.corpora.manifest import Clip, subsample
from emoconv.emotion.scale import DIMENSIONS
from emoconv.encoders.pretrained import load_config
from emoconv.errors import EmoconvError
from emoconv.recognition.config import RecognizerConfig
from emoconv.recognition.heads import Head
from emoconv.recognition.network import RecognizerNetwork, whole_mask
from emoconv.store import DEFAULT_STEERING, open_model
from emoconv.training.engine.loop import fit
from emoconv.training.engine.run import Run, Trained
from emoconv.training.engine.start import copy_weights
from emoconv.training.recognition.dataset import RecognizerDataset
from emoconv.training.recognition.extraction import extract_inputs
from emoconv.training.recognition.recipe import RecognizerRecipe
from emoconv.training.recognition.task import RecognizerTask
from emoconv.training.recognition.teacher import taught
from emoconv.util.devices import placed

log = logging.getLogger(__name__)

# In each kind of decision, by the name of its layer: plain, Bayesian and joint.
_CATEGORY_AXES = {"weight": (0, 3), "bias": (0, 3), "third": (1, 3), "categories": (0, 0)}
_MOST_DEV_CLIPS = 2000
_STATISTICS_CLIPS = 500
_STATISTICS_FRAMES = 500  # of each


def train_recognizer(recipe: RecognizerRecipe, run: Run) -> Trained:
    task = set_up(recipe, run)
    outcome = fit(task, task.recipe.train, run.stage("recognizer"), run.accelerator)
    return Trained(task.network.config, task.network, task.dataset.train, {"recognizer": outcome})


def set_up(recipe: RecognizerRecipe, run: Run) -> RecognizerTask:
    """Fill the cache, and make the network as it is before the first step."""
    start = (
        open_model(recipe.init).network(RecognizerNetwork, RecognizerConfig)
        if recipe.init
        else None
    )
    recipe = _with_source_of_arousal(recipe, run, start)
    learned = run.train + run.dev if recipe.learn_from_dev else run.train
    dev = [] if recipe.learn_from_dev else run.dev
    ordinary = [
        clip for clip in learned if recipe.ordinary_share and not (clip.arousal or clip.emotion)
    ]
    learned, soft = taught(recipe, run, learned) if recipe.teacher else (learned, {})
    train, dev = (
        [clip for clip in each if clip.arousal or clip.emotion] for each in (learned, dev)
    )
    dev = subsample(dev, _MOST_DEV_CLIPS)
    _check_labels(recipe, train)
    if recipe.ordinary_share and not ordinary:
        raise EmoconvError("ordinary_share: needs clips without labels, such as LibriSpeech's")
    inputs = extract_inputs(recipe, run, train, dev, ordinary)
    sample = [
        inputs.copies[0][clip]["states"][None, :, :_STATISTICS_FRAMES]
        for clip in subsample(train, _STATISTICS_CLIPS)
    ]
    config = RecognizerConfig(
        **dict(recipe.model),
        encoder_width=_width(recipe, sample[0]),
        categories=_categories(recipe, train, start.config.categories if start else ()),
        dimensions=tuple(
            name
            for name, weight in zip(DIMENSIONS, recipe.loss.weights, strict=True)
            if weight and any(getattr(clip, name) for clip in train)
        ),
    )
    network = placed(RecognizerNetwork(config), run.accelerator.device)
    _measure_frames(network, sample)
    if start:
        axis = partial(_category_axis, network)
        copy_weights(network, start, axis, config.categories, start.config.categories)
    return RecognizerTask(
        network, recipe, RecognizerDataset(network, recipe, inputs, train, dev, ordinary, soft)
    )


def _category_axis(network: RecognizerNetwork, name: str) -> tuple[int, int] | None:
    for prefix, module in network.named_modules():
        if isinstance(module, Head) and name.startswith(decision := f"{prefix}.output.3."):
            layer = name.removeprefix(decision).partition(".")[0]
            return _CATEGORY_AXES.get(layer)
    return None


def _with_source_of_arousal(
    recipe: RecognizerRecipe, run: Run, start: RecognizerNetwork | None
) -> RecognizerRecipe:
    """Every recognizer gives arousal. A corpus of categories alone gets model-labelled ratings."""
    if recipe.teacher or any(clip.arousal for clip in run.train):
        return recipe
    if not any(clip.emotion for clip in run.train):
        raise EmoconvError(
            "data.manifest: a recognizer needs training clips with emotions or arousal"
        )
    teacher = recipe.init if start and not start.config.text else DEFAULT_STEERING
    log.info(f"no clip has a level of arousal, so the ratings are model-labelled by {teacher}")
    return recipe.model_copy(update={"teacher": teacher, "teacher_share": 0.0})


def _check_labels(recipe: RecognizerRecipe, train: Sequence[Clip]) -> None:
    if sum(bool(clip.arousal) for clip in train) < 2:
        raise EmoconvError("data.manifest: a recognizer needs training clips with arousal labels")
    if recipe.model.continuous and not all(clip.traces for clip in train):
        raise EmoconvError(
            "model.continuous: needs ratings over time, as recola and msp-conversation have"
        )
    fewest = {"none": 0, "student": 3}.get(recipe.loss.deviations, 1)
    if fewest and not any(
        (clip.traces if recipe.model.continuous else clip.arousal_deviation is not None)
        and (clip.raters or 1) >= fewest
        for clip in train
    ):
        raise EmoconvError(
            f"loss.deviations: {recipe.loss.deviations} needs clips with their raters' deviation"
            + (" and three or more raters" if fewest > 1 else "")
        )
    for name in recipe.model.classes:
        if not any(getattr(clip, name) for clip in train):
            raise EmoconvError(f"model.classes: no training clip has a label of {name}")


def _width(recipe: RecognizerRecipe, features: torch.Tensor) -> int:
    encoder = recipe.model.encoder
    return int(load_config(encoder.name).hidden_size) if encoder else features.shape[-1]


@torch.no_grad()
def _measure_frames(network: RecognizerNetwork, sample: Sequence[torch.Tensor]) -> None:
    """Set the mean and deviation that the heads' input is standardised with."""
    network.eval()
    moved = (features.to(network.mean.device) for features in sample)
    frames = torch.cat([network.encode(each, whole_mask(each))[0] for each in moved], 1).float()
    # A sample's place in its frame means nothing.
    axes = (1, 2) if network.config.features == "waveform" else (1,)
    network.mean.copy_(frames.mean(axes, keepdim=True))
    network.deviation.copy_(frames.std(axes, keepdim=True) + 1e-3)


def _categories(
    recipe: RecognizerRecipe, train: Sequence[Clip], known: Sequence[str]
) -> tuple[str, ...]:
    """Those that are `known` from another model need no clips."""
    present = {clip.emotion for clip in train if clip.emotion} | {*known}
    if isinstance(recipe.categories, bool):
        return tuple(sorted(present)) if recipe.categories else ()
    if lacking := set(recipe.categories) - present:
        raise EmoconvError(f"categories: no training clip is labelled {min(lacking)}")
    return tuple(sorted(set(recipe.categories)))
