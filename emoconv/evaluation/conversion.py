"""The papers' protocol: every clip to every target, scored by every metric."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import combinations, compress
from typing import Any

import numpy as np

from emoconv.audio.naming import target_tag
from emoconv.corpora.converted import NO_CONVERSION
from emoconv.corpora.sources import Source, source_columns
from emoconv.emotion.target import Target
from emoconv.encoders.pretrained import PLUGIN, config_fields, split_revision
from emoconv.errors import EmoconvError
from emoconv.evaluation import statistics
from emoconv.evaluation.metrics import metric_class
from emoconv.evaluation.metrics.base import Metric, Result, Trial
from emoconv.evaluation.options import METRICS, Options
from emoconv.evaluation.real_speech import REAL_SPEECH, RealSpeech
from emoconv.evaluation.scores import Row, compared, grouped, overall
from emoconv.evaluation.suite import Suite
from emoconv.evaluation.systems import System

_BY_TARGET = {
    "by_target_level": "level",
    "by_emotion": "target_emotion",
    "by_valence": "target_valence",
}
_BY_SOURCE = {"by_source_level": "source_level", "by_corpus": "corpus", "by_language": "language"}


class ConversionProtocol:
    def __init__(self, options: Options, metrics: Mapping[str, Metric], real: RealSpeech) -> None:
        self.targets, self.metrics, self.real = options.targets, metrics, real
        self.scores = [score for metric in metrics.values() for score in metric.scores]
        self._suite = Suite(metrics, options.cache_folder)
        self._cuts = options.cache_folder / ".clips"
        on_real = {name: metric for name, metric in metrics.items() if metric.of_real_speech}
        self._real_suite = Suite(on_real, options.cache_folder)

    def score_source(self, systems: Sequence[System], source: Source) -> list[Row]:
        """A row for each system and target. One that cannot be scored has a `problem` instead."""
        clip = source.clip
        jobs = [
            (system, target, _row(system.name, source, target))
            for system in systems
            for target in self.targets
        ]
        try:
            audio = source.file(self._cuts)
            original = self._suite.results(audio, clip.language)
        except EmoconvError as error:
            return [row | {"problem": str(error)} for *_, row in jobs]
        level = clip.arousal or original.get("arousal", {}).get("arousal")
        conversions = {each: each.conversions(source, audio) for each in systems}
        trials = []
        for system, target, row in jobs:
            row |= {
                "source_level": level and int(np.clip(level + 0.5, 1, 7)),
                "source_audio": audio,
            }
            with _noting(row):
                takes = [each.file(self._cuts) for each in self.real.takes(clip, target.emotion)]
                row["audio"] = conversions[system](target, takes)
                row["take_audio"] = takes[0] if takes else None
                trials.append((row, Trial(clip, target, row["audio"], audio, takes)))
        language = clip.language or original.get("words", {}).get("language")
        files = [trial.audio for _, trial in trials if trial.audio != audio]
        measured = self._suite.results_of_all(files, language) | {audio: original}
        for row, trial in trials:
            with _noting(row):
                if isinstance(results := measured[trial.audio], EmoconvError):
                    raise results
                row |= self._columns(results, original, trial)
        return [row for *_, row in jobs]

    def score_real(self, job: tuple[Target, Source]) -> list[Row]:
        """A real clip, as if it were a conversion of another clip of its speaker."""
        target, real = job
        row = _row(REAL_SPEECH, real, target)
        partner = self.real.partner(real)
        with _noting(row):
            audio, source = (each.file(self._cuts) for each in (real, partner or real))
            results, original = (
                self._real_suite.results(each, real.clip.language) for each in (audio, source)
            )
            takes = [each.file(self._cuts) for each in self.real.other_takes(real)]
            trial = Trial(real.clip, target, audio, source, takes if target.emotion else ())
            row |= self._columns(results, original, trial)
            same_words = partner and partner.clip.text and partner.clip.text == real.clip.text
            if not same_words:
                row |= {"length_ratio": None, "speaking_rate": None}
            if not partner:
                of_source = [name for name in row if name.startswith("source_")]
                row |= dict.fromkeys(["speaker_cosine", "kept_valence", *of_source])
        return [row]

    def _columns(
        self, results: Mapping[str, Result], original: Mapping[str, Result], trial: Trial
    ) -> Row:
        compared = [
            self.metrics[name].compare(results[name], original[name], trial) for name in results
        ]
        return {column: value for each in compared for column, value in each.items()}

    def summarise(
        self,
        rows: Mapping[str, list[Row]],
        systems: Sequence[System],
        real: list[Row],
        checked: Sequence[Source],
    ) -> dict[str, Any]:
        """`rows` are by system, each in the same order. The judges are tried on `checked`."""
        # Means over different clips or targets could put the systems in the wrong order.
        complete = [
            not any(row["problem"] for row in each) for each in zip(*rows.values(), strict=True)
        ]
        testable = [
            each for each in self.scores if each.better and each.formula is statistics.ratio
        ]
        judges = self._judges(checked)
        cosines = judges.get("speaker", {}).get("on_real_clips", {}).get("scores")
        entries = [
            {
                "name": system.name,
                "baseline": system.name == NO_CONVERSION,
                "version": system.version,
                **self._entry(rows[system.name], [*compress(rows[system.name], complete)]),
                "cautions": list(_cautions(system, self.metrics)),
            }
            for system in systems
        ]
        of_real = (
            {"name": REAL_SPEECH, "baseline": True} | self._entry(real, real) if real else None
        )
        return {
            "systems": entries,
            "shared": sum(complete),
            "real": of_real,
            "comparisons": [
                {"system": first, "against": second} | comparison
                for first, second in combinations(rows, 2)
                for score in testable
                if (comparison := compared(rows[first], rows[second], score))
            ],
            "real_speech": cosines or {"same_speaker": None, "other_speaker": None},
            "judges": judges,
            "cautions": [
                each for metric in self.metrics.values() for each in metric.cautions(self.targets)
            ],
        }

    def _entry(self, rows: Sequence[Row], shared: Sequence[Row]) -> dict[str, Any]:
        """A score that was not measured is None."""
        entry = dict.fromkeys(score.name for name in METRICS for score in metric_class(name).scores)
        entry |= overall(rows, self.scores, shared)
        entry |= {key: grouped(rows, column, self.scores) for key, column in _BY_TARGET.items()}
        entry |= {key: grouped(shared, column, self.scores) for key, column in _BY_SOURCE.items()}
        for metric in self.metrics.values():
            entry |= metric.details(shared)
        return entry

    def _judges(self, clips: Sequence[Source]) -> dict[str, dict[str, Any]]:
        real = []
        for each in clips:
            with suppress(EmoconvError):  # its rows name the problem
                real.append(
                    (each.clip, self._real_suite.results(each.file(self._cuts), each.clip.language))
                )
        return {
            name: {
                "model": metric.model,
                "version": metric.version,
                "provenance": metric.provenance,
                "on_real_clips": metric.check(
                    [(clip, results[name]) for clip, results in real if name in results]
                ),
            }
            for name, metric in self.metrics.items()
        }


def _row(system: str, source: Source, target: Target) -> Row:
    wanted = {
        "level": target.arousal,
        "target_emotion": target.emotion,
        "target_valence": target.valence,
    }
    return {
        "system": system,
        **source_columns(source),
        "target": target_tag(target),
        **wanted,
        "problem": None,
    }


@contextmanager
def _noting(row: Row) -> Iterator[None]:
    try:
        yield
    except EmoconvError as error:
        row["problem"] = str(error)


def _cautions(system: System, metrics: Mapping[str, Metric]) -> Iterator[str]:
    """A judge flatters a system that it, or a relative, has trained or steered."""
    if system.encoder_names is None:
        yield "Its files come from elsewhere: whether a judge trained or steered it is not known."
        return
    names = sorted(name for name in system.encoder_names if not name.startswith(PLUGIN))
    families = {config_fields(name)["model_type"]: name for name in names}
    checkpoints = {split_revision(name)[0] for name in names}
    for name, judge in metrics.items():
        if not judge.pretrained:
            continue
        checkpoint, _ = split_revision(judge.pretrained)
        if checkpoint in checkpoints:
            yield (
                f"The {name} judge {judge.model} is not independent: {checkpoint} also "
                f"trained or steered this system."
            )
        elif relative := families.get(config_fields(judge.pretrained)["model_type"]):
            yield (
                f"The {name} judge {judge.model} is of the same family as "
                f"{split_revision(relative)[0]}, which trained or steered this system."
            )
