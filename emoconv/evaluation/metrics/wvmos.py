"""WV-MOS (Andreev et al., 2023) predicts listeners' mean opinion score, from 1 to 5."""

import numpy as np
import torch
from torch import nn

from emoconv.encoders.speech import equal_windows, standardise
from emoconv.errors import EmoconvError
from emoconv.evaluation.metrics.base import Metric, Result
from emoconv.evaluation.options import Options
from emoconv.evaluation.scores import mean_score
from emoconv.util.files import file_digest
from emoconv.util.linear import freeze

_LONGEST_WINDOW_SECONDS = 30
# The published file pickles a class of Lightning's beside the weights. An empty one stands in.
_CALLBACK = (
    type("ModelCheckpoint", (), {}),
    "pytorch_lightning.callbacks.model_checkpoint.ModelCheckpoint",
)


class Wvmos(Metric):
    """wav2vec2-base and two layers, all in its published file."""

    scores = (mean_score("wvmos", "WVMOS", 1, headline=True),)
    provenance = "Fitted to listeners' opinions of converted voices."
    model = "WVMOS"

    def __init__(self, options: Options, device: torch.device) -> None:
        from transformers import Wav2Vec2Config, Wav2Vec2Model

        if (weights := options.wvmos) is None:
            raise EmoconvError("it needs --wvmos with wav2vec2.ckpt from Zenodo's record 6201162")
        self.version = file_digest(weights)
        self._encoder = Wav2Vec2Model(Wav2Vec2Config())
        self._dense = nn.Sequential(nn.Linear(768, 128), nn.ReLU(), nn.Dropout(), nn.Linear(128, 1))
        parts = nn.ModuleDict({"encoder": self._encoder, "dense": self._dense})
        try:
            with torch.serialization.safe_globals([_CALLBACK]):
                stored = torch.load(weights, map_location="cpu", weights_only=True)["state_dict"]
            parts.load_state_dict({key.removeprefix("model."): stored[key] for key in stored})
        except Exception as error:  # a damaged pickle raises nearly anything
            raise EmoconvError(f"{weights}: does not hold WVMOS's weights alone") from error
        freeze(parts).to(device)
        self._device = device

    @torch.no_grad()
    def measure(self, speech: np.ndarray, language: str | None) -> Result:
        scores = [
            float(self._dense(self._encoder(standardise(window)[None]).last_hidden_state).mean())
            for window in equal_windows(speech, _LONGEST_WINDOW_SECONDS, self._device)
        ]
        return {"wvmos": float(np.mean(scores))}


METRIC = Wvmos
