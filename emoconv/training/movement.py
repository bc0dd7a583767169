"""How real speech moves in an encoder's features when its emotion changes.

A recognizer's one number is easy to please with an ugly filter. A whole vector of features is not,
and it also says what must stay: the words, the voice and the absence of artefacts.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from emoconv.audio.recording import FRAME_SAMPLES
from emoconv.converters.edit.conditioning import STATE_TERMS, state_vector
from emoconv.corpora.manifest import Clip
from emoconv.dsp.alignment import align
from emoconv.dsp.power import active_frames
from emoconv.emotion.scale import MIDDLE
from emoconv.encoders.encoder_pass import EncoderPass
from emoconv.encoders.speech import SpeechEncoder
from emoconv.errors import EmoconvError
from emoconv.recognition.result import Recognition
from emoconv.training.data.sampling import draw_probabilities
from emoconv.training.engine.checkpoints import read_checkpoint, write_checkpoint
from emoconv.training.engine.run import Run
from emoconv.util.progress import progress

SPOKEN_RANGE_DB = 25.0
# Added under all that the encoder hears, some 60 dB below the spectrum's peaks. Without it, the
# features of a clean recording follow what nobody can hear.
FLOOR_RMS = 4e-4

_COMPONENTS = 48
_COMPONENT_PAIRS = 150
LONGEST_FRAMES = 250  # of a clip or a segment
_POSITION_WINDOWS = 150
_DETOUR = 0.15  # the cost of a step in one clip alone, beside distances between unit vectors
# The ridge on each term of the state. The level's two bends are held hardest, so that the thin
# ends of the scale follow the rest of it.
_STATE_RIDGE = (2e-3, 1e-1, 1e-1, 3e-2, 1e-1)
_EMOTION_RIDGE = 1e-2


class Sound(NamedTuple):
    """A clip's two parts, each (time,) at 16 kHz."""

    voice: np.ndarray
    background: np.ndarray


class Corpus(Protocol):
    def sound(self, clip: Clip) -> Sound: ...

    def labels(self, clip: Clip) -> Recognition: ...


def features_of(speech: EncoderPass, encoder: SpeechEncoder) -> torch.Tensor:
    """(batch, frames, layers * width): the layers side by side."""
    return speech.states(encoder).float().transpose(1, 2).flatten(2)


class Movement(nn.Module):
    """A linear map from a step of the state to a frame's shift. It depends on the frame's sound."""

    # What the features are at each place of a window, whatever is said there.
    by_position: torch.Tensor
    mean: torch.Tensor
    components: torch.Tensor
    slopes: torch.Tensor
    deviation: torch.Tensor  # of what the map leaves unexplained between two real takes

    def __init__(self, width: int, terms: int) -> None:
        super().__init__()
        self.register_buffer("by_position", torch.zeros(LONGEST_FRAMES, width))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("components", torch.zeros(width, _COMPONENTS))
        self.register_buffer("slopes", torch.zeros(terms, _COMPONENTS + 1, width))
        self.register_buffer("deviation", torch.ones(width))

    def without_positions(self, features: torch.Tensor) -> torch.Tensor:
        """Of (..., frames, width)."""
        return features - self.by_position[: features.shape[-2]]

    def sounds(self, features: torch.Tensor) -> torch.Tensor:
        """(..., width) -> (..., components + 1): standardised components, and a constant."""
        return F.pad((features - self.mean) @ self.components, (0, 1), value=1)

    def forward(self, features: torch.Tensor, step: torch.Tensor) -> torch.Tensor:
        """(batch, frames, width) and (batch, terms) -> each frame's shift, in deviations."""
        slopes = (step @ self.slopes.flatten(1)).unflatten(1, self.slopes.shape[1:])
        return self.sounds(self.without_positions(features)) @ slopes / self.deviation


