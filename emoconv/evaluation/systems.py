"""What is evaluated: a converter, a folder of another system's files, or no conversion."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

import torch

from emoconv.audio.naming import output_name, target_tag
from emoconv.audio.reading import read_audio
from emoconv.converters.loading import load_converter
from emoconv.corpora.converted import NO_CONVERSION, ConvertedFiles
from emoconv.corpora.sources import Source
from emoconv.emotion.scale import clamp_level
from emoconv.emotion.target import Target
from emoconv.errors import EmoconvError
from emoconv.evaluation.cache import source_digest
from emoconv.evaluation.options import Options
from emoconv.util.files import file_digest, text_digest

# The code that a conversion passes through.
_CONVERTING = (
    *("audio", "emotion", "dsp", "segmentation", "encoders", "recognition"),
    *("pipeline", "models", "converters", "retired"),
)

Conversions = Callable[[Target, Sequence[Path]], Path]


class System(ABC):
    name: str
    version: str | None = None
    encoder_names: set[str] | None = None  # what trained or steers it; None where unknown

    @abstractmethod
    def conversions(self, source: Source, audio: Path) -> Conversions:
        """Gives the file for each target, or raises `EmoconvError` with why there is none."""


class NoConversion(System):
    def __init__(self) -> None:
        self.name, self.encoder_names = NO_CONVERSION, set()

    def conversions(self, source: Source, audio: Path) -> Conversions:
        return lambda target, takes: audio


class FolderSystem(System):
    def __init__(self, name: str, files: ConvertedFiles) -> None:
        self.name, self._files = name, files

    def conversions(self, source: Source, audio: Path) -> Conversions:
        return lambda target, takes: self._files.find(source, target)


class ModelSystem(System):
    """Its files are kept by the content of the model, the code and the source, for a rerun."""

    def __init__(self, name: str, model: str, options: Options, device: torch.device) -> None:
        self.name, self._options = name, options
        self._converter = converter = load_converter(model, device)
        self.version, self.encoder_names = converter.version, converter.encoder_names
        identity = [
            self.version,
            _code_digest(),
            source_digest(type(converter)),
            options.seed,
            device.type,
        ]
        # Hidden, so that a report inside a folder of clips never adds to them.
        self._folder = options.cache_folder / ".conversions" / text_digest(str(identity))
        if not options.take_level:
            for target in options.targets:
                try:
                    converter.controls.resolve(target)
                except EmoconvError as error:
                    raise EmoconvError(f"{name}: {error}") from error

    def conversions(self, source: Source, audio: Path) -> Conversions:
        analysis = cache(lambda: self._converter.analyse(audio))
        digest = file_digest(audio)

        def file(target: Target, takes: Sequence[Path]) -> Path:
            if takes and self._options.take_level:
                target = self._at_level_of(takes, target)
            path = self._folder / digest[:2] / output_name(Path(digest), target_tag(target))
            if not path.exists():
                analysis().convert(target, seed=self._options.seed).save(path, overwrite=True)
            return path

        return file

    def _at_level_of(self, takes: Sequence[Path], target: Target) -> Target:
        """The level is the one that the converter's own recognizer gives them on average."""
        rated = [self._converter.recognizer.predict(read_audio(take).speech) for take in takes]
        level = round(clamp_level(fmean(each.arousal for each in rated)), 2)
        named = (
            self._options.take_level != "alone"
            and target.emotion in self._converter.controls.emotions
        )
        return Target(level, emotion=target.emotion if named else None)


@cache
def _code_digest() -> str:
    package = Path(__file__).parent.parent
    files = sorted(path for folder in _CONVERTING for path in (package / folder).rglob("*.py"))
    return text_digest("".join(map(file_digest, files)))
