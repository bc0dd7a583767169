"""One evaluation from start to end, on one process or several."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any, TypeVar

from accelerate.utils import gather_object

from emoconv import __version__
from emoconv.converters.loading import added_converters
from emoconv.corpora.converted import NO_CONVERSION, ConvertedFiles, system_names
from emoconv.corpora.manifest import subsample
from emoconv.corpora.sources import read_sources
from emoconv.encoders.transcriber import language_code
from emoconv.errors import EmoconvError
from emoconv.evaluation import listeners, recognition
from emoconv.evaluation.conversion import ConversionProtocol
from emoconv.evaluation.options import Options
from emoconv.evaluation.real_speech import REAL_SPEECH, RealSpeech
from emoconv.evaluation.report.files import (
    claim_folder,
    write_report,
)
from emoconv.evaluation.scores import Row
from emoconv.evaluation.statistics import FEWEST_SPEAKERS
from emoconv.evaluation.suite import load_metrics
from emoconv.evaluation.systems import FolderSystem, ModelSystem, NoConversion, System
from emoconv.listening.attention import screened
from emoconv.listening.store import RatingStore
from emoconv.recognition.loading import is_recognizer, load_recognizer
from emoconv.util.devices import join_processes
from emoconv.util.progress import progress

log = logging.getLogger(__name__)

_PACKAGES = ("torch", "transformers", "numpy", "scipy")

Summary = dict[str, Any]

Job = TypeVar("Job")


def evaluate(options: Options) -> Summary | None:
    """Write the report. Only the main process gets the summary."""
    added = added_converters()
    recognizers = [model for model in options.models if model not in added and is_recognizer(model)]
    has_converters = len(recognizers) < len(options.models) or bool(options.converted)
    if bool(recognizers) == has_converters:
        raise EmoconvError("give converters or recognizers with --model, or files with --converted")
    evaluation = _Evaluation(options)
    return evaluation.of_recognizers() if recognizers else evaluation.of_converters()


class _Evaluation:
    def __init__(self, options: Options) -> None:
        self.options = options
        given = [*options.models, *map(str, options.converted)]
        self.names = system_names(given)
        narrowing = ("emotions", "valences", "take_level", "source_emotion", "clips", "pattern")
        self.subject = {
            "data": str(options.data),
            "split": options.split,
            "systems": given,
            "levels": [each.arousal for each in options.targets if each.arousal],
        } | {name: value for name in narrowing if (value := getattr(options, name))}
        claim_folder(
            options.output, self.subject, options.metrics, bool(options.ratings), options.overwrite
        )
        self.ratings = RatingStore(options.ratings) if options.ratings else None
        self.clips = read_sources(options.data, options.split, options.converted)
        chosen = [
            each for each in self.clips if options.source_emotion in (None, each.clip.emotion)
        ]
        if not chosen:
            raise EmoconvError(f"--source-emotion: no clip is labelled {options.source_emotion}")
        self.sources = subsample(chosen, options.clips or len(chosen))
        self.accelerator = join_processes(options.device)
        self.device = self.accelerator.device

    def of_converters(self) -> Summary | None:
        options, names = self.options, self.names
        if options.take_level and not options.emotions:
            raise EmoconvError("--take-level: needs --emotions")
        if "words" in options.metrics:
            for language in {source.clip.language for source in self.sources}:
                language_code(language or "en")
        folders = [
            FolderSystem(name, ConvertedFiles(place, self.clips, options.pattern))
            for name, place in zip(names[len(options.models) :], options.converted, strict=True)
        ]
        models = [
            ModelSystem(name, model, options, self.device)
            for name, model in zip(names, options.models, strict=False)
        ]
        systems: list[System] = [*models, *folders, NoConversion()]
        metrics, missing = load_metrics(options, self.device)
        claim_folder(
            options.output, self.subject, metrics, bool(options.ratings), options.overwrite
        )
        protocol = ConversionProtocol(options, metrics, RealSpeech(self.clips))
        rows = self._score(self.sources, partial(protocol.score_source, systems))
        jobs = [(target, each) for target in options.targets for each in protocol.real.at(target)]
        real = self._score(jobs, protocol.score_real).get(REAL_SPEECH, [])
        if not self.accelerator.is_main_process:
            return None
        checked = {each.name: each for each in [*self.sources, *(each for _, each in jobs)]}
        summary = protocol.summarise(rows, systems, real, [*checked.values()])
        summary["missing"] = missing
        if "parallel" in metrics and not any(row.get("take_audio") for row in rows[NO_CONVERSION]):
            summary["cautions"].append(
                "No clip has a real take: parallel needs each clip's speaker, text and emotion."
            )
        ratings = screened(self.ratings.ratings()) if self.ratings else None
        if ratings is not None:
            summary["listening"] = listeners.summarise(ratings, rows)
        return self._report("conversion", summary, rows, ratings)

    def of_recognizers(self) -> Summary | None:
        if self.ratings:
            raise EmoconvError("--ratings: are of conversions; name a recognizer with --judge")
        labelled = list(filter(recognition.has_labels, self.sources))
        if not labelled:
            raise EmoconvError(f"{self.options.data}: has no labels to score a recognizer against")
        if unlabelled := len(self.sources) - len(labelled):
            log.warning(f"{unlabelled} clips have no labels and take no part")
        models = zip(self.names, self.options.models, strict=True)
        recognizers = {name: load_recognizer(model, self.device) for name, model in models}
        cache = self.options.cache_folder
        rows = self._score(
            labelled, lambda each: recognition.score_source(each, recognizers, cache)
        )
        if not self.accelerator.is_main_process:
            return None
        return self._report("recognition", recognition.summarise(rows, recognizers), rows)

    def _score(
        self, jobs: Sequence[Job], score: Callable[[Job], list[Row]]
    ) -> dict[str, list[Row]]:
        """Each process scores its share. The rows come back by system, in the jobs' order."""
        accelerator = self.accelerator
        share = range(accelerator.process_index, len(jobs), accelerator.num_processes)
        bar = progress(share, "scoring", unit="clip", disable=not accelerator.is_main_process)
        rows: dict[str, list[Row]] = {}
        for _, scored in sorted(gather_object([(index, score(jobs[index])) for index in bar])):
            for row in scored:
                rows.setdefault(row["system"], []).append(row)
        return rows

    def _report(
        self,
        kind: str,
        summary: Summary,
        rows: dict[str, list[Row]],
        ratings: list[Row] | None = None,
    ) -> Summary:
        first = next(iter(rows.values()))
        if (speakers := len({row["voice"] for row in first})) < FEWEST_SPEAKERS:
            summary["cautions"].append(
                f"The intervals rest on {speakers} speakers. With fewer than "
                f"{FEWEST_SPEAKERS}, they are too narrow to cite."
                if speakers > 1
                else "One speaker is too few for intervals."
            )
        summary |= {
            "kind": kind,
            "subject": self.subject,
            "clips": len({row["file"] for row in first}),
            "speakers": speakers,
            "seed": self.options.seed,
            "problems": [
                {key: row.get(key) for key in ("system", "file", "level", "target", "problem")}
                for of_system in rows.values()
                for row in of_system
                if row["problem"]
            ],
            "versions": {"emoconv": __version__} | {name: version(name) for name in _PACKAGES},
        }
        write_report(self.options.output, summary, rows, ratings)
        return summary
