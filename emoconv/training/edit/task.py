"""Filter a segment, and compare what that changes in an encoder with what real emotion changes."""

import torch

from emoconv.audio.recording import SPEECH_RATE
from emoconv.converters.edit.envelope import EnvelopeNetwork
from emoconv.dsp.bands import apply_band_gains
from emoconv.dsp.power import active_frames, active_power, frame_power
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.encoders.speech import SpeechEncoder
from emoconv.recognition.base import Recognizer
from emoconv.training.edit import losses
from emoconv.training.edit.dataset import EditDataset
from emoconv.training.engine.task import Batch, Task, Terms
from emoconv.training.movement import FLOOR_RMS, SPOKEN_RANGE_DB, Movement, features_of


class EditTask(Task):
    dataset: EditDataset

    def __init__(
        self,
        envelope: EnvelopeNetwork,
        dataset: EditDataset,
        movement: Movement,
        encoder: SpeechEncoder,
        steering: Recognizer,
    ) -> None:
        super().__init__()
        self.envelope, self.dataset, self.movement = envelope, dataset, movement
        self.encoder, self.steering = encoder, steering

    def forward(self, batch: Batch) -> Terms:
        weights, inputs, voice = self.dataset.recipe.losses, batch["inputs"], batch["voice"]
        gains = self.envelope.gains(inputs, self.envelope.describe(inputs), batch["step"])
        filtered = apply_band_gains(batch["repitched"], SPEECH_RATE, gains)
        filtered = filtered * (_power(voice) / _power(filtered)).sqrt()
        background = batch["background"] + FLOOR_RMS * batch["noise"]
        shared = self.encoder, self.steering.encoder
        source = EncoderPass(voice + background, shared)
        conversion = EncoderPass(filtered + background, shared)
        with torch.no_grad():
            before = features_of(source, self.encoder)
            real_shift = self.movement(before, batch["step"][:, 0])
        shift = (features_of(conversion, self.encoder) - before) / self.movement.deviation
        terms = {
            "movement": losses.movement(shift, real_shift, active_frames(voice, SPOKEN_RANGE_DB)),
            "distortion": losses.distortion(shift),
            "flutter": losses.flutter(gains),
            "ripple": losses.ripple(gains),
            "size": losses.size(gains),
        }
        if weights.arousal or weights.valence or weights.emotion:
            terms |= self._heard(source, conversion, batch)
        return {name: getattr(weights, name) * term for name, term in terms.items()}

    def _heard(self, source: EncoderPass, conversion: EncoderPass, batch: Batch) -> Terms:
        """How far the steering recognizer hears the conversions from their targets."""
        with torch.no_grad():
            before, _ = self.steering.outputs(source)
        after, logits = self.steering.outputs(conversion)
        change = after - before
        terms = {"arousal": losses.rating_error(change[..., 0], batch["change"][:, 0])}
        if "valence" in self.steering.dimensions:
            terms["valence"] = losses.rating_error(change[..., 1], batch["change"][:, 1])
        if self.steering.categories:
            terms["emotion"] = losses.emotion_error(logits, batch["category"])
        return terms


def _power(speech: torch.Tensor) -> torch.Tensor:
    return active_power(frame_power(speech)) + 1e-12
