"""Each score against an independent implementation."""

from itertools import combinations

import audmetric
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score, recall_score

from emoconv.encoders.transcriber import language_code
from emoconv.evaluation.metrics import METRICS, metric_class
from emoconv.evaluation.metrics.speaker import real_speech_cosines
from emoconv.evaluation.metrics.words import error_counts, normalise
from emoconv.evaluation.scores import category_scores, compared, overall

CONVERSION_SCORES = [score for name in METRICS for score in metric_class(name).scores]
SCORES = {score.name: score for score in CONVERSION_SCORES}


def rows_of(speakers=1, **columns):
    return [
        dict(zip(columns, values, strict=True), voice=str(index % speakers))
        for index, values in enumerate(zip(*columns.values(), strict=True))
    ]


@given(st.integers(0, 1000), st.integers(2, 50))
def test_arousal_scores_match_audmetric(seed, count):
    heard, wanted = np.random.default_rng(seed).uniform(0, 1, (2, count))
    scores = overall(rows_of(arousal=1 + 6 * heard, level=1 + 6 * wanted), CONVERSION_SCORES)
    assert scores["mse"] == pytest.approx(audmetric.mean_squared_error(wanted, heard))
    assert scores["mae"] == pytest.approx(audmetric.mean_absolute_error(wanted, heard))
    assert scores["ccc"] == pytest.approx(audmetric.concordance_cc(wanted, heard))


def test_undefined_scores_are_none():
    assert SCORES["ccc"].of(rows_of(arousal=[3.3] * 3, level=[3.3] * 3)).value is None
    assert SCORES["ccc"].of(rows_of(arousal=[2, 5], level=[4, 4])).value is None
    assert SCORES["ccc"].of(rows_of(arousal=[4, 4], level=[2, 5])).value == 0
    assert SCORES["wer"].of(rows_of(word_errors=[2], words=[0])).value is None
    assert SCORES["mse"].of([]) == (None, None)
    assert SCORES["mse"].of(rows_of(arousal=[1, 1], level=[7, 7])) == (1, None)  # one speaker


def test_the_interval_is_scipys_bootstrap_over_speakers():
    means = np.random.default_rng(0).normal(3, 1, 20)
    rows = rows_of(20, dnsmos_sig=np.tile(means, 50))  # more clips of them are no more evidence
    theirs = stats.bootstrap((means,), np.mean, method="percentile", random_state=0)
    assert SCORES["dnsmos_sig"].of(rows).interval == pytest.approx(
        theirs.confidence_interval, abs=0.04
    )


def test_paired_tests_match_scipy_on_the_rows_that_both_have():
    random = np.random.default_rng(0)
    first, second = random.uniform(3, 5.5, 40), random.uniform(2, 6, 40)
    ours = compared(
        rows_of(8, arousal=[*first, 1], level=[4] * 41),
        rows_of(8, arousal=[*second, None], level=[4] * 41),
        SCORES["mse"],
    )
    errors = [((heard - 4) / 6) ** 2 for heard in (first, second)]
    by_speaker = [each.reshape(5, 8).mean(0) for each in errors]
    assert ours["pairs"] == 40
    assert ours["difference"] == pytest.approx(errors[0].mean() - errors[1].mean())
    assert ours["p_t"] == pytest.approx(stats.ttest_rel(*errors, alternative="less").pvalue)
    assert ours["p_wilcoxon"] == pytest.approx(stats.wilcoxon(*by_speaker).pvalue)


def test_equal_systems_have_no_p_value():
    rows = rows_of(3, wvmos=[1, 2, 3])
    tests = compared(rows, rows, SCORES["wvmos"])
    assert (tests["difference"], tests["p_t"], tests["p_wilcoxon"]) == (0, None, None)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1))
def test_category_scores_match_scikit_learn(pairs):
    labels, heard = zip(*pairs, strict=True)
    uar, f1 = (
        score.of(rows_of(label_emotion=labels, emotion=heard)).value
        for score in category_scores("abcd")
    )
    options = {"labels": sorted(set(labels)), "average": "macro", "zero_division": 0}
    assert uar == pytest.approx(recall_score(labels, heard, **options))
    assert f1 == pytest.approx(f1_score(labels, heard, **options))


@given(*[st.lists(st.sampled_from(["a", "to", "tea"]), max_size=6)] * 2)
def test_error_counts_match_audmetric(reference, heard):
    counts = error_counts(" ".join(reference), " ".join(heard))
    characters = (" ".join(words) for words in (reference, heard))
    assert counts["word_errors"] == audmetric.edit_distance(reference, heard)
    assert counts["character_errors"] == audmetric.edit_distance(*characters)
    assert counts["words"] == len(reference)


def test_spelling_is_no_error():
    assert normalise("IT'S ELEVEN O'CLOCK", "en", {}) == normalise("It is 11 o'clock.", "en", {})
    assert normalise("Schön, Grüße!", "de", {}) == "schön grüße"
    assert {language_code(name) for name in ("de", "DE-at", "German")} == {"de"}


def test_real_speech_cosines_are_means_over_pairs():
    vectors = np.random.default_rng(0).normal(size=(7, 4))
    clips = list(zip("aaabbcd", vectors / np.linalg.norm(vectors, axis=1)[:, None], strict=True))
    pairs = [(one[0] == other[0], one[1] @ other[1]) for one, other in combinations(clips, 2)]
    assert real_speech_cosines(clips) == {
        "same_speaker": pytest.approx(np.mean([cosine for same, cosine in pairs if same])),
        "other_speaker": pytest.approx(np.mean([cosine for same, cosine in pairs if not same])),
    }
    assert real_speech_cosines([]) == {"same_speaker": None, "other_speaker": None}
