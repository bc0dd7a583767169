"""One evaluation from start to end, on one process or several."""

import json
import logging
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from itertools import chain
from typing import Any

import torch
from accelerate.utils import gather_object

from emoconv import __version__
from emoconv.devices import join_processes, pick_device
from emoconv.encoders.transcriber import language_code
from emoconv.errors import EmoconvError
from emoconv.files import read_text, refuse_existing
from emoconv.metrics import conversion, recognition
from emoconv.metrics.instruments.base import Instrument
from emoconv.metrics.instruments.judge import Judge
from emoconv.metrics.instruments.naturalness import DistillMos, Dnsmos, Wvmos
from emoconv.metrics.instruments.prosody import Prosody
from emoconv.metrics.instruments.voice import Voice
from emoconv.metrics.instruments.words import Words
from emoconv.metrics.listening import scores as listening
from emoconv.metrics.listening.store import RatingStore
from emoconv.metrics.panel import Panel
from emoconv.metrics.report.files import RATINGS, REPORT_FILES, SUMMARY, write_ratings, write_report
from emoconv.metrics.request import Request
from emoconv.metrics.scores import Row
from emoconv.metrics.sources import Source, read_sources
from emoconv.metrics.systems import FolderSystem, ModelSystem, NoConversion, System, system_names
from emoconv.progress import progress
from emoconv.recognition.audeering import audeering_checkpoint
from emoconv.store import open_model

log = logging.getLogger(__name__)

Summary = dict[str, Any]

# Hidden, so that a report inside a folder of clips never adds to them.
_CONVERSIONS = ".conversions"


def evaluate(request: Request) -> Summary | None:
    """Write the report. Only the main process gets the summary."""
    evaluation = _Evaluation(request)
    kinds = {_is_recognizer(model) for model in request.models} | {False for _ in request.converted}
    if len(kinds) != 1:
        raise EmoconvError("give converters or recognizers with --model, or files with --converted")
    summary = evaluation.of_recognizers() if kinds.pop() else evaluation.of_converters()
    evaluation.accelerator.end_training()
    return summary


def _is_recognizer(model: str) -> bool:
    return bool(audeering_checkpoint(model)) or open_model(model).kind == "recognizer"


class _Evaluation:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.cache = request.cache or request.output / "cache"
        given = [*request.models, *map(str, request.converted)]
        self.names = system_names(given)
        self.subject = {
            "data": str(request.data),
            "split": request.split,
            "systems": given,
            "levels": list(request.levels),
        }
        self._claim_output()
        self.ratings = RatingStore(request.ratings) if request.ratings else None
        self.sources = read_sources(request.data, request.split, request.converted)
        self.accelerator = join_processes(cpu=request.device == "cpu")
        self.device = pick_device(request.device or self.accelerator.device)

    def _claim_output(self) -> None:
        """A report on the same data and systems is brought up to date; any other is kept."""
        output = self.request.output
        if output.exists() and not output.is_dir():
            raise EmoconvError(f"{output}: is a file, and a report is a folder")
        try:
            if json.loads(read_text(output / SUMMARY))["subject"] == self.subject:
                return
        except (EmoconvError, json.JSONDecodeError, KeyError, TypeError):
            pass
        for name in (*REPORT_FILES, *([RATINGS] if self.request.ratings else [])):
            refuse_existing(output / name, self.request.overwrite)

    def of_converters(self) -> Summary | None:
        request, names = self.request, self.names
        if "words" in request.metrics:
            for language in {source.clip.language for source in self.sources}:
                language_code(language or "en")
        folders = [
            FolderSystem(name, folder, self.sources)
            for name, folder in zip(names[len(request.models) :], request.converted, strict=True)
        ]
        models = [
            ModelSystem(name, model, self.device, request.seed, self.cache / _CONVERSIONS)
            for name, model in zip(names, request.models, strict=False)
        ]
        systems: list[System] = [*models, *folders, NoConversion()]
        panel = Panel(_loaders(request, self.device), self.cache / "readings")
        if not panel.instruments:
            raise EmoconvError("--metrics: none of them can be loaded")
        rows = self._score(
            self.sources,
            lambda source: conversion.score_source(source, systems, request.levels, panel),
        )
        if not self.accelerator.is_main_process:
            return None
        summary = conversion.summarise(rows, systems, self.sources, panel)
        ratings = listening.screened(self.ratings.ratings()) if self.ratings else None
        if ratings is not None:
            summary["listening"] = listening.summarise(ratings, chain(*rows.values()))
        summary = self._report("conversion", summary, rows)
        if ratings is not None:
            write_ratings(request.output, ratings)
        return summary

    def of_recognizers(self) -> Summary | None:
        if self.ratings:
            raise EmoconvError("--ratings: are of conversions; name a recognizer with --judge")
        labelled = list(filter(recognition.has_labels, self.sources))
        if not labelled:
            raise EmoconvError(f"{self.request.data}: has no labels to score a recognizer against")
        if unlabelled := len(self.sources) - len(labelled):
            log.warning(f"{unlabelled} clips have no labels and take no part")
        models = zip(self.names, self.request.models, strict=True)
        judges = {name: Judge(model, self.device) for name, model in models}
        score = partial(recognition.score_source, judges=judges, cache=self.cache / "readings")
        rows = self._score(labelled, score)
        if not self.accelerator.is_main_process:
            return None
        return self._report("recognition", recognition.summarise(rows, judges), rows)

    def _score(
        self, sources: Sequence[Source], score: Callable[[Source], list[Row]]
    ) -> dict[str, list[Row]]:
        """Each process scores its share. The rows come back by system, in the clips' order."""
        accelerator = self.accelerator
        share = range(accelerator.process_index, len(sources), accelerator.num_processes)
        bar = progress(share, "scoring", unit="clip", disable=not accelerator.is_main_process)
        rows: dict[str, list[Row]] = {}
        for _, scored in sorted(gather_object([(index, score(sources[index])) for index in bar])):
            for row in scored:
                rows.setdefault(row["system"], []).append(row)
        return rows

    def _report(self, kind: str, summary: Summary, rows: dict[str, list[Row]]) -> Summary:
        first = next(iter(rows.values()))
        summary |= {
            "kind": kind,
            "subject": self.subject,
            "clips": len({row["file"] for row in first}),
            "speakers": len({row["voice"] for row in first}),
            "seed": self.request.seed,
            "problems": [
                {key: row.get(key) for key in ("system", "file", "level", "problem")}
                for own in rows.values()
                for row in own
                if row["problem"]
            ],
            "versions": {"emoconv": __version__}
            | {
                package: version(package) for package in ("torch", "transformers", "numpy", "scipy")
            },
        }
        write_report(self.request.output, summary, rows)
        return summary


def _loaders(request: Request, device: torch.device) -> dict[str, Callable[[], Instrument]]:
    loaders: dict[str, Callable[[], Instrument]] = {
        "arousal": partial(Judge, request.judge, device),
        "dnsmos": Dnsmos,
        "distill-mos": partial(DistillMos, device),
        "wvmos": partial(Wvmos, request.wvmos, device),
        "words": partial(Words, request.whisper, device),
        "speaker": partial(Voice, request.speaker_model, device),
        "prosody": Prosody,
    }
    return {metric: load for metric, load in loaders.items() if metric in request.metrics}
