"""What cross-validation reports of a task other than a recognizer, on each fold's test clips."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from emoconv.conversation.group_affect import load_group_model
from emoconv.conversation.interlocutor import load_interlocutor_model
from emoconv.conversation.linguistic import FEATURES
from emoconv.corpora.manifest import Clip
from emoconv.training.conversation.group_affect import concordances, rated_conversations
from emoconv.training.conversation.interlocutor import (
    InterlocutorRecipe,
    importances,
    is_human,
    talks_of,
)
from emoconv.training.engine.digests import clip_digests
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Scores
from emoconv.training.prominence.dataset import example_of, utterances_of
from emoconv.training.prominence.recipe import ProminenceRecipe
from emoconv.training.prominence.task import scores_of
from emoconv.words.prominence import load_prominence

Hits = dict[str, np.ndarray]  # (test clips,) whether each was right


def score_fold(run: Run, test: Sequence[Clip]) -> tuple[Scores, Hits]:
    recipe, model = run.recipe, str(run.output.absolute())
    if isinstance(recipe, ProminenceRecipe):
        examples = [example_of(each) for _, each in utterances_of(test, recipe.words, run)]
        return scores_of(load_prominence(model), examples), {}
    if isinstance(recipe, InterlocutorRecipe):
        return _of_interlocutor(model, recipe, run, test)
    group = load_group_model(model)
    return concordances(group, rated_conversations(group.config, test)), {}


def _of_interlocutor(
    model: str, recipe: InterlocutorRecipe, run: Run, test: Sequence[Clip]
) -> tuple[Scores, Hits]:
    """Beside a baseline that only counts words."""
    network = load_interlocutor_model(model)
    run.digests |= clip_digests(test, recipe.data.cache)
    training_talks = talks_of(run.train, network.config.language, recipe, run)
    test_talks = talks_of(test, network.config.language, recipe, run)
    baseline = LogisticRegression(class_weight="balanced")
    baseline.fit(_speech_rates(training_talks), is_human(run.train))
    hits = {
        "accuracy": (network.human(test_talks) > 0.5) == is_human(test),
        "accuracy_of_word_count": baseline.predict(_speech_rates(test_talks)) == is_human(test),
    }
    scores = {name: float(right.mean()) for name, right in hits.items()}
    for name, importance in importances(network, test_talks, is_human(test)).items():
        scores[f"importance_of_{name}"] = importance
    return scores, hits


def _speech_rates(talks: Sequence[torch.Tensor]) -> np.ndarray:
    """(talks, 1)."""
    return np.array([[talk[:, FEATURES.index("speech_rate")].mean()] for talk in talks])
