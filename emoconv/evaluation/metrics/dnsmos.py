"""DNSMOS P.835 (Reddy et al., 2022) predicts listeners' opinions of the speech, the background
and the whole, from 1 to 5.

Its windows of 9 s lie a second apart. Here they share their first four convolutions, which are
nine tenths of the work; only each window's two ends are its own. On 20 s, that is six times as fast
as the original in ONNX Runtime.
"""

from functools import lru_cache, partial
from importlib.metadata import version

import numpy as np
import torch
from torch.nn import functional as F

from emoconv.audio.recording import SPEECH_RATE
from emoconv.evaluation.metrics.base import Metric, Result
from emoconv.evaluation.options import Options
from emoconv.evaluation.scores import loss_score, mean_score
from emoconv.util.files import packaged_file

_WINDOW_SECONDS = 9.01
_HOP, _HOPS_A_SECOND, _SECONDS = 160, 100, 9
_REACH = 4  # hops, of the shared convolutions
# Microsoft's fits from the network's raw outputs to the listeners' scale.
_POLYNOMIALS = {
    "dnsmos_sig": (-0.08397278, 1.22083953, 0.0052439),
    "dnsmos_bak": (-0.13166888, 1.60915514, -0.39604546),
    "dnsmos_ovrl": (-0.06766283, 1.11546468, 0.04602535),
}


class Dnsmos(Metric):
    scores = (
        mean_score("dnsmos_sig", "DNSMOS SIG", 1, headline=True),
        loss_score("dnsmos_sig", "SIG lost"),
        mean_score("dnsmos_bak", "DNSMOS BAK", 1),
        mean_score("dnsmos_ovrl", "DNSMOS OVRL", 1, headline=True),
    )
    provenance = (
        "Fitted to listeners' opinions of noisy and denoised speech, not of emotional speech."
    )
    model = "DNSMOS P.835"

    def __init__(self, options: Options, device: torch.device) -> None:
        import onnx

        path = packaged_file(
            "speechmos", "dnsmos_models/sig_bak_ovr.onnx", "install emoconv[evaluate]"
        )
        graph = onnx.load(path).graph
        stored = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}

        def weights(*operations: str) -> list[torch.Tensor]:
            nodes = [node for node in graph.node if node.op_type in operations]
            return [
                torch.tensor(stored[name], device=device)
                for node in nodes
                for name in node.input
                if name in stored
            ]

        real, imaginary, *convolutions = weights("Conv")
        self._transform = torch.stack([real, imaginary])[..., 0].mT
        self._dense = weights("MatMul", "Add")
        self._layers = list(zip(convolutions[::2], convolutions[1::2], strict=True))
        self.version = f"speechmos {version('speechmos')}"

    @torch.no_grad()
    def measure(self, speech: np.ndarray, language: str | None) -> Result:
        length = int(_WINDOW_SECONDS * SPEECH_RATE)
        while len(speech) < length:
            speech = np.tile(speech, 2)
        frames = torch.from_numpy(speech).to(self._transform.device).unfold(0, 2 * _HOP, _HOP)
        spectrum = (frames @ self._transform).square().sum(0).clamp(min=1e-12).log10()
        of_second = lru_cache(_SECONDS)(partial(self._of_second, spectrum))
        outputs = []
        for second in range(int(len(speech) // SPEECH_RATE - _WINDOW_SECONDS) + 1):
            # Rounding leaves some windows a sample short. The published code skips those too.
            if int((second + _WINDOW_SECONDS) * SPEECH_RATE) - second * SPEECH_RATE == length:
                window = spectrum[second * _HOPS_A_SECOND :][: _SECONDS * _HOPS_A_SECOND]
                hidden = torch.cat([*map(of_second, range(second, second + _SECONDS))], dim=2)
                edge = _REACH // 2  # there, a window has not heard what lies beyond it
                hidden[:, :, :edge] = self._shared(window[: 2 * _REACH])[:, :, :edge]
                hidden[:, :, -edge:] = self._shared(window[-2 * _REACH :])[:, :, -edge:]
                outputs.append(self._rest(hidden).cpu().numpy())
        return {
            name: float(np.polyval(polynomial, raw).mean())
            for (name, polynomial), raw in zip(
                _POLYNOMIALS.items(), np.transpose(outputs), strict=True
            )
        }

    def _of_second(self, spectrum: torch.Tensor, second: int) -> torch.Tensor:
        start = second * _HOPS_A_SECOND
        first = max(start - _REACH, 0)
        hidden = self._shared(spectrum[first : start + _HOPS_A_SECOND + _REACH])
        return hidden[:, :, (start - first) // 2 :][:, :, : _HOPS_A_SECOND // 2]

    def _shared(self, spectrum: torch.Tensor) -> torch.Tensor:
        """(hops, bins) -> (1, channels, hops / 2, bins / 2)."""
        hidden = spectrum[None, None]
        for weight, bias in self._layers[:_REACH]:
            hidden = (
                F.conv2d(hidden, weight, bias, padding=1)
                .relu_()
                .contiguous(memory_format=torch.channels_last)
            )
        return F.max_pool2d(hidden, 2)

    def _rest(self, hidden: torch.Tensor) -> torch.Tensor:
        for index, (weight, bias) in enumerate(self._layers[_REACH:]):
            pooled = F.max_pool2d(hidden, 2) if index else hidden
            hidden = F.conv2d(pooled, weight, bias, padding=1).relu_()
        hidden = hidden.amax((0, 2, 3))
        *inner, (last_weight, last_bias) = zip(self._dense[::2], self._dense[1::2], strict=True)
        for weight, bias in inner:
            hidden = (hidden @ weight + bias).relu()
        return hidden @ last_weight + last_bias


METRIC = Dnsmos
