"""From real clips and their conversions to a listening test's folder."""

import logging
import random
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage

from emoconv.audio.reading import read_audio
from emoconv.audio.recording import Recording, mix_down, resample
from emoconv.audio.writing import write_audio
from emoconv.corpora.converted import ConvertedFiles, system_names
from emoconv.corpora.sources import Source, read_sources
from emoconv.dsp.loudness import at_loudness
from emoconv.emotion.target import Target
from emoconv.errors import EmoconvError
from emoconv.listening.store import DATABASE, Candidate, RatingStore, Sample
from emoconv.util.files import file_digest
from emoconv.util.progress import progress

log = logging.getLogger(__name__)

FEWEST_TRIALS = 3  # a conversion, a real clip and the attention check

_SOUNDS = ".sounds"  # hidden, so that a test inside a folder of clips never adds to them
_RATE = 48_000
_LUFS = -26.0
_LONGEST_SECONDS = 60
_REAL_SHARE = 0.15


@dataclass(frozen=True)
class Design:
    data: str
    converted: list[str]
    split: str | None
    levels: list[float] | None  # None: all that the folders have
    trials: int
    pattern: str | None = None


def open_or_make(folder: Path, design: Design) -> RatingStore:
    """A test that exists is continued, and never made anew: its ratings belong to its sounds."""
    if (folder / DATABASE).exists():
        store = RatingStore(folder)
        if Design(**store.settings) != design:
            raise EmoconvError(
                f"{folder}: holds a test of other files or options; choose another folder, or "
                "give only -o to go on with it"
            )
        return store
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise EmoconvError(f"{folder}: is neither an empty folder nor a listening test")
    if design.trials < FEWEST_TRIALS:
        raise EmoconvError(f"--trials: must be {FEWEST_TRIALS} or more")
    samples = list(_samples(folder, design))
    if not any(sample.kind == "converted" for sample in samples):
        raise EmoconvError("--converted: none of the conversions can be used")
    return RatingStore.create(folder, asdict(design), samples)


def choose_trials(candidates: Sequence[Candidate], count: int) -> list[int]:
    """The samples that the fewest listeners have, in random order, with one attention check.

    The check lies in the first half, so that a listener who stops early can still be counted.
    """

    def least_used(kind: str, most: int) -> list[int]:
        own = [each for each in candidates if each.kind == kind]
        return [
            each.id for each in sorted(own, key=lambda each: (each.uses, random.random()))[:most]
        ]

    real = least_used("real", max(round(_REAL_SHARE * count), 1))
    order = real + least_used("converted", count - 1 - len(real))
    random.shuffle(order)
    order.insert(random.randint(1, max(len(order) // 2, 1)), *least_used("check", 1))
    return order


def _samples(folder: Path, design: Design) -> Iterator[Sample]:
    outputs = [*map(Path, design.converted)]
    sources = read_sources(Path(design.data), design.split, outputs)
    systems = {
        name: ConvertedFiles(place, sources, design.pattern)
        for name, place in zip(system_names(design.converted), outputs, strict=True)
    }
    levels = design.levels or sorted(
        {
            each.arousal
            for files in systems.values()
            for each in files.targets
            if each.arousal and not each.emotion
        }
    )
    stored = cache(lambda path: _store(folder, _sound(path)))
    voices = defaultdict(list)
    for source in sources:
        voices[source.clip.voice].append(source)
    for source in progress(sources, "preparing"):
        voice = source.clip.voice
        try:
            real = stored(audio := source.file(folder / _SOUNDS))
        except EmoconvError as error:
            log.warning(f"left out {error}")
            continue
        reference, digest = (
            _reference(source, voices[voice], lambda each: stored(each.file(folder / _SOUNDS))),
            file_digest(audio),
        )
        yield Sample("real", None, source.name, None, voice, digest, real, reference)
        noise = _store(folder, _noise_like(_sound(audio)))
        yield Sample("check", None, source.name, None, voice, digest, noise, reference)
        for system, files in systems.items():
            for level in levels:
                try:
                    path = files.find(source, Target(level))
                    sound = file_digest(path), stored(path), reference
                except EmoconvError as error:
                    log.warning(f"left out {error}")
                else:
                    yield Sample("converted", system, source.name, level, voice, *sound)


def _reference(source: Source, own: Sequence[Source], stored: Callable[[Source], str]) -> str:
    """Another clip of the speaker where there is one: the source would give a real sample away."""
    others = [each for each in own if each is not source]
    random.shuffle(others)
    for other in others:
        try:
            return stored(other)
        except EmoconvError:
            continue  # it is named in its own turn
    return stored(source)


def _sound(path: Path) -> np.ndarray:
    recording = read_audio(path, _LONGEST_SECONDS)
    mono = mix_down(recording.samples)
    return resample(mono - mono.mean(), recording.sample_rate, _RATE)


def _noise_like(sound: np.ndarray) -> np.ndarray:
    """Soft noise that only swells and fades with the speech."""
    noise = ndimage.uniform_filter1d(np.random.default_rng(0).standard_normal(len(sound)), 24)
    return (noise * ndimage.uniform_filter1d(np.abs(sound), _RATE // 2)).astype(np.float32)


def _store(folder: Path, sound: np.ndarray) -> str:
    """In one format, at one loudness and without tags, so that only the sound tells them apart."""
    name = f"{_SOUNDS}/{secrets.token_hex(12)}.wav"
    write_audio(folder / name, Recording(at_loudness(sound[:, None], _RATE, _LUFS), _RATE))
    return name
