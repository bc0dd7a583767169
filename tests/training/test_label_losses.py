import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from emoconv.evaluation.scores import RECOGNITION_SCORES
from emoconv.recognition.bayesian import BayesianLinear
from emoconv.training.recognition import losses
from emoconv.training.recognition.recipe import LossSettings

levels, deviations = st.floats(1, 7), st.floats(0.2, 2)


def integrated(listeners, model):
    def density(value):
        return listeners.pdf(value) * (listeners.logpdf(value) - model.logpdf(value))

    middle = listeners.mean()
    return sum(integrate.quad(density, *half)[0] for half in ((-np.inf, middle), (middle, np.inf)))


@given(levels, deviations, st.integers(3, 12), levels, deviations)
def test_the_divergences_agree_with_numerical_integration(mean, deviation, raters, heard, spread):
    values = torch.tensor([mean, deviation, raters, heard, spread], dtype=torch.float64)
    model = stats.norm(heard, spread)
    assert losses.student_divergence(*values).item() == pytest.approx(
        integrated(stats.t(raters, mean, deviation), model), rel=1e-5, abs=1e-6
    )
    assert losses.gaussian_divergence(*values[[0, 1, 3, 4]]).item() == pytest.approx(
        integrated(stats.norm(mean, deviation), model), rel=1e-5, abs=1e-6
    )


def test_six_raters_widen_a_deviation_as_in_the_papers_figure():
    spreads = torch.linspace(0.3, 1, 701)
    divergences = losses.student_divergence(*torch.tensor([4, 0.5, 6, 4]), spreads)
    assert spreads[divergences.argmin()].item() == pytest.approx(0.61, abs=0.005)


def test_full_agreement_two_raters_and_missing_labels_stay_finite():
    labels = torch.tensor([[3, 0, 6], [3, 1, 2], [torch.nan] * 3])
    for rows in (labels, labels[1:]):
        heard, spread = (torch.ones(len(rows), 2, requires_grad=True) for _ in range(2))
        loss = losses.deviation_loss(heard, spread, rows, LossSettings(deviations="student"))
        loss.backward()
        assert loss.isfinite() and spread.grad[0].any() == (len(rows) == 3)
        assert not spread.grad[-2:].any()


def test_a_weights_divergence_is_that_of_two_gaussians():
    layer, normal = BayesianLinear(3, 2), torch.distributions.Normal
    posterior = normal(layer.mean, layer.spread)
    expected = torch.distributions.kl_divergence(posterior, normal(0.0, 1.0))
    torch.testing.assert_close(layer.divergence(), expected.flatten())


def test_the_reports_kl_and_its_best_constant():
    heard, mean, deviation, spread = (
        torch.rand(4, 30, generator=torch.manual_seed(0)).double() + 0.05
    )
    names = "arousal", "label_arousal", "label_arousal_deviation", "arousal_deviation"
    columns = torch.stack([heard, mean, deviation, spread], 1).tolist()
    rows = [dict(zip(names, each, strict=True), voice="a") for each in columns]
    scores = {score.name: score.of(rows).value for score in RECOGNITION_SCORES}

    def divergence(spread):
        return (
            losses.gaussian_divergence(mean, deviation, heard, torch.as_tensor(spread))
            .mean()
            .item()
        )

    assert scores["kl"] == pytest.approx(divergence(spread))
    assert scores["kl_constant"] == pytest.approx(
        optimize.minimize_scalar(divergence, bounds=(0.1, 3)).fun
    )
