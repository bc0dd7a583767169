"""How a generator of speech learns: by its spectrum at first, then against discriminators too."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import nn
from torch.nn.utils import parametrize
from torch.nn.utils.parametrizations import weight_norm

from emoconv.dsp.mel import Mel
from emoconv.errors import EmoconvError
from emoconv.training.engine.loop import Outcome, fit
from emoconv.training.engine.run import Run
from emoconv.training.engine.task import Adversary, Batch, Scores, Task, Terms
from emoconv.training.engine.warm_up import WarmUp, fit_warm_up
from emoconv.training.hifigan import losses
from emoconv.training.hifigan.discriminators import Discriminators
from emoconv.training.hifigan.recipe import GanLosses

_MELS = {"mel": Mel(), "brief_mel": Mel(fft_size=256, hop=64, bands=32)}
# By name, a plugin's functions of generated and real speech, each (batch, time).
EXTRA_LOSSES: dict[str, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {}


class GanTask(Task):
    """Its scores have no `loss`, so the last checkpoint is kept: less mel error is not better
    sound.
    """

    def __init__(self, weights: GanLosses) -> None:
        super().__init__()
        if unknown := sorted(weights.extra.keys() - EXTRA_LOSSES.keys()):
            raise EmoconvError(f"losses.extra: no plugin has added {unknown[0]}")
        self.weights = weights
        # A bound method, not a submodule: this task's optimizer must not see their weights.
        self.discriminate: Callable[..., tuple[torch.Tensor, torch.Tensor]] | None = None
        self._generated: list[Batch] = []

    def sound_terms(self, speech: torch.Tensor, real: torch.Tensor) -> Terms:
        """Both are (batch, time)."""
        terms = {
            name: losses.reconstruction(speech, real, mel)
            for name, mel in _MELS.items()
            if getattr(self.weights, name)
        }
        terms |= {name: EXTRA_LOSSES[name](speech, real) for name in self.weights.extra}
        if self.discriminate and self.training:
            terms["adversarial"], terms["features"] = self.discriminate(real, speech)
            self._generated.append({"real": real, "generated": speech.detach()})
        return terms

    def weighted(self, terms: Terms) -> Terms:
        weights = dict(self.weights) | self.weights.extra
        return {name: weights[name] * term for name, term in terms.items()}

    def take_generated(self) -> list[Batch]:
        """For the discriminators, which spares the generator a second pass."""
        batches, self._generated = self._generated, []
        return batches

    def validate(self, batch_size: int) -> Scores:
        return self.mean_terms(batch_size)


def fit_gan(
    task: GanTask,
    generator: nn.Module,
    discriminators: Discriminators,
    warm_up: WarmUp | None,
    run: Run,
) -> Outcome:
    folder = run.stage("adversarial")
    adversary = None
    with _weight_normalised(generator):
        fit_warm_up(task, warm_up, folder, run)
        if task.weights.adversarial or task.weights.features:
            task.discriminate = discriminators.generator_losses
            adversary = Adversary(discriminators, task.take_generated)
        return fit(task, run.recipe.train, folder, run.accelerator, adversary)


@contextmanager
def _weight_normalised(generator: nn.Module) -> Iterator[None]:
    """HiFi-GAN's convolutions train so; the stored model has their plain weights."""
    layers = [
        each for each in generator.modules() if isinstance(each, nn.Conv2d | nn.ConvTranspose2d)
    ]
    for layer in layers:
        weight_norm(layer)
    yield
    for layer in layers:
        parametrize.remove_parametrizations(layer, "weight")
