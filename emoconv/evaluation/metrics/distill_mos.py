"""Distill-MOS (Stahl and Gamper, 2025) predicts listeners' mean opinion score, from 1 to 5."""

import contextlib
import io
import sys
from importlib.metadata import version
from importlib.util import find_spec
from types import ModuleType

import numpy as np
import torch

from emoconv.encoders.speech import equal_windows
from emoconv.errors import EmoconvError
from emoconv.evaluation.metrics.base import Metric, Result
from emoconv.evaluation.options import Options
from emoconv.evaluation.scores import loss_score, mean_score
from emoconv.util.linear import freeze

_LONGEST_WINDOW_SECONDS = 30


class DistillMos(Metric):
    scores = (
        mean_score("distill_mos", "Distill-MOS", 1, headline=True),
        loss_score("distill_mos", "Distill-MOS lost"),
    )
    provenance = (
        "Distilled from a model of listeners' opinions of degraded speech, not of emotional speech."
    )
    model = "Distill-MOS"

    def __init__(self, options: Options, device: torch.device) -> None:
        if not (find_spec("distillmos") and find_spec("xls_r_sqa")):
            raise EmoconvError("it needs `pip install --no-deps distillmos xls_r_sqa`")
        # The package imports torchaudio, which only its command line uses.
        stand_in = ModuleType("torchaudio")
        sys.modules.setdefault("torchaudio", stand_in)
        try:
            import distillmos
        finally:
            if sys.modules["torchaudio"] is stand_in:
                del sys.modules["torchaudio"]
        with contextlib.redirect_stdout(io.StringIO()):
            self._network = freeze(distillmos.ConvTransformerSQAModel()).to(device)
        self._device = device
        self.version = f"distillmos {version('distillmos')}"

    @torch.no_grad()
    def measure(self, speech: np.ndarray, language: str | None) -> Result:
        windows = equal_windows(speech, _LONGEST_WINDOW_SECONDS, self._device)
        scores = [float(self._network(window[None])) for window in windows]
        return {"distill_mos": float(np.mean(scores))}


METRIC = DistillMos
