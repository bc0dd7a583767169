"""Metrics' results on disk, by the content of the files that they are of."""

import inspect
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from emoconv import __version__
from emoconv.errors import EmoconvError
from emoconv.util.files import file_digest, read_text, text_digest, write_text


class ResultCache:
    def __init__(self, root: Path) -> None:
        self._folder = root / "results"

    def read(self, digest: str) -> dict[str, Any]:
        """By `result_key`."""
        try:
            return dict(json.loads(read_text(self._path(digest))))
        except (EmoconvError, json.JSONDecodeError):
            return {}

    def write(self, digest: str, results: Mapping[str, Any]) -> None:
        write_text(self._path(digest), json.dumps(self.read(digest) | dict(results)))

    def _path(self, digest: str) -> Path:
        return self._folder / digest[:2] / f"{digest}.json"


def result_key(metric: Any, detail: str | None) -> str:
    """Changes with the release, the metric's model and the file of its code."""
    owner = next(each for each in type(metric).__mro__ if "measure" in vars(each))
    return text_digest(f"{__version__} {source_digest(owner)} {metric.version} {detail}")


@cache
def source_digest(kind: type) -> str:
    return file_digest(Path(inspect.getfile(kind)))