def learn_movement(
    run: Run, corpus: Corpus, encoder: SpeechEncoder, pairs: int, emotions: Sequence[str] = ()
) -> Movement:
    """From so many pairs of training clips. The main process fits it, once for a run."""
    width = encoder.width * len(encoder.settings.layers)
    path, accelerator = run.stage("movement.pt"), run.accelerator
    movement = Movement(width, STATE_TERMS + len(emotions)).to(accelerator.device)
    if accelerator.is_main_process and not (path.exists() and run.has_checkpoint()):
        with accelerator.autocast():
            _fit_positions(movement, run.train, corpus, encoder)
            _fit_slopes(movement, _draw_pairs(movement, run, corpus, encoder, pairs, emotions))
        write_checkpoint(path, {"weights": movement.state_dict()})
    accelerator.wait_for_everyone()
    movement.load_state_dict(read_checkpoint(path)["weights"])
    return movement


class Pair(NamedTuple):
    """The matched frames of two clips of one speaker."""

    step: torch.Tensor  # (terms,) from the first clip's state to the second's
    # (frames, width). Regressed on the first clip alone, the shift would be a pull to the mean.
    midpoints: torch.Tensor
    shifts: torch.Tensor


@torch.no_grad()
def _fit_positions(
    movement: Movement, clips: Sequence[Clip], corpus: Corpus, encoder: SpeechEncoder
) -> None:
    """The mean over windows that are cut anywhere from clips in a row."""
    random = np.random.default_rng(0)
    length = LONGEST_FRAMES * FRAME_SAMPLES
    for _ in range(_POSITION_WINDOWS):
        drawn = [corpus.sound(clips[each]).voice for each in random.choice(len(clips), 3)]
        voice = np.concatenate(drawn).astype(np.float32)
        window = np.resize(np.roll(voice, random.integers(len(voice))), length)
        window += FLOOR_RMS * random.standard_normal(length, np.float32)
        movement.by_position += features_of(EncoderPass(window), encoder)[0] / _POSITION_WINDOWS


def _draw_pairs(
    movement: Movement,
    run: Run,
    corpus: Corpus,
    encoder: SpeechEncoder,
    count: int,
    emotions: Sequence[str],
) -> Iterator[Pair]:
    """Two takes of the same words where the corpus has them, and else any two of a speaker."""
    # A model's labels for read speech differ by little but its errors.
    clips = [clip for clip in run.train if clip.arousal or clip.emotion] or run.train
    by_voice, by_words = defaultdict(list), defaultdict(list)
    for clip in clips:
        by_voice[clip.speaker and clip.voice].append(clip)
        by_words[clip.voice, clip.text].append(clip)
    clips = [clip for clip in clips if len(by_voice[clip.speaker and clip.voice]) > 1]
    if not clips:
        raise EmoconvError("data.manifest: needs two training clips of one speaker")
    levels = [corpus.labels(clip).arousal for clip in clips]
    random = np.random.default_rng(run.recipe.train.seed)
    probabilities = draw_probabilities(clips, levels, run.recipe.data)
    drawn = random.choice(len(clips), min(count, 2 * len(clips)), p=probabilities)
    for first in progress([clips[index] for index in drawn], "pairs"):
        takes = by_words[first.voice, first.text]
        parallel = bool(first.text) and len(takes) > 1
        others = takes if parallel else by_voice[first.speaker and first.voice]
        while (second := others[random.integers(len(others))]) is first:
            pass
        before, after = (
            state_vector(labels.arousal, labels.valence or MIDDLE, labels.categories, emotions)
            for labels in map(corpus.labels, (first, second))
        )
        both = corpus.sound(first), corpus.sound(second)
        ours, theirs = _matched_frames(movement, encoder, both, parallel, random)
        step = torch.from_numpy(after - before).to(ours.device)
        yield Pair(step, (ours + theirs) / 2, theirs - ours)


