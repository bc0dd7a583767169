"""The losses that compare a generator's speech in an encoder's features, as `edit`'s do."""

import numpy as np
import torch

from emoconv.converters.edit.conditioning import state_vector
from emoconv.corpora.manifest import Clip
from emoconv.dsp.power import active_frames
from emoconv.emotion.scale import MIDDLE
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.encoders.speech import SpeechEncoder
from emoconv.recognition.result import Recognition
from emoconv.training.data.features import CachedFeatures
from emoconv.training.edit import losses as edit_losses
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Terms
from emoconv.training.hifigan import losses
from emoconv.training.movement import (
    FLOOR_RMS,
    SPOKEN_RANGE_DB,
    Sound,
    features_of,
    learn_movement,
)


class EncoderTerms:
    def __init__(
        self, encoder: SpeechEncoder, features: CachedFeatures, run: Run, pairs: int
    ) -> None:
        self.encoder = encoder
        self._movement = learn_movement(run, _LevelsOnly(features), encoder, pairs)

    @staticmethod
    def with_floor(speech: torch.Tensor) -> torch.Tensor:
        """The same faint noise each time, so that it makes no difference between two of them."""
        noise = np.random.default_rng(0).standard_normal(speech.shape[-1], np.float32)
        return speech + FLOOR_RMS * torch.from_numpy(noise).to(speech.device)

    def of_rebuilding(self, rebuilt: EncoderPass, real: EncoderPass) -> Terms:
        distance = features_of(rebuilt, self.encoder) - features_of(real, self.encoder)
        return {"encoder": losses.encoder(distance / self._movement.deviation)}

    def of_conversion(
        self, converted: EncoderPass, rebuilt: EncoderPass, level: torch.Tensor, asked: torch.Tensor
    ) -> Terms:
        """`level` and `asked` are (batch,)."""
        before = features_of(rebuilt, self.encoder).detach()
        shift = (features_of(converted, self.encoder) - before) / self._movement.deviation
        real_shift = self._movement(before, _state(asked) - _state(level))
        spoken = active_frames(rebuilt.speech.detach(), SPOKEN_RANGE_DB)
        return {
            "movement": edit_losses.movement(shift, real_shift, spoken),
            "distortion": edit_losses.distortion(shift),
        }


def _state(levels: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(state_vector(levels.cpu().numpy(), MIDDLE, {}, ())).to(levels.device)


class _LevelsOnly:
    """The clips as this generator knows them: with their background, and by their arousal."""

    def __init__(self, features: CachedFeatures) -> None:
        self._features = features

    def sound(self, clip: Clip) -> Sound:
        speech = self._features.speech(clip).numpy()
        return Sound(speech, np.zeros_like(speech))

    def labels(self, clip: Clip) -> Recognition:
        return Recognition(self._features.level(clip))
