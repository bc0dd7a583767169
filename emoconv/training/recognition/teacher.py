"""Distillation: a larger recognizer's ratings as a smaller one's labels."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from emoconv.corpora.manifest import Clip
from emoconv.emotion.scale import DIMENSIONS, clamp_level
from emoconv.errors import EmoconvError
from emoconv.recognition.features import Representation
from emoconv.recognition.loading import load_recognizer
from emoconv.training.engine.digests import clip_digests
from emoconv.training.engine.run import Run
from emoconv.training.recognition.extraction import feature_cache
from emoconv.training.recognition.recipe import RecognizerRecipe
from emoconv.util.progress import progress

_PIECE_SECONDS, _MOST_PIECES = 3.0, 2  # of a clip without labels


class Taught(NamedTuple):
    clips: list[Clip]  # with the teacher's share in their ratings
    probabilities: dict[str, dict[str, float]]  # of each category, by the clip's key


def taught(recipe: RecognizerRecipe, run: Run, clips: Sequence[Clip]) -> Taught:
    """Clips without labels are cut into pieces, which are model-labelled."""
    teacher = load_recognizer(str(recipe.teacher), run.accelerator.device)
    if not teacher.config or teacher.config.text:
        raise EmoconvError(
            f"teacher: {recipe.teacher} is not one of this project's recognizers without text"
        )
    clips = [piece for clip in clips for piece in _pieces(clip)]
    run.digests |= clip_digests(
        [clip for clip in clips if clip.key not in run.digests], recipe.data.cache
    )
    # Through the features that the teacher was itself trained on, which the cache may still have.
    features = Representation(teacher.config, run.accelerator.device)
    cache, extract = feature_cache(run, features, 0, (), pauses=False)
    cache.fill(clips, extract, run.accelerator)
    rated = run.cache("taught", {"teacher": teacher.version})
    rated.create()
    result = Taught([], {})
    for clip in progress(clips, "teaching", disable=not run.accelerator.is_main_process):
        if clip not in rated:
            with torch.no_grad():
                outputs = teacher.network(cache[clip]["states"][None].to(run.accelerator.device))
            rated[clip] = {
                "ratings": outputs.ratings[0].mean((0, 1)),
                "probabilities": outputs.logits[0].softmax(-1).mean((0, 1)),
            }
        lesson, ratings = rated[clip], {}
        for name, rating in zip(DIMENSIONS, lesson["ratings"].tolist(), strict=True):
            label = getattr(clip, name) or rating
            if name in teacher.dimensions:
                ratings[name] = clamp_level(label + recipe.teacher_share * (rating - label))
        result.clips.append(clip.model_copy(update=ratings))
        result.probabilities[clip.key] = dict(
            zip(teacher.categories, lesson["probabilities"].tolist(), strict=True)
        )
    return result


def _pieces(clip: Clip) -> list[Clip]:
    count = min(int((clip.seconds or 0) / _PIECE_SECONDS), _MOST_PIECES)
    if clip.arousal or clip.emotion or not count:
        return [clip]
    starts = [(clip.start or 0) + index * _PIECE_SECONDS for index in range(count)]
    return [
        clip.model_copy(update={"start": start, "end": start + _PIECE_SECONDS}) for start in starts
    ]
