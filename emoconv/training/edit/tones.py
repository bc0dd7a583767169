"""The last stage: a second filter, for a valence or an emotion."""

from statistics import fmean

import numpy as np
import torch
from torch.nn import functional as F

from emoconv.converters.edit.aims import tone_aim
from emoconv.converters.edit.network import EditNetwork, ToneSettings
from emoconv.corpora.manifest import Clip
from emoconv.emotions import EMOTIONS, Tone
from emoconv.errors import EmoconvError
from emoconv.recognition.recognizer import Recognizer
from emoconv.training.edit.filter import FilterTask, random_level
from emoconv.training.edit.recipe import EditRecipe
from emoconv.training.parts import CachedParts
from emoconv.training.run import Run
from emoconv.training.task import Batch, Terms

_CLEAREST_SHARE = 0.25  # of an emotion's clips
_VALENCE_TURNS = 2  # for each that an emotion has: it has two directions
_NO_CATEGORY = -1


def emotion_levels(tones: ToneSettings, parts: CachedParts, run: Run) -> dict[str, float]:
    """The mean arousal of the training clips in which each emotion is heard most clearly."""
    recognizer = _steering(parts)
    lacking: list[str] = [
        name for name in tones.emotions if EMOTIONS[name] not in recognizer.config.categories
    ]
    lacking += ["valence"] * (tones.valence and "valence" not in recognizer.config.dimensions)
    if lacking:
        raise EmoconvError(f"model.tones: the recognizer does not hear {', '.join(lacking)}")
    chances = torch.stack([parts.heard(clip)[2:] for clip in run.train])
    levels: dict[str, float] = {}
    for name in tones.emotions:
        own = chances[:, recognizer.config.categories.index(EMOTIONS[name])]
        clearest = own.topk(max(int(_CLEAREST_SHARE * own.sum()), 1)).indices.tolist()
        levels[name] = round(fmean(parts.level(run.train[index]) for index in clearest), 2)
    return levels


def _steering(parts: CachedParts) -> Recognizer:
    if not isinstance(parts.recognizer, Recognizer):
        raise EmoconvError("model.tones: needs an emoconv recognizer; set model.tones=null")
    return parts.recognizer


class ToneTask(FilterTask):
    def __init__(
        self, network: EditNetwork, recipe: EditRecipe, parts: CachedParts, run: Run
    ) -> None:
        assert network.tone_filter
        super().__init__(network.tone_filter, network, recipe, parts, run)
        self.recognizer, self.controls = _steering(parts), network.config.controls
        self.turns = [*self.controls.emotions, *[None] * _VALENCE_TURNS * self.controls.valence]

    def example(self, clip: Clip, random: np.random.Generator) -> Batch:
        arousal, valence = self.parts.heard(clip)[:2].tolist()
        if emotion := self.turns[random.integers(len(self.turns))]:
            tone, level = Tone(emotion=emotion), self.controls.emotions[emotion]
            category = self.recognizer.config.categories.index(EMOTIONS[emotion])
        else:
            tone, level, category = Tone(random_level(random)), arousal, _NO_CATEGORY
        return (
            self.segments.at_level(clip, level, random)
            | tone_aim(arousal, valence, tone)._asdict()
            | {
                "arousal": torch.tensor(level),
                "valence": self.overshot(valence, tone.valence or valence),
                "category": torch.tensor(category),
            }
        )

    def misses(self, speech: torch.Tensor, batch: Batch) -> Terms:
        heard = self.recognizer.network(self.recognizer.features(speech))
        ratings, logits = heard.ratings.mean(2), heard.logits.mean(2)  # (batch, heads, ...)
        wanted = torch.stack([batch["arousal"], batch["valence"]], dim=1)[:, None]
        errors = (ratings[..., :2] - wanted).square().mean(1)
        named = batch["category"] != _NO_CATEGORY
        terms = {"arousal": errors[:, 0].mean(), "valence": (errors[:, 1] * ~named).mean()}
        if self.controls.emotions:
            categories = batch["category"].clamp(min=0)[:, None].expand(logits.shape[:2])
            surprise = F.cross_entropy(logits.mT, categories, reduction="none").mean(1)
            terms["emotion"] = self.settings.emotion_weight * (surprise * named).mean()
        return terms
