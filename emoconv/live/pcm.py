"""Mono samples as bytes without a header: 16-bit little-endian, or G.711's mu-law or A-law."""

import io
from typing import TYPE_CHECKING, Literal

import numpy as np
import soundfile

if TYPE_CHECKING:
    from emoconv.pipeline.stream import Stream

Encoding = Literal["pcm", "mulaw", "alaw"]

USUAL_RATES = {"pcm": 16_000, "mulaw": 8_000, "alaw": 8_000}
BYTES_A_SAMPLE = {"pcm": 2, "mulaw": 1, "alaw": 1}
_SUBTYPES = {"pcm": "PCM_16", "mulaw": "ULAW", "alaw": "ALAW"}
_RAW = {"samplerate": 8_000, "format": "RAW", "endian": "LITTLE"}  # no byte depends on the rate


class Decoder:
    def __init__(self, encoding: Encoding) -> None:
        self._encoding, self._half = encoding, b""

    def push(self, content: bytes) -> np.ndarray:
        """(time,) float32. The bytes may end in the middle of a sample."""
        content = self._half + content
        whole = len(content) - len(content) % BYTES_A_SAMPLE[self._encoding]
        self._half, options = content[whole:], _RAW | {"subtype": _SUBTYPES[self._encoding]}
        return soundfile.read(io.BytesIO(content[:whole]), dtype="float32", channels=1, **options)[
            0
        ]


def encoded(samples: np.ndarray, encoding: Encoding) -> bytes:
    file = io.BytesIO()
    whole = (samples * 2**15).round().clip(-(2**15), 2**15 - 1).astype(np.int16)
    soundfile.write(file, whole, subtype=_SUBTYPES[encoding], **_RAW)
    return file.getvalue()


class PcmStream:
    def __init__(self, stream: "Stream", encoding: Encoding = "pcm") -> None:
        self.stream = stream
        self._encoding = encoding
        self._decoder = Decoder(encoding)

    def push(self, content: bytes) -> bytes:
        return encoded(self.stream.push(self._decoder.push(content)), self._encoding)

    def flush(self) -> bytes:
        return encoded(self.stream.flush(), self._encoding)
