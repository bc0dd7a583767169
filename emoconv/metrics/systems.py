"""What is evaluated: a converter, a folder of another system's files, or no conversion."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import torch

from emoconv import __version__
from emoconv.audio.reading import find_audio
from emoconv.converters.loading import load_converter
from emoconv.converters.naming import output_name
from emoconv.errors import EmoconvError
from emoconv.files import file_digest, text_digest
from emoconv.metrics.sources import Source
from emoconv.store import open_model

NO_CONVERSION = "no conversion"

_CONVERTED_NAME = re.compile(r"(?P<stem>.+)_a(?P<level>\d+(\.\d+)?)", re.IGNORECASE | re.DOTALL)


class System(ABC):
    name: str
    version: str | None = None
    encoder_names: set[str] | None = None  # what trained or steers it; None where unknown

    @abstractmethod
    def conversions(self, source: Source) -> Callable[[float], Path]:
        """Gives the file for each level, or raises `EmoconvError` with why there is none."""


class NoConversion(System):
    def __init__(self) -> None:
        self.name, self.encoder_names = NO_CONVERSION, set()

    def conversions(self, source: Source) -> Callable[[float], Path]:
        return lambda level: source.clip.audio


class ModelSystem(System):
    """Its files are kept by the content of the model and the source, so a rerun reuses them."""

    def __init__(
        self, name: str, model: str, device: torch.device, seed: int, folder: Path
    ) -> None:
        self.name, self.version = name, open_model(model).digest
        self._converter, self._seed = load_converter(model, device), seed
        self.encoder_names = self._converter.encoder_names
        self._folder = folder / text_digest(f"{__version__} {self.version} {seed}")

    def conversions(self, source: Source) -> Callable[[float], Path]:
        analysis = cache(lambda: self._converter.analyse(source.clip.audio))
        digest = file_digest(source.clip.audio)

        def file(level: float) -> Path:
            path = self._folder / digest[:2] / output_name(Path(digest), level)
            if not path.exists():
                analysis().convert(level, seed=self._seed).save(path, overwrite=True)
            return path

        return file


class FolderSystem(System):
    """Files named `<stem>_a<level>`, in the data's subfolders or, if the stem is unique, in any."""

    def __init__(self, name: str, folder: Path, sources: Sequence[Source]) -> None:
        if not folder.is_dir():
            raise EmoconvError(f"{folder}: no such folder")
        self.name, self._folder = name, folder
        self._stem_counts = Counter(_comparable(source.stem.name) for source in sources)
        self._files: dict[tuple[str, float], list[Path]] = defaultdict(list)
        for path in find_audio(folder):
            if match := _CONVERTED_NAME.fullmatch(path.stem):
                self._files[_comparable(match["stem"]), float(match["level"])].append(path)
        if not any(stem in self._stem_counts for stem, _ in self._files):
            example = output_name(sources[0].stem, 1)
            raise EmoconvError(f"{folder}: holds no conversion of these clips, such as {example}")

    @property
    def levels(self) -> set[float]:
        return {level for stem, level in self._files if stem in self._stem_counts}

    def conversions(self, source: Source) -> Callable[[float], Path]:
        stem = _comparable(source.stem.name)
        place = _comparable(str(self._folder / source.stem.parent))

        def file(level: float) -> Path:
            named = self._files.get((stem, level), [])
            found = [path for path in named if _comparable(str(path.parent)) == place]
            if not found and self._stem_counts[stem] == 1:
                found = named
            if len(found) > 1:
                raise EmoconvError(f"{found[0]}: is not the only candidate; so is {found[1]}")
            if not found:
                raise EmoconvError(
                    f"{self._folder / output_name(source.stem, level)}: no such file"
                )
            return found[0]

        return file


def _comparable(name: str) -> str:
    """Copying between systems can change a name's case and how its accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def system_names(given: Sequence[str]) -> list[str]:
    """The last part of each name, or all of it where that would not tell two apart."""
    short = [Path(name).absolute().name for name in given]
    names = [
        brief if [*short, NO_CONVERSION].count(brief) == 1 else name
        for brief, name in zip(short, given, strict=True)
    ]
    for name in names:
        if [*names, NO_CONVERSION].count(name) > 1:
            raise EmoconvError(f"{name}: two systems have this name; write a folder as ./{name}")
    return names
