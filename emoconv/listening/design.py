"""From real clips and their conversions to a listening test's folder."""

import logging
import random
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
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
CHOICES = "choices"  # in a test's settings: the emotions to pick from, if it asks for one

_SOUNDS = ".sounds"  # hidden, so that a test inside a folder of clips never adds to them
_RATE = 48_000
_LUFS = -26.0
_LONGEST_SECONDS = 60
_REAL_SHARE = 0.15
_BEEPS, _BEEP_HZ = (3, 4, 5), 800  # their number is the right answer, and never a low one
_USUAL_EMOTIONS = ("anger", "disgust", "fear", "happiness", "neutral", "sadness")


@dataclass(frozen=True)
class Design:
    data: str
    converted: list[str]
    split: str | None
    levels: list[float] | None  # without these and `emotions`, all that the folders have
    trials: int
    pattern: str | None = None
    emotions: list[str] | None = None
    paired: bool = False


def open_or_make(folder: Path, design: Design) -> RatingStore:
    """A test that exists is continued, and never made anew: its ratings belong to its sounds."""
    if (folder / DATABASE).exists():
        store = RatingStore(folder)
        if (
            Design(**{name: each for name, each in store.settings.items() if name != CHOICES})
            != design
        ):
            raise EmoconvError(
                f"{folder}: holds a test of other files or options; choose another folder, or "
                "give only -o to go on with it"
            )
        return store
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise EmoconvError(f"{folder}: is neither an empty folder nor a listening test")
    if design.trials < FEWEST_TRIALS:
        raise EmoconvError(f"--trials: must be {FEWEST_TRIALS} or more")
    if design.paired and len(design.converted) != 2:
        raise EmoconvError("--paired: compares two systems; give two folders to --converted")
    samples = list(_samples(folder, design))
    if not any(sample.system for sample in samples):
        raise EmoconvError("--converted: none of the conversions can be used")
    targets = {sample.target_emotion for sample in samples if sample.target_emotion}
    choices = [*sorted({*_USUAL_EMOTIONS, *targets} - {"other"}), "other"]
    return RatingStore.create(folder, asdict(design) | {CHOICES: choices}, samples)


def choose_trials(candidates: Sequence[Candidate], count: int) -> list[int]:
    """The samples with the fewest ratings, in random order, with an attention check of each kind.

    The checks lie in the first half, so that a listener who stops early can still be counted.
    """

    def least_used(most: int, *kinds: str) -> list[int]:
        fitting = [each for each in candidates if each.kind in kinds]
        fitting.sort(key=lambda each: (each.rated, each.waiting, random.random()))
        return [each.id for each in fitting[:most]]

    checks = least_used(1, "check") + least_used(count > FEWEST_TRIALS, "trap")
    real = least_used(max(round(_REAL_SHARE * count), 1), "real")
    order = real + least_used(count - len(checks) - len(real), "converted", "pair")
    random.shuffle(order)
    for check in checks:
        order.insert(random.randint(1, max(len(order) // 2, 1)), check)
    return order


def _samples(folder: Path, design: Design) -> Iterator[Sample]:
    outputs = [*map(Path, design.converted)]
    sources = read_sources(Path(design.data), design.split, outputs)
    systems = {
        name: ConvertedFiles(place, sources, design.pattern)
        for name, place in zip(system_names(design.converted), outputs, strict=True)
    }
    targets = _targets(design, systems.values())
    stored = cache(lambda path: _store(folder, _sound(path)))
    voices = defaultdict(list)
    for source in sources:
        voices[source.clip.voice].append(source)
    for source in progress(sources, "preparing"):
        voice = source.clip.voice
        try:
            sound = stored(audio := source.file(folder / _SOUNDS))
        except EmoconvError as error:
            log.warning(f"left out {error}")
            continue
        reference = _reference(
            source, voices[voice], lambda each: stored(each.file(folder / _SOUNDS))
        )
        yield (
            real := Sample(
                "real", None, source.name, None, voice, file_digest(audio), sound, reference
            )
        )
        speech, beeps = _sound(audio), random.choice(_BEEPS)
        yield real._replace(kind="check", audio=_store(folder, _noise_like(speech)))
        yield real._replace(
            kind="trap", audio=_store(folder, _with_beeps(speech, beeps)), beeps=beeps
        )
        for target in targets:
            blank = real._replace(
                kind="converted", level=target.arousal, target_emotion=target.emotion
            )
            found = []
            for system, files in systems.items():
                try:
                    path = files.find(source, target)
                    found.append(
                        blank._replace(system=system, digest=file_digest(path), audio=stored(path))
                    )
                except EmoconvError as error:
                    log.warning(f"left out {error}")
            if not design.paired:
                yield from found
            elif found[1:]:
                other = found[1]
                yield found[0]._replace(
                    kind="pair",
                    reference=other.audio,
                    versus=other.system,
                    versus_digest=other.digest,
                )


def _targets(design: Design, systems: Iterable[ConvertedFiles]) -> list[Target]:
    asked = [*map(Target, design.levels or ())]
    asked += [Target(emotion=each) for each in design.emotions or ()]
    present = {each for files in systems for each in files.targets if not each.valence}
    # Any word after a stem reads as an emotion, so only the usual ones are taken unasked.
    known = (each for each in present if each.emotion in (None, *_USUAL_EMOTIONS))
    return asked or sorted(known, key=lambda each: (each.emotion or "", each.arousal or 0))


def _reference(
    source: Source, of_speaker: Sequence[Source], stored: Callable[[Source], str]
) -> str:
    """Another clip of the speaker where there is one: the source would give a real sample away."""
    others = [each for each in of_speaker if each is not source]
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


def _with_beeps(sound: np.ndarray, count: int) -> np.ndarray:
    seconds = np.arange(_RATE // 5) / _RATE
    beep = 2 * sound.std() * np.hanning(len(seconds)) * np.sin(2 * np.pi * _BEEP_HZ * seconds)
    return np.concatenate([sound, np.tile(np.pad(beep, (_RATE // 3, 0)), count)], dtype=np.float32)


def _store(folder: Path, sound: np.ndarray) -> str:
    """In one format, at one loudness and without tags, so that only the sound tells them apart."""
    name = f"{_SOUNDS}/{secrets.token_hex(12)}.wav"
    write_audio(folder / name, Recording(at_loudness(sound[:, None], _RATE, _LUFS), _RATE))
    return name
