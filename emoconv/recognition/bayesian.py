"""Bayes by Backprop (Blundell et al., 2015): the spread of drawn networks is the deviation."""

import torch
from torch import nn
from torch.nn import functional as F

DRAWS = 30  # from about here on, their spread may be taken for a Gaussian's
_WINDOW_STEPS = 50  # 2 s of a continuous model share their draws
_FIRST_RHO = -3.0
_RHO_PACE = 10.0  # rho has whole units to travel, where a mean has tenths


class BayesianLinear(nn.Module):
    """Each weight is a Gaussian; the last row is the bias."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.randn(inputs + 1, outputs) / inputs**0.5)
        self.rho = nn.Parameter(torch.full_like(self.mean, _FIRST_RHO / _RHO_PACE))

    @property
    def spread(self) -> torch.Tensor:
        return F.softplus(_RHO_PACE * self.rho)

    def draw(self, generator: torch.Generator | None) -> torch.Tensor:
        """(draws, inputs + 1, outputs)."""
        noise = torch.randn(DRAWS, *self.mean.shape, generator=generator).to(self.mean.device)
        return self.mean + self.spread * noise

    def divergence(self) -> torch.Tensor:
        """Each weight's KL divergence from the prior, a standard normal."""
        spread = self.spread
        return ((spread.square() + self.mean.square() - 1) / 2 - spread.log()).flatten()


class BayesianDecision(nn.Module):
    def __init__(self, hidden: int, outputs: int) -> None:
        super().__init__()
        self.first = BayesianLinear(hidden, hidden)
        self.second = BayesianLinear(hidden, hidden)
        self.third = BayesianLinear(hidden, outputs)
        # It starts unsure: a narrow first guess has so large a divergence that nothing is learned.
        nn.init.zeros_(self.third.rho[-1])

    @property
    def _layers(self) -> tuple[BayesianLinear, ...]:
        return self.first, self.second, self.third

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        """(batch, steps, hidden) -> (batch, steps, outputs), by the weights' means."""
        return _through(hidden, [layer.mean for layer in self._layers])

    def deviation(self, hidden: torch.Tensor) -> torch.Tensor:
        """Of the same shapes. Outside training the draws are fixed, so that results repeat."""
        generator = None if self.training else torch.Generator().manual_seed(0)
        spreads = []
        for window in hidden.split(_WINDOW_STEPS, dim=1):
            weights = [layer.draw(generator) for layer in self._layers]
            drawn = _through(window.flatten(0, 1), weights).float()
            spreads.append(drawn.std(0).unflatten(0, window.shape[:2]))
        return torch.cat(spreads, dim=1)

    def divergence(self) -> torch.Tensor:
        return torch.cat([layer.divergence() for layer in self._layers]).mean()


def _through(hidden: torch.Tensor, weights: list[torch.Tensor]) -> torch.Tensor:
    for index, weight in enumerate(weights):
        hidden = (F.gelu(hidden) if index else hidden) @ weight[..., :-1, :] + weight[..., -1:, :]
    return hidden
