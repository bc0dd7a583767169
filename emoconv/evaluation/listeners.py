"""Mean opinion scores, and how well the automatic judges agree with the listeners."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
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
    Score("heard_as_asked", "Emotion heard as asked", ("heard_as_asked",), better=1),
)
_PREFERENCES = ("more_natural", "nearer_target")

# The automatic measures that answer each question.
_MEASURES = {
    "arousal": ("arousal",),
    "naturalness": ("dnsmos_sig", "dnsmos_ovrl", "distill_mos", "wvmos"),
    "same_speaker": ("speaker_cosine",),
}


def _grouped(ratings: Iterable[Row], *columns: str) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for each in ratings:
        groups[itemgetter(*columns)(each)].append(each)
    return groups


def summarise(ratings: Sequence[Row], rows: Mapping[str, Sequence[Row]]) -> dict[str, Any]:
    """`ratings` are `screened`; `rows` have the automatic scores, by system."""
    digests = {name: _by_content(of_system) for name, of_system in rows.items()}
    measured = {digest: row for of_system in digests.values() for digest, row in of_system.items()}
    passed = [_named(each, digests) for each in ratings if each["attention"] == "passed"]
    counted = [each for each in passed if each["kind"] in ("converted", "real")]
    counted.sort(key=itemgetter("kind", "system"))
    verdicts = list({each["listener"]: each["attention"] for each in ratings}.values())
    files = _grouped(counted, "digest")
    matched = [
        (of_file, measured[digest]) for digest, of_file in files.items() if digest in measured
    ]
    if not passed:
        log.warning("--ratings: no listener has passed the attention checks yet")
    elif len(matched) < len(files):
        log.warning(
            f"--ratings: {len(files) - len(matched)} of {len(files)} rated files are not among "
            "the evaluated ones, and are left out of the judges' agreement"
        )
    pairs = _grouped((each for each in passed if each["kind"] == "pair"), "system", "versus")
    return {
        "listeners": {name: verdicts.count(name) for name in ("passed", "failed", "not reached")},
        "systems": [_system(name, group) for name, group in _grouped(counted, "system").items()],
        "pairs": [_pair(group) for group in pairs.values()],
        "agreement": list(_agreement(matched)),
    }


def _named(rating: Row, digests: Mapping[str, Mapping[str, Row]]) -> Row:
    """A system that has been converted anew does not get its earlier files' ratings."""

    def name(system: str | None, digest: str) -> str | None:
        present = digests.get(system or "", {})
        target = rating["file"], rating["level"], rating["target_emotion"]
        replaced = digest not in present and any(
            (row["file"], row["level"] if rating["level"] else None, row["target_emotion"])
            == target
            for row in present.values()
        )
        return f"{system} (earlier files)" if replaced else system

    asked, heard = rating["target_emotion"], rating["emotion"]
    return rating | {
        "system": name(rating["system"], rating["digest"]) or REAL_SPEECH,
        "versus": name(rating["versus"], rating["versus_digest"]),
        "heard_as_asked": float(asked == heard) if asked and heard else None,
    }


def _estimate(
    terms: Sequence[Any], ratings: Sequence[Row], formula: statistics.Formula
) -> statistics.Estimate:
    listeners, speakers = ([str(each[key]) for each in ratings] for key in ("listener", "voice"))
    return statistics.crossed_estimate(np.array(terms, float), listeners, speakers, formula)


def _pair(ratings: Sequence[Row]) -> dict[str, Any]:
    estimates = {
        name: _estimate([(each[name], 1) for each in ratings], ratings, statistics.ratio)
        for name in _PREFERENCES
    }
    return {
        "name": ratings[0]["system"],
        "versus": ratings[0]["versus"],
        "ratings": len(ratings),
        **{name: each.value for name, each in estimates.items()},
        "intervals": {name: each.interval for name, each in estimates.items()},
    }


def _system(name: str, ratings: Sequence[Row]) -> dict[str, Any]:
    estimates = {}
    for score in LISTENER_SCORES:
        answered = [each for each in ratings if score.terms_of(each)]
        estimates[score.name] = _estimate([*map(score.terms_of, answered)], answered, score.formula)
    return {
        "name": name,
        "ratings": len(ratings),
        **{key: each.value for key, each in estimates.items()},
        "intervals": {key: each.interval for key, each in estimates.items()},
        "by_target_level": grouped(ratings, "level", LISTENER_SCORES),
        "heard": {  # by the emotion that was asked for, how often each was chosen
            asked: dict(Counter(each["emotion"] for each in group if each["emotion"]))
            for asked, group in _grouped(ratings, "target_emotion").items()
            if asked
        },
    }


def _by_content(rows: Iterable[Row]) -> dict[str, Row]:
    return {file_digest(row["audio"]): row for row in rows if not row["problem"]}


def _agreement(matched: Sequence[tuple[list[Row], Row]]) -> Iterator[dict[str, Any]]:
    """From each file's ratings and its automatic scores."""
    for question, measures in _MEASURES.items():
        for measure in measures:
            # A real clip's speaker cosine is with itself, and so says nothing.
            files = [
                (of_file, row[measure])
                for of_file, row in matched
                if row.get(measure) is not None
                and not (of_file[0]["kind"] == "real" and question == "same_speaker")
            ]
            if len(files) < 3:
                continue
            formulas = {"pearson": statistics.correlation}
            if question == "arousal":  # the only one on the listeners' own scale
                formulas["ccc"] = statistics.concordance
            for name, formula in formulas.items():
                value, interval = _agreement_on(question, files, formula)
                yield {
                    "question": question,
                    "measure": measure,
                    "statistic": name,
                    "value": value,
                    "interval": interval,
                    "files": len(files),
                }


def _agreement_on(
    question: str, files: Sequence[tuple[list[Row], float]], formula: statistics.Formula
) -> statistics.Estimate:
    """Each draw of listeners and speakers gives the files other means."""
    ratings = [each for of_file, _ in files for each in of_file]
    places = np.repeat(np.arange(len(files)), [len(of_file) for of_file, _ in files])
    answers = np.array([each[question] for each in ratings])
    judged = np.array([each for _, each in files])

    def score(of_listeners: np.ndarray, of_speakers: np.ndarray) -> np.ndarray:
        counts = np.bincount(places, of_listeners)
        means = np.bincount(places, of_listeners * answers) / counts.clip(1)
        weights = (counts > 0) * np.bincount(places, of_speakers) / np.bincount(places)
        return formula(
            weights
            @ np.column_stack(np.broadcast_arrays(*statistics.correlation_terms(means, judged)))
        )

    return statistics.crossed_bootstrap(
        score, *([str(each[key]) for each in ratings] for key in ("listener", "voice"))
    )
