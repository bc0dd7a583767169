"""An interlocutor recipe from start to end."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from sklearn.ensemble import RandomForestClassifier
from torch.nn import functional as F

from emoconv.conversation.interlocutor import (
    Forest,
    InterlocutorConfig,
    InterlocutorNetwork,
    InterlocutorSettings,
    forest_inputs,
    load_interlocutor_model,
    windows_of,
)
from emoconv.conversation.linguistic import FEATURES, linguistic_features
from emoconv.conversation.transcripts import DEFAULT_WHISPER, is_textgrid, read_words
from emoconv.corpora.manifest import Clip
from emoconv.encoders.pretrained import CheckpointName, pinned
from emoconv.encoders.transcriber import Transcriber, language_code
from emoconv.errors import EmoconvError
from emoconv.training.engine.loop import Outcome, fit
from emoconv.training.engine.recipe import Recipe
from emoconv.training.engine.run import Run, Trained
from emoconv.training.engine.start import copy_weights
from emoconv.training.engine.task import Batch, Dataset, Scores, Task, Terms
from emoconv.util.progress import progress

_SHUFFLES = 5
_LEAF_WINDOWS = 20  # a talk's windows overlap, and a smaller leaf would learn single talks


class InterlocutorRecipe(Recipe):
    model: InterlocutorSettings = InterlocutorSettings()
    whisper: CheckpointName = DEFAULT_WHISPER  # for the clips that are sound


class InterlocutorDataset(Dataset):
    def __init__(self, recipe: InterlocutorRecipe, language: str, run: Run) -> None:
        self.train, self.dev = run.train, run.dev
        self.probabilities = 0.5 / np.bincount(labels := is_human(run.train))[labels]
        clips = run.train + run.dev
        keys = [clip.key for clip in clips]
        self._talks = dict(zip(keys, talks_of(clips, language, recipe, run), strict=True))

    def talks(self, clips: Sequence[Clip]) -> list[torch.Tensor]:
        """Each (steps, features)."""
        return [self._talks[clip.key] for clip in clips]

    def batch(self, clips: Sequence[Clip], random: np.random.Generator) -> Batch:
        windows = [windows_of(talk, 1) for talk in self.talks(clips)]
        return {
            "windows": torch.stack([each[random.integers(len(each))] for each in windows]),
            "human": torch.from_numpy(is_human(clips)).float(),
        }


def talks_of(
    clips: Sequence[Clip], language: str, recipe: InterlocutorRecipe, run: Run
) -> list[torch.Tensor]:
    """Each one's (steps, features). Those of sound are cached, as Whisper is slow."""
    whisper = cache(lambda: Transcriber(recipe.whisper, run.accelerator.device))

    def found(clip: Clip) -> torch.Tensor:
        words = read_words(clip.audio, language, whisper)
        return torch.from_numpy(linguistic_features(words, language))

    def cached(clip: Clip) -> torch.Tensor:
        kept = run.cache("linguistic", {"whisper": pinned(recipe.whisper), "language": language})
        if clip not in kept:
            kept.create()
            kept[clip] = {"features": found(clip)}
        return kept[clip]["features"]

    bar = progress(clips, "words", leave=False)
    return [found(clip) if is_textgrid(clip.audio) else cached(clip) for clip in bar]


def is_human(clips: Sequence[Clip]) -> np.ndarray:
    return np.array([clip.interlocutor == "human" for clip in clips], int)


class InterlocutorTask(Task):
    dataset: InterlocutorDataset

    def __init__(self, network: InterlocutorNetwork, dataset: InterlocutorDataset) -> None:
        super().__init__()
        self.network, self.dataset = network, dataset

    def forward(self, batch: Batch) -> Terms:
        logits = self.network(batch["windows"])
        return {"interlocutor": F.binary_cross_entropy_with_logits(logits, batch["human"])}

    def validate(self, batch_size: int) -> Scores:
        """Without a `loss`, the last state is kept: a few participants are too few to pick one."""
        if not (dev := self.dataset.dev):
            return {}
        guessed = self.network.human(self.dataset.talks(dev)) > 0.5
        return {"accuracy": float((guessed == is_human(dev)).mean())}


def importances(
    network: InterlocutorNetwork, talks: Sequence[torch.Tensor], human: np.ndarray
) -> Scores:
    """How much the squared error grows when a feature comes from another talk."""
    random, scores = np.random.default_rng(0), {}
    error = np.square(network.human(talks) - human).mean()
    for place, name in enumerate(FEATURES):
        changed = [talk.clone() for talk in talks for _ in range(_SHUFFLES)]
        for talk in changed:
            other = talks[int(random.integers(len(talks)))]
            talk[:, place] = other[torch.arange(len(talk)) % len(other), place]
        scores[name] = float(
            np.square(network.human(changed) - human.repeat(_SHUFFLES)).mean() - error
        )
    return scores


def train_interlocutor(recipe: InterlocutorRecipe, run: Run) -> Trained:
    task = set_up(recipe, run)
    if recipe.model.kind == "forest":
        task.network = _grown(task.network, task.dataset, recipe.train.seed)
        outcome = Outcome(0, task.validate(recipe.train.batch_size))
    else:
        outcome = fit(task, recipe.train, run.stage("interlocutor"), run.accelerator)
    stages = {"interlocutor": outcome}
    if run.dev:
        found = importances(task.network, task.dataset.talks(run.dev), is_human(run.dev))
        stages["importance of each feature"] = Outcome(outcome.step, found)
    return Trained(task.network.config, task.network, run.train, stages)


def set_up(recipe: InterlocutorRecipe, run: Run) -> InterlocutorTask:
    clips = run.train + run.dev
    if not all(clip.interlocutor for clip in clips) or len({*is_human(run.train)}) < 2:
        raise EmoconvError("data.manifest: needs each clip's interlocutor, both human and machine")
    if any(clip.segment for clip in clips):
        raise EmoconvError("data.manifest: a talk with an interlocutor must be a whole file")
    language, *others = {clip.language and language_code(clip.language) for clip in clips}
    if others or not language:
        raise EmoconvError("data.manifest: needs one language, and that on every clip")
    if recipe.init and recipe.model.kind == "forest":
        raise EmoconvError("init: a forest is always grown anew")
    network = InterlocutorNetwork(InterlocutorConfig(**dict(recipe.model), language=language))
    dataset = InterlocutorDataset(recipe, language, run)
    steps = torch.cat(dataset.talks(run.train))
    network.mean.copy_(steps.mean(0))
    network.deviation.copy_(steps.std(0).clamp(min=0.05))
    if recipe.init:
        copy_weights(network, load_interlocutor_model(recipe.init))
    return InterlocutorTask(network, dataset)


def _grown(
    empty: InterlocutorNetwork, dataset: InterlocutorDataset, seed: int
) -> InterlocutorNetwork:
    windows = [windows_of(talk) for talk in dataset.talks(dataset.train)]
    forest = RandomForestClassifier(
        empty.config.trees,
        min_samples_leaf=_LEAF_WINDOWS,
        class_weight="balanced",
        random_state=seed,
    ).fit(
        forest_inputs(empty.standard(torch.cat(windows))).numpy(),
        is_human(dataset.train).repeat([*map(len, windows)]),
    )
    trees = [each.tree_ for each in forest.estimators_]
    nodes = sum(each.node_count for each in trees)
    network = InterlocutorNetwork(empty.config.model_copy(update={"nodes": nodes}))
    network.mean, network.deviation = empty.mean, empty.deviation
    assert isinstance(network.body, Forest)
    network.body.take(trees)
    return network.eval()
