"""EmoConv-Diff: sample a phrase's units with the target's emotion embedding, and make it audible.

The output is a vocoder's speech, or the real recording, filtered by what two samples differ by.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d

from emoconv.audio.recording import FRAME_SECONDS, SPEECH_RATE, Recording
from emoconv.converters.base import Converter
from emoconv.converters.resynthesis import (
    frames_of,
    hop_map,
    new_pitch,
    predicted_change,
    rebuilding_target,
    shaped_like,
    source_hops,
)
from emoconv.converters.unit_extractor import UnitExtractor, with_units
from emoconv.dsp.bands import at_frames, band_decibels, band_shapes
from emoconv.dsp.editing import edited
from emoconv.dsp.mel import Mel, mel_filters
from emoconv.dsp.pitch_marks import PitchMarks, place_marks
from emoconv.dsp.splicing import Rendered
from emoconv.dsp.timbre import timbre_gap, with_timbre
from emoconv.models.diffusion.network import DIFFERENCE, DiffusionConfig, DiffusionNetwork
from emoconv.models.diffusion.sampling import prior_of, sample_mels, source_prior
from emoconv.models.diffusion.targets import straightened, target_at
from emoconv.models.features import Features
from emoconv.models.vocoders import VOCODERS
from emoconv.pipeline.interface import PhraseDescription
from emoconv.pipeline.phrase_target import PhraseTarget, Reference
from emoconv.recognition.result import Recognition
from emoconv.store import StoredModel
from emoconv.util.devices import placed

_SAME_EMOTION = 0.999  # the cosine of two embeddings
_DECIBELS_A_NEPER = 20 / np.log(10)
_SMOOTHING_FRAMES = 1.5
_MOST_DECIBELS = 18.0
_CLEAR_DB = 10.0  # above the background, from which a band takes all of a boost


@dataclass(frozen=True)
class DiffusionFeatures(Features):
    marks: PitchMarks | None  # for the output `difference`


class DiffusionConverter(Converter[DiffusionFeatures]):
    def __init__(self, network: DiffusionNetwork, device: torch.device) -> None:
        self.network = placed(network, device)
        self._extractor = UnitExtractor(network, device)
        self.recognizer, config = self._extractor.recognizer, network.config
        self._targets = straightened(network.targets.cpu(), config.sampling.straightening)
        self._vocoder = None
        if config.output.kind != DIFFERENCE:
            self._vocoder = VOCODERS[config.output.kind](config.output, config.mel, device)

    @classmethod
    def from_stored(cls, stored: StoredModel, device: torch.device) -> "DiffusionConverter":
        return cls(stored.network(DiffusionNetwork, DiffusionConfig), device)

    @property
    def encoder_names(self) -> set[str]:
        return self._extractor.encoder_names

    def extract(self, phrase: Recording) -> tuple[Recognition, DiffusionFeatures]:
        speech = self._extractor.encoders.over(phrase.speech)
        marks = None
        prediction, features = self._extractor.extract(speech)
        if not self._vocoder:
            marks = place_marks(phrase.speech, features.f0)
        elif self.network.config.matches_timbre:
            rebuilt, _ = self._generated(features, rebuilding_target(prediction.arousal))
            features = replace(features, timbre=timbre_gap(speech.speech[0], rebuilt))
        return prediction, DiffusionFeatures(**vars(features), marks=marks)

    def describe(self, phrase: Recording, features: DiffusionFeatures) -> PhraseDescription:
        return with_units(super().describe(phrase, features), features)

    def reference(self, recording: Recording) -> Reference:
        return Reference(
            self.recognizer.recognize(recording), self.recognizer.embed(recording.speech)
        )

    def render(
        self, phrase: Recording, features: DiffusionFeatures, target: PhraseTarget
    ) -> Rendered:
        if features.marks:
            return self._filtered(phrase, features, features.marks, target)
        speech, hops = self._generated(features, target)
        speech = with_timbre(speech, features.timbre, frames_of(hops))
        same_length = target.whole.keep_duration or not self.network.config.durations
        return shaped_like(phrase, speech, None if same_length else hops)

    def _emotion(self, level: float, reference: Reference | None) -> torch.Tensor:
        embedding = reference.embedding if reference else None
        return target_at(self._targets, level) if embedding is None else embedding

    @torch.no_grad()
    def _generated(
        self, features: Features, target: PhraseTarget
    ) -> tuple[torch.Tensor, np.ndarray]:
        """(time,) at 16 kHz, and its `source_hops`."""
        assert self._vocoder
        network, config = self.network, self.network.config
        hops, pitch = source_hops(network, features, target), None
        if config.prior.harmonics:
            pitch = new_pitch(network.prosody, config.output.shares, features, target, hops)
        prior = prior_of(network, features, frames_of(hops), pitch)

        def mels_for(level: float) -> np.ndarray:
            emotion = self._emotion(level, target.whole.like)[None]
            mels = sample_mels(network, prior, features.speaker, emotion, target.random())
            return mels[0].cpu().numpy()

        hop_seconds = config.mel.hop / SPEECH_RATE
        blended = target.blend(mels_for, lambda rows: hop_map(hops).to_source(rows * hop_seconds))
        mels = torch.from_numpy(blended).to(network.prosody.device)
        return self._vocoder(mels, pitch, target.random()), hops

    @torch.no_grad()
    def _filtered(
        self, phrase: Recording, features: Features, marks: PitchMarks, target: PhraseTarget
    ) -> Rendered:
        network, config, like = self.network, self.network.config, target.whole.like
        # Like with like: a clip against a clip, or a level's mean against a level's mean.
        if like:
            present = self.recognizer.embed(phrase.speech)
            cosine = torch.cosine_similarity(present, self._emotion(target.arousal, like), dim=0)
            is_there = target.asks_for_no_change and bool(cosine > _SAME_EMOTION)
        else:
            present = self._emotion(target.source_arousal, None)
            is_there = target.asks_for_no_change
        if is_there:
            return Rendered.unchanged(phrase)
        prior = source_prior(network, features)

        def difference_for(level: float) -> np.ndarray:
            emotions = torch.stack([present, self._emotion(level, like)])
            before, after = sample_mels(network, prior, features.speaker, emotions, target.random())
            return (after - before).cpu().numpy()

        difference = target.blend(difference_for, lambda rows: rows * config.mel.hop / SPEECH_RATE)
        change = predicted_change(network.prosody, config.output.shares, features, target)
        return edited(phrase, marks, change, _band_gains(difference, config.mel, phrase.speech))


def _band_gains(difference: np.ndarray, mel: Mel, speech: np.ndarray) -> torch.Tensor:
    """From a difference of log mels (mel frames, mel bands) to (1, frames, bands) in dB."""
    decibels = band_decibels(torch.from_numpy(speech))
    weights = mel_filters(mel, torch.device("cpu")).T @ band_shapes(mel.fft_size, SPEECH_RATE)
    in_bands = _DECIBELS_A_NEPER * difference @ (weights / weights.sum(0)).numpy()
    smooth = torch.from_numpy(gaussian_filter1d(in_bands, _SMOOTHING_FRAMES, axis=0)).float()
    gains = at_frames(smooth, torch.arange(len(decibels)) * FRAME_SECONDS * SPEECH_RATE / mel.hop)
    gains = _MOST_DECIBELS * (gains / _MOST_DECIBELS).tanh()
    # The samples' background is the training corpus's, and the recording's own must not get
    # louder. So take off what matching the loudness will, and boost only what stands clear.
    power = 10 ** (decibels / 10)
    gains = gains - 10 * ((power * 10 ** (gains / 10)).sum() / power.sum()).log10()
    clear = ((decibels - decibels.quantile(0.1, dim=0)) / _CLEAR_DB).clamp(0, 1)
    return torch.minimum(gains, gains * clear)[None]