def _matched_frames(
    movement: Movement,
    encoder: SpeechEncoder,
    both: Sequence[Sound],
    parallel: bool,
    random: np.random.Generator,
) -> tuple[torch.Tensor, torch.Tensor]:
    """The spoken frames of each, (frames, width): aligned in time, or paired by likeness."""
    features, directions = [], []
    for sound in both:
        voice = sound.voice[: LONGEST_FRAMES * FRAME_SAMPLES].astype(np.float32)
        # Both backgrounds under both voices, or a louder take would differ by having less noise.
        noise = sum(np.resize(each.background, len(voice)).astype(np.float32) for each in both)
        noise += FLOOR_RMS * random.standard_normal(len(voice), np.float32)
        frames = movement.without_positions(features_of(EncoderPass(voice + noise), encoder)[0])
        spoken = active_frames(torch.from_numpy(voice), SPOKEN_RANGE_DB) > 0
        features.append(frames[spoken[: len(voice) // FRAME_SAMPLES]])
        deepest = features[-1][:, -encoder.width :]
        directions.append(F.normalize(deepest - deepest.mean(0)).cpu().numpy())
    if parallel:
        rows, columns = align(directions[0], directions[1], _DETOUR)
    else:
        rows = np.arange(len(directions[0]))
        columns = (directions[0] @ directions[1].T).argmax(1)
    return features[0][rows], features[1][columns]


@torch.no_grad()
def _fit_slopes(movement: Movement, pairs: Iterator[Pair]) -> None:
    """A ridge regression of each frame's shift on the products of the step and its sound."""
    sample = list(islice(pairs, _COMPONENT_PAIRS))
    _fit_components(movement, torch.cat([pair.midpoints for pair in sample]))
    terms, sounds, width = movement.slopes.shape
    gram = torch.zeros(terms * sounds, terms * sounds, dtype=torch.float64)
    moments = gram.new_zeros(terms * sounds, width)
    squares = gram.new_zeros(width)
    frames = 0
    for step, midpoints, shifts in chain(sample, pairs):
        with torch.autocast(step.device.type, enabled=False):
            sound = movement.sounds(midpoints)
            gram += torch.kron(torch.outer(step, step), sound.T @ sound).cpu()
            moments += torch.kron(step[:, None], sound.T @ shifts).cpu()
        squares += shifts.square().sum(0).cpu()
        frames += len(shifts)
    slopes = _solve(gram / frames, moments / frames, sounds)
    residual = squares - 2 * (slopes * moments).sum(0) + (slopes * (gram @ slopes)).sum(0)
    movement.slopes.copy_(slopes.view(terms, sounds, width))
    movement.deviation.copy_((residual / frames).clamp(min=1e-6).sqrt())


def _fit_components(movement: Movement, frames: torch.Tensor) -> None:
    """Principal components of (frames, width), each scaled to a deviation of 1."""
    frames = frames.cpu().double()
    mean, deviation = frames.mean(0), frames.std(0) + 1e-6
    variances, axes = torch.linalg.eigh(torch.cov(((frames - mean) / deviation).T))
    components = axes[:, -_COMPONENTS:] / (variances[-_COMPONENTS:] + 1e-3).sqrt()
    movement.mean.copy_(mean)
    movement.components[:, : components.shape[1]] = components / deviation[:, None]


def _solve(gram: torch.Tensor, moments: torch.Tensor, sounds: int) -> torch.Tensor:
    """The level and the valence first. An emotion's own term is what they leave unexplained."""
    state, emotions = slice(STATE_TERMS * sounds), slice(STATE_TERMS * sounds, None)
    ridge = torch.full((len(gram),), _EMOTION_RIDGE, dtype=gram.dtype)
    ridge[state] = torch.tensor(_STATE_RIDGE).repeat_interleave(sounds)
    held = gram + ridge.diag()
    of_state = torch.linalg.solve(held[state, state], moments[state])
    left = moments[emotions] - gram[emotions, state] @ of_state
    return torch.cat([of_state, torch.linalg.solve(held[emotions, emotions], left)])
