"""What the recognizer and an encoder hear in rebuilt and converted speech, as terms of a loss."""

from collections.abc import Callable

import numpy as np
import torch

from emoconv.converters.edit.conditioning import state_vector
from emoconv.corpora.manifest import Clip
from emoconv.dsp.power import active_frames
from emoconv.emotion.scale import LOWEST, MIDDLE, SPAN
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.encoders.speech import SpeechEncoder
from emoconv.recognition.result import Recognition
from emoconv.training.critic import losses
from emoconv.training.critic.recipe import CriticRecipe
from emoconv.training.data.extraction import Extracted
from emoconv.training.data.features import CachedFeatures
from emoconv.training.edit import losses as edit_losses
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Batch, Terms
from emoconv.training.movement import (
    FLOOR_RMS,
    SPOKEN_RANGE_DB,
    Sound,
    features_of,
    learn_movement,
)


class Critic:
    """It gives the terms that the recipe has a weight for, without those weights."""

    def __init__(self, recipe: CriticRecipe, extracted: Extracted, run: Run) -> None:
        self._weights, self._recognizer = recipe.losses, extracted.encoders.recognizer
        self._encoder = None
        if recipe.encoder:
            self._encoder = SpeechEncoder(recipe.encoder, run.accelerator.device)
            corpus = _LevelsOnly(extracted.features)
            self._movement = learn_movement(run, corpus, self._encoder, recipe.pairs)

    def hear(self, speech: torch.Tensor) -> EncoderPass:
        """One pass over (batch, time) for the recognizer and the encoder."""
        if not self._encoder:
            return EncoderPass(speech)
        # The same faint noise each time, so that it makes no difference between two passes.
        noise = np.random.default_rng(0).standard_normal(speech.shape[-1], np.float32)
        floor = FLOOR_RMS * torch.from_numpy(noise).to(speech.device)
        return EncoderPass(speech + floor, (self._encoder, self._recognizer.encoder))

    def levels_in(self, speech: EncoderPass) -> torch.Tensor:
        """(batch, heads)."""
        return self._recognizer.outputs(speech)[0][..., 0]

    def of_rebuilding(self, rebuilt: EncoderPass, real: torch.Tensor) -> Terms:
        if not self._weights.encoder:
            return {}
        distance = self._features(rebuilt) - self._features(self.hear(real))
        return {"encoder": losses.encoder(distance / self._movement.deviation)}

    def of_conversion(
        self, speak: Callable[[torch.Tensor], torch.Tensor], rebuilt: EncoderPass, batch: Batch
    ) -> Terms:
        """`speak` gives the batch's speech at any levels, and `rebuilt` is that at its own."""
        weights, terms = self._weights, Terms()
        if not weights.needs_conversions:
            return terms
        asked = LOWEST + (batch["any_level"] - LOWEST) * SPAN / (SPAN - 1)  # the whole scale
        converted = self.hear(speak(asked))
        if weights.conversion:
            terms["conversion"] = edit_losses.rating_error(self.levels_in(converted), asked)
        if weights.change:
            terms["change"] = losses.change(converted.speech, rebuilt.speech)
        if weights.movement or weights.distortion:
            before = self._features(rebuilt).detach()
            shift = (self._features(converted) - before) / self._movement.deviation
            real_shift = self._movement(before, _state(asked) - _state(batch["level"]))
            spoken = active_frames(rebuilt.speech.detach(), SPOKEN_RANGE_DB)
            terms["movement"] = edit_losses.movement(shift, real_shift, spoken)
            terms["distortion"] = edit_losses.distortion(shift)
        return terms

    def _features(self, speech: EncoderPass) -> torch.Tensor:
        assert self._encoder
        return features_of(speech, self._encoder)


def _state(levels: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(state_vector(levels.cpu().numpy(), MIDDLE, {}, ())).to(levels.device)


class _LevelsOnly:
    """The clips as a generator knows them: with their background, and by their arousal."""

    def __init__(self, features: CachedFeatures) -> None:
        self._features = features

    def sound(self, clip: Clip) -> Sound:
        speech = self._features.speech(clip).numpy()
        return Sound(speech, np.zeros_like(speech))

    def labels(self, clip: Clip) -> Recognition:
        return Recognition(self._features.level(clip))
