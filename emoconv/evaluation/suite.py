"""The metrics of one evaluation: loaded once, and run on the files that the cache lacks."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

import torch

from emoconv.audio.reading import read_audio
from emoconv.errors import EmoconvError
from emoconv.evaluation.cache import ResultCache, result_key
from emoconv.evaluation.metrics import metric_class, metric_names
from emoconv.evaluation.metrics.base import Metric, Result
from emoconv.evaluation.options import Options
from emoconv.util.files import file_digest

log = logging.getLogger(__name__)

_BATCH_FILES = 8


def load_metrics(
    options: Options, device: torch.device
) -> tuple[dict[str, Metric], dict[str, str]]:
    """Those that apply, and by name why any of them cannot be loaded."""
    metrics, missing = {}, {}
    for name in [each for each in metric_names() if each in options.metrics]:
        try:
            if options.emotions or not metric_class(name).needs_emotions:
                metrics[name] = metric_class(name)(options, device)
        except (EmoconvError, ImportError) as error:
            missing[name] = str(error)
            log.warning(f"{name} is missing from the report: {error}")
    if not metrics:
        raise EmoconvError("--metrics: none of them can be loaded, or they need --emotions")
    return metrics, missing


class Suite:
    def __init__(self, metrics: Mapping[str, Metric], cache: Path) -> None:
        self.metrics, self._cache = metrics, ResultCache(cache)

    def results(self, audio: Path, language: str | None) -> dict[str, Result]:
        """Each metric's, of one file."""
        if isinstance(results := self.results_of_all([audio], language)[audio], EmoconvError):
            raise results
        return results

    def results_of_all(
        self, files: Iterable[Path], language: str | None
    ) -> dict[Path, dict[str, Result] | EmoconvError]:
        found: dict[Path, dict[str, Result] | EmoconvError] = {}
        distinct = list(dict.fromkeys(files))
        for first in range(0, len(distinct), _BATCH_FILES):
            found |= self._results_of_batch(distinct[first : first + _BATCH_FILES], language)
        return found

    def _results_of_batch(
        self, files: Iterable[Path], language: str | None
    ) -> dict[Path, dict[str, Result] | EmoconvError]:
        keys = {name: result_key(metric, language) for name, metric in self.metrics.items()}
        found: dict[Path, dict[str, Result] | EmoconvError] = {}
        digests: dict[Path, str] = {}
        stored: dict[str, dict[str, Result]] = {}  # by digest, and then by key
        speeches = {}  # by digest, of the files that lack a result
        for audio in files:
            try:
                digest = file_digest(audio) if audio.is_file() else ""
                stored[digest] = self._cache.read(digest)
                if set(keys.values()) - stored[digest].keys():
                    speeches[digest] = read_audio(audio).speech
                digests[audio] = digest
            except EmoconvError as error:
                found[audio] = error
        for name, key in keys.items():
            if lacking := [digest for digest in speeches if key not in stored[digest]]:
                batch = [speeches[digest] for digest in lacking]
                results = self.metrics[name].measure_all(batch, language)
                for digest, result in zip(lacking, results, strict=True):
                    stored[digest][key] = result
        for digest in speeches:
            self._cache.write(digest, stored[digest])
        for audio, digest in digests.items():
            found[audio] = {name: stored[digest][key] for name, key in keys.items()}
        return found
