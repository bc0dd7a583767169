"""An edit recipe from start to end."""

from collections.abc import Mapping

import numpy as np
import torch

from emoconv.converters.edit.conditioning import STATE_TERMS, EmotionPoint
from emoconv.converters.edit.network import EditConfig, EditNetwork
from emoconv.corpora.manifest import subsample
from emoconv.emotion.scale import MIDDLE
from emoconv.encoders.speech import SpeechEncoder
from emoconv.errors import EmoconvError
from emoconv.recognition.loading import load_recognizer
from emoconv.store import open_model
from emoconv.training.data.extraction import load_steering
from emoconv.training.edit.dataset import EditDataset
from emoconv.training.edit.extraction import EditInputs
from emoconv.training.edit.recipe import EditRecipe
from emoconv.training.edit.style import fit_style
from emoconv.training.edit.task import EditTask
from emoconv.training.engine.loop import Outcome, fit
from emoconv.training.engine.run import Run, Trained
from emoconv.training.engine.start import copy_weights
from emoconv.training.engine.task import Scores
from emoconv.training.movement import learn_movement


def train_edit(recipe: EditRecipe, run: Run) -> Trained:
    network, task, style_scores = set_up(recipe, run)
    outcome = fit(task, recipe.train, run.stage("envelope"), run.accelerator)
    return Trained(
        network.config, network, run.train, {"style": Outcome(0, style_scores), "envelope": outcome}
    )


def set_up(recipe: EditRecipe, run: Run) -> tuple[EditNetwork, EditTask, Scores]:
    """Fill the cache, fit the style, and make the untrained envelope network."""
    device = run.accelerator.device
    steering = load_steering(recipe.steering, device)
    carried = load_recognizer(recipe.recognizer)
    inputs = EditInputs(recipe, run, steering, run.train + subsample(run.dev, recipe.dev_segments))
    encoder = SpeechEncoder(recipe.encoder, device)
    start = open_model(recipe.init).network(EditNetwork, EditConfig) if recipe.init else None
    known = start.config.emotions if start else {}
    config = EditConfig(
        **dict(recipe.model),
        recognizer=carried.config or str(carried.pretrained),
        emotions=_emotion_points(recipe, inputs, run, known),
        valence="valence" in steering.dimensions or any(clip.valence for clip in run.train),
        steered_by=recipe.encoder.name,
    )
    torch.manual_seed(recipe.train.seed)
    network = EditNetwork(config)
    if network.recognizer:
        network.recognizer.load_state_dict(carried.network.state_dict())
    if start:
        copy_weights(network, start, _emotion_axis, [*config.emotions], [*known])
    scores = fit_style(network.style, inputs, run, config.emotions, recipe.style_prior)
    dataset = EditDataset(network, recipe, inputs, run, steering.categories)
    movement = learn_movement(run, inputs, encoder, recipe.pairs, [*config.emotions])
    return network, EditTask(network.envelope, dataset, movement, encoder, steering), scores


def _emotion_axis(name: str) -> tuple[int, int] | None:
    return (0, STATE_TERMS) if name == "style.slopes" or name.endswith("changes") else None


def _emotion_points(
    recipe: EditRecipe, inputs: EditInputs, run: Run, known: Mapping[str, EmotionPoint]
) -> dict[str, EmotionPoint]:
    """Where the clips of each emotion lie, each corpus by its weight, or else where `known`."""
    present = sorted({clip.emotion for clip in run.train if clip.emotion} - {"other"} | {*known})
    points = {}
    for name in present if recipe.emotions is None else recipe.emotions:
        clips = subsample([clip for clip in run.train if clip.emotion == name], 2000)
        if not clips and name in known:
            points[name] = known[name]
            continue
        if not clips:
            raise EmoconvError(f"emotions: no training clip is labelled {name}")
        ratings = [(each.arousal, each.valence or MIDDLE) for each in map(inputs.labels, clips)]
        weights = [recipe.data.corpus_weights.get(clip.corpus, 1.0) for clip in clips]
        arousal, valence = np.average(ratings, axis=0, weights=weights).round(2).tolist()
        points[name] = EmotionPoint(arousal=arousal, valence=valence)
    return points
