"""Mean opinion scores, and how well the automatic judges agree with the listeners."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from emoconv.evaluation import statistics
from emoconv.evaluation.real_speech import REAL_SPEECH
from emoconv.evaluation.scores import Row, Score, arousal_scores, grouped
from emoconv.util.files import file_digest

log = logging.getLogger(__name__)

LISTENER_SCORES = (
    Score("naturalness", "Naturalness MOS", ("naturalness",), better=1),
    Score("same_speaker", "Same speaker, share", ("same_speaker",), better=1),
    Score("reached", "Arousal heard", ("arousal",)),
    *arousal_scores("level"),
)

_MOST_NATURAL_NOISE = 2  # a listener who rates the attention check higher did not listen
# The automatic measures that answer each question.
_MEASURES = {
    "arousal": ("arousal",),
    "naturalness": ("dnsmos_sig", "dnsmos_ovrl", "distill_mos", "wvmos"),
    "same_speaker": ("speaker_cosine",),
}


def screened(ratings: Sequence[Row]) -> list[Row]:
    """Each with its listener's `attention`: passed, failed or not reached."""
    verdicts = {
        each["listener"]: "passed" if each["naturalness"] <= _MOST_NATURAL_NOISE else "failed"
        for each in ratings
        if each["kind"] == "check"
    }
    return [each | {"attention": verdicts.get(each["listener"], "not reached")} for each in ratings]


def summarise(ratings: Sequence[Row], rows: Iterable[Row]) -> dict[str, Any]:
    """`ratings` are `screened`; `rows` have the automatic scores."""
    counted = [
        each for each in ratings if each["attention"] == "passed" and each["kind"] != "check"
    ]
    by_system: dict[str, list[Row]] = defaultdict(list)
    for each in sorted(counted, key=lambda each: (each["kind"], each["system"])):
        by_system[each["system"] or REAL_SPEECH].append(each)
    verdicts = list({each["listener"]: each["attention"] for each in ratings}.values())
    samples, measured = _sample_means(counted), _by_content(rows)
    matched = [(rated, measured[digest]) for digest, rated in samples.items() if digest in measured]
    if not counted:
        log.warning("--ratings: no listener has passed the attention check yet")
    elif len(matched) < len(samples):
        log.warning(
            f"--ratings: {len(samples) - len(matched)} of {len(samples)} rated files are not among "
            "the evaluated ones, and are left out of the judges' agreement"
        )
    return {
        "listeners": {name: verdicts.count(name) for name in ("passed", "failed", "not reached")},
        "systems": [_system(name, own) for name, own in by_system.items()],
        "agreement": list(_agreement(matched)),
    }


def _system(name: str, ratings: Sequence[Row]) -> dict[str, Any]:
    estimates = {}
    for score in LISTENER_SCORES:
        own = [each for each in ratings if score.terms_of(each)]
        terms = np.array([score.terms_of(each) for each in own], dtype=float)
        listeners, speakers = ([str(each[key]) for each in own] for key in ("listener", "voice"))
        estimates[score.name] = statistics.crossed_estimate(
            terms, listeners, speakers, score.formula
        )
    return {
        "name": name,
        "ratings": len(ratings),
        **{key: each.value for key, each in estimates.items()},
        "intervals": {key: each.interval for key, each in estimates.items()},
        "by_target_level": grouped(ratings, "level", LISTENER_SCORES),
    }


def _sample_means(ratings: Sequence[Row]) -> dict[str, Row]:
    """By the content of the rated file."""
    groups = defaultdict(list)
    for each in ratings:
        groups[each["digest"]].append(each)
    return {
        digest: {question: fmean(each[question] for each in own) for question in _MEASURES}
        | {"voice": own[0]["voice"], "real": own[0]["kind"] == "real"}
        for digest, own in groups.items()
    }


def _by_content(rows: Iterable[Row]) -> dict[str, Row]:
    return {file_digest(row["audio"]): row for row in rows if not row["problem"]}


def _agreement(matched: Sequence[tuple[Row, Mapping[str, Any]]]) -> Iterator[dict[str, Any]]:
    for question, measures in _MEASURES.items():
        for measure in measures:
            # A real clip's speaker cosine is with itself, and so says nothing.
            own = [
                (rated[question], row[measure], rated["voice"])
                for rated, row in matched
                if row.get(measure) is not None
                and not (rated["real"] and question == "same_speaker")
            ]
            if len(own) < 3:
                continue
            terms = np.array([statistics.correlation_terms(*each[:2]) for each in own])
            formulas = {"pearson": statistics.correlation}
            if question == "arousal":  # the only one on the listeners' own scale
                formulas["ccc"] = statistics.concordance
            for name, formula in formulas.items():
                value, interval = statistics.estimate(terms, [each[2] for each in own], formula)
                yield {
                    "question": question,
                    "measure": measure,
                    "statistic": name,
                    "value": value,
                    "interval": interval,
                    "files": len(own),
                }
