"""The last stage: a second filter, for a valence or an emotion."""

from statistics import fmean

import torch
from torch.nn import functional as F

from emoconv.converters.edit.network import EmotionSettings
from emoconv.errors import EmoconvError
from emoconv.training.data.extraction import Extracted
from emoconv.training.edit.dataset import NO_CATEGORY
from emoconv.training.edit.filter import FilterTask
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Batch, Terms

_CLEAREST_SHARE = 0.25  # of an emotion's clips


def emotion_levels(settings: EmotionSettings, extracted: Extracted, run: Run) -> dict[str, float]:
    """The mean arousal of the training clips in which each emotion is most probable."""
    features, recognizer = extracted.features, extracted.encoders.recognizer
    lacking = [name for name in settings.emotions if name not in recognizer.categories]
    lacking += ["valence"] * (settings.valence and "valence" not in recognizer.dimensions)
    if lacking:
        raise EmoconvError(
            f"model.tones: the recognizer does not give {', '.join(lacking)}; "
            "leave those out, or set model.tones=null"
        )
    probabilities = torch.stack([features.prediction(clip)[2:] for clip in run.train])
    levels: dict[str, float] = {}
    for name in settings.emotions:
        own = probabilities[:, recognizer.categories.index(name)]
        clearest = own.topk(max(int(_CLEAREST_SHARE * own.sum()), 1)).indices.tolist()
        levels[name] = round(fmean(features.level(run.train[index]) for index in clearest), 2)
    return levels


class EmotionTask(FilterTask):
    def misses(self, ratings: torch.Tensor, logits: torch.Tensor, batch: Batch) -> Terms:
        wanted = torch.stack([batch["arousal"], batch["valence"]], dim=1)[:, None]
        errors = (ratings[..., :2] - wanted).square().mean(1)
        named = batch["category"] != NO_CATEGORY
        terms = {"arousal": errors[:, 0].mean(), "valence": (errors[:, 1] * ~named).mean()}
        if logits.shape[-1]:
            categories = batch["category"].clamp(min=0)[:, None].expand(logits.shape[:2])
            surprise = F.cross_entropy(logits.mT, categories, reduction="none").mean(1)
            terms["emotion"] = self.settings.emotion_weight * (surprise * named).mean()
        return terms
