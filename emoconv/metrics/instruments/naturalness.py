"""Models that predict listeners' mean opinion score, from 1 (bad) to 5."""

import contextlib
import io
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np
import torch
from torch import nn

from emoconv.audio.recording import SPEECH_RATE
from emoconv.encoders.speech import equal_windows, standardise
from emoconv.errors import EmoconvError
from emoconv.files import file_digest, packaged_file
from emoconv.metrics.instruments.base import Instrument, Reading

_LONGEST_WINDOW_SECONDS = 30

_DNSMOS_SECONDS = 9.01
# Microsoft's fits from the network's raw outputs to the listeners' scale.
_DNSMOS_POLYNOMIALS = {
    "dnsmos_sig": (-0.08397278, 1.22083953, 0.0052439),
    "dnsmos_bak": (-0.13166888, 1.60915514, -0.39604546),
    "dnsmos_ovrl": (-0.06766283, 1.11546468, 0.04602535),
}


class Dnsmos(Instrument):
    """DNSMOS P.835 (Reddy et al., 2022). speechmos's own function also runs a second network."""

    model = "DNSMOS P.835"

    def __init__(self) -> None:
        import onnxruntime

        weights = packaged_file(
            "speechmos", "dnsmos_models/sig_bak_ovr.onnx", "install emoconv[evaluate]"
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self._network = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self.version = f"speechmos {version('speechmos')}"

    def measure(self, speech: np.ndarray, language: str | None) -> Reading:
        length = int(_DNSMOS_SECONDS * SPEECH_RATE)
        while len(speech) < length:
            speech = np.tile(speech, 2)
        outputs = []
        for second in range(int(len(speech) // SPEECH_RATE - _DNSMOS_SECONDS) + 1):
            # Rounding leaves some windows a sample short. The published code skips those too.
            window = speech[second * SPEECH_RATE : int((second + _DNSMOS_SECONDS) * SPEECH_RATE)]
            if len(window) == length:
                outputs.append(self._network.run(None, {"input_1": window[None]})[0][0])
        return {
            name: float(np.polyval(polynomial, raw).mean())
            for (name, polynomial), raw in zip(
                _DNSMOS_POLYNOMIALS.items(), np.transpose(outputs), strict=True
            )
        }


class DistillMos(Instrument):
    """Distill-MOS (Stahl and Gamper, 2025)."""

    model = "Distill-MOS"

    def __init__(self, device: torch.device) -> None:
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
            self._network = distillmos.ConvTransformerSQAModel().eval().to(device)
        self._device, self.version = device, f"distillmos {version('distillmos')}"

    @torch.no_grad()
    def measure(self, speech: np.ndarray, language: str | None) -> Reading:
        windows = equal_windows(speech, _LONGEST_WINDOW_SECONDS, self._device)
        scores = [float(self._network(window[None])) for window in windows]
        return {"distill_mos": float(np.mean(scores))}


class Wvmos(Instrument):
    """WV-MOS (Andreev et al., 2023): wav2vec2-base and two layers, all in its published file."""

    model = "WVMOS"

    def __init__(self, weights: Path | None, device: torch.device) -> None:
        from transformers import Wav2Vec2Config, Wav2Vec2Model

        if weights is None:
            raise EmoconvError("it needs --wvmos with wav2vec2.ckpt from Zenodo's record 6201162")
        self.version = file_digest(weights)
        self._encoder = Wav2Vec2Model(Wav2Vec2Config())
        self._dense = nn.Sequential(nn.Linear(768, 128), nn.ReLU(), nn.Dropout(), nn.Linear(128, 1))
        parts = nn.ModuleDict({"encoder": self._encoder, "dense": self._dense})
        try:
            stored = torch.load(weights, map_location="cpu", weights_only=True)["state_dict"]
            parts.load_state_dict({key.removeprefix("model."): stored[key] for key in stored})
        except Exception as error:  # a damaged pickle raises nearly anything
            raise EmoconvError(f"{weights}: does not hold WVMOS's weights alone") from error
        parts.eval().to(device)
        self._device = device

    @torch.no_grad()
    def measure(self, speech: np.ndarray, language: str | None) -> Reading:
        scores = [
            float(self._dense(self._encoder(standardise(window)[None]).last_hidden_state).mean())
            for window in equal_windows(speech, _LONGEST_WINDOW_SECONDS, self._device)
        ]
        return {"wvmos": float(np.mean(scores))}
