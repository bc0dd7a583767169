"""A network with its optimizer, on every process: one step at a time."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
from accelerate import Accelerator
from torch import nn

from emoconv.training.engine.recipe import TrainSettings
from emoconv.training.engine.task import Batch, Terms
from emoconv.util.devices import placed

_WARM_UP_SHARE = 0.05
_LEAST_WIDTH = 96  # of a hidden layer


def learning_rate(step: int, settings: TrainSettings) -> float:
    """From the step alone, and so the same for any number of processes."""
    if decay := settings.decay:
        return settings.learning_rate * decay.factor ** ((step - 1) // decay.every)
    warm = min(1.0, step / (_WARM_UP_SHARE * settings.steps))
    return settings.learning_rate * warm * (1 + math.cos(math.pi * (step - 1) / settings.steps)) / 2


class Optimizer:
    def __init__(
        self, network: nn.Module, settings: TrainSettings, accelerator: Accelerator
    ) -> None:
        self.network, self.settings, self.accelerator = network, settings, accelerator
        self.gradient_norm = torch.zeros(())  # of the last step, before clipping
        matrices = _hidden_matrices(network) if settings.optimizer == "muon" else []
        of_muon = set(matrices)
        others = [each for each in network.parameters() if each not in of_muon]
        adam = torch.optim.AdamW(others, betas=settings.betas, weight_decay=settings.weight_decay)
        optimizers: list[torch.optim.Optimizer] = [adam]
        if matrices:
            optimizers.append(
                torch.optim.Muon(
                    matrices, weight_decay=settings.weight_decay, adjust_lr_fn="match_rms_adamw"
                )
            )
        self._wrapped, *prepared = accelerator.prepare(
            placed(network, accelerator.device), *optimizers
        )
        self._optimizers = dict(zip(("optimizer", "muon"), prepared, strict=False))

    def step(self, batches: Sequence[Batch], step: int) -> Terms:
        """One update from the mean gradient of the batches. Gives the mean terms and `loss`, on
        the device: reading them would wait for it.
        """
        self._wrapped.train()
        totals: dict[str, torch.Tensor] = {}
        for batch in batches:
            last = batch is batches[-1]  # the processes share their gradients once a step
            with nullcontext() if last else self.accelerator.no_sync(self._wrapped):
                terms = self._wrapped(batch)
                loss = sum(terms.values())
                self.accelerator.backward(loss / len(batches))
            for name, value in (terms | {"loss": loss}).items():
                totals[name] = totals.get(name, 0) + value.detach()
        largest = self.settings.largest_gradient_norm or math.inf
        self.gradient_norm = self.accelerator.clip_grad_norm_(self.network.parameters(), largest)
        for optimizer in self._optimizers.values():
            for group in optimizer.param_groups:
                group["lr"] = learning_rate(step, self.settings)
            optimizer.step()
            optimizer.zero_grad()
        return {name: value / len(batches) for name, value in totals.items()}

    def is_finite(self) -> bool:
        """Weights, not the loss: they are equal on all processes, which thus all stop together."""
        largest = [
            weight.detach().abs().max() for weight in self.network.parameters() if weight.numel()
        ]
        return bool(torch.stack(largest).isfinite().all())

    def checkpoint(self) -> dict[str, Any]:
        states = {name: each.state_dict() for name, each in self._optimizers.items()}
        return {"weights": self.network.state_dict()} | states

    def restore(self, checkpoint: dict[str, Any]) -> None:
        self.network.load_state_dict(checkpoint["weights"])
        for name, optimizer in self._optimizers.items():
            optimizer.load_state_dict(checkpoint[name])
            for group in optimizer.param_groups:  # a resumed run may change these
                group.update(betas=self.settings.betas, weight_decay=self.settings.weight_decay)


def _hidden_matrices(network: nn.Module) -> list[torch.Tensor]:
    """The weights of its linear layers, but for the narrow ones at its inputs and outputs."""
    weights = [each.weight for each in network.modules() if isinstance(each, nn.Linear)]
    return [each for each in weights if each.requires_grad and min(each.shape) >= _LEAST_WIDTH]
