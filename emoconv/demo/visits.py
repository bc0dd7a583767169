"""Each visitor's recording and results, kept apart from the others' and deleted after them."""

import secrets
import shutil
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from emoconv.audio.naming import output_name, target_tag
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import Recording
from emoconv.audio.writing import write_audio
from emoconv.converters.analysis import Analysis
from emoconv.converters.base import Converter
from emoconv.converters.conversion import Conversion
from emoconv.dsp.plots import save_figure, spectrograms
from emoconv.emotion.target import Target
from emoconv.errors import EmoconvError

LONGEST_SECONDS = 60
IDLE_SECONDS = 30 * 60
_MOST_VISITS = 50
_MOST_RESULTS = 30  # of one visit
_ROOM_TO_SLOW_DOWN = 1.2  # on the time axis that source and result share


@dataclass
class Visit:
    folder: Path  # its random name is all that guards it, so it is never listed or derived
    upload: Path
    recording: Recording
    converters: Mapping[str, Converter[Any]]
    last_seen: float = field(default_factory=time.monotonic)
    _analyses: dict[str, Analysis] = field(default_factory=dict)
    _results: dict[tuple[str, float], tuple[Path, Conversion]] = field(default_factory=dict)

    def analysis(self, model: str) -> Analysis:
        if model not in self._analyses:
            self._analyses[model] = self.converters[model].analyse(self.recording)
        return self._analyses[model]

    def converted(self, model: str, level: float) -> tuple[Path, Conversion]:
        """Gradio is handed a WAV file: it would rescale an array."""
        if (model, level) not in self._results:
            result = self.analysis(model).convert(level)
            stem = Path(self.upload.stem[:40] or "speech")
            path = self.folder / secrets.token_hex(4) / output_name(stem, target_tag(Target(level)))
            result.save(path)
            self._results[model, level] = path, result
        self._results[model, level] = found = self._results.pop((model, level))
        if len(self._results) > _MOST_RESULTS:
            shutil.rmtree(
                self._results.pop(next(iter(self._results)))[0].parent, ignore_errors=True
            )
        return found

    def source(self) -> Path:
        path = self.folder / "source.wav"
        if not path.exists():
            write_audio(path, self.recording)
        return path

    def picture(self, audio: Path, recording: Recording) -> Path:
        path = audio.with_name("spectrogram.jpg")
        if not path.exists():
            seconds = _ROOM_TO_SLOW_DOWN * self.recording.seconds
            save_figure(path, spectrograms({"": recording.speech}, (5.6, 2.3), seconds))
        return path


class Visits:
    def __init__(self, folder: Path, converters: Mapping[str, Converter[Any]]) -> None:
        """`folder` is Gradio's, which holds the uploads too."""
        self._folder, self._converters = folder, converters
        self._visits: dict[str, Visit] = {}
        self._lock = threading.RLock()

    def begin(self, session: str, upload: Path) -> Visit:
        try:
            recording = read_audio(upload, LONGEST_SECONDS)
        except EmoconvError as error:
            self.end(session)
            self._release(upload)
            raise EmoconvError(str(error).replace(str(upload), upload.name)) from error
        visit = Visit(self._folder / secrets.token_hex(16), upload, recording, self._converters)
        with self._lock:
            earlier, self._visits[session] = self._visits.get(session), visit
            self._delete(earlier)
            if len(self._visits) > _MOST_VISITS:
                self.end(min(self._visits, key=lambda each: self._visits[each].last_seen))
        return visit

    def get(self, session: str) -> Visit | None:
        if visit := self._visits.get(session):
            visit.last_seen = time.monotonic()
        return visit

    def end(self, session: str) -> None:
        with self._lock:
            self._delete(self._visits.pop(session, None))

    def sweep(self) -> None:
        """End idle visits, and delete uploads that were never used or that no visit holds."""
        with self._lock:
            for session, visit in list(self._visits.items()):
                if time.monotonic() - visit.last_seen > IDLE_SECONDS:
                    self.end(session)
            held = {visit.folder for visit in self._visits.values()}
            for path in self._folder.glob("*/**/*"):
                with suppress(OSError):  # it was deleted meanwhile
                    old = time.time() - path.stat().st_mtime > IDLE_SECONDS
                    if old and path.is_file() and held.isdisjoint(path.parents):
                        self._release(path)

    def _delete(self, visit: Visit | None) -> None:
        if visit:
            shutil.rmtree(visit.folder, ignore_errors=True)
            self._release(visit.upload)

    def _release(self, upload: Path) -> None:
        """Gradio stores equal uploads once, so another visit may still hold this one."""
        with self._lock:
            held = any(visit.upload == upload for visit in self._visits.values())
            if not held and upload.resolve().is_relative_to(self._folder):
                upload.unlink(missing_ok=True)
