"""A stream from one sound device to another, through PortAudio."""

import gc
import logging
import sys
import time
from typing import TYPE_CHECKING, Any

import numpy as np

from emoconv.errors import EmoconvError, first_line

if TYPE_CHECKING:
    from emoconv.converters.stream import Stream

log = logging.getLogger(__name__)

_BLOCK_SECONDS, _SHOWN_SECONDS, _GONE_SECONDS = 0.01, 0.2, 3.0
_BUFFER_SECONDS = 0.03  # room for the blocks in which the level is rated


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise EmoconvError(
            "PortAudio is missing; on Debian or Ubuntu, install libportaudio2"
        ) from error
    return sounddevice


def listed() -> str:
    if not (devices := _portaudio().query_devices()):
        raise EmoconvError("this machine has no sound device")
    return str(devices)


class Devices:
    def __init__(self, source: str | None, sink: str | None) -> None:
        self._input, self._output = _device(source, "input"), _device(sink, "output")
        self.sample_rate = round(self._input["default_samplerate"])
        self._dropouts, self._peak, self._last_block = 0, 0.0, 0.0

    def play(self, stream: "Stream") -> None:
        """Until it is interrupted, or a device goes."""
        portaudio = _portaudio()

        def convert(heard: np.ndarray, played: np.ndarray, _: int, __: Any, status: Any) -> None:
            self._dropouts += bool(status) and not status.priming_output
            self._peak, self._last_block = max(self._peak, np.abs(heard).max()), time.monotonic()
            played[:] = stream.push(heard[:, 0])[:, None]

        gc.freeze()  # a collection of all that torch has made would be a dropout
        try:
            with portaudio.Stream(
                self.sample_rate,
                round(_BLOCK_SECONDS * self.sample_rate),
                (self._input["index"], self._output["index"]),
                channels=(1, min(self._output["max_output_channels"], 2)),
                latency=_BUFFER_SECONDS,
                callback=convert,
            ) as running:
                route = f"{self._input['name']} to {self._output['name']}"
                delay = 1000 * (stream.latency + sum(running.latency))
                log.info(f"{route}, {delay:.0f} ms late; Ctrl-C stops it")
                self._watch(running, stream)
        except portaudio.PortAudioError as error:
            raise EmoconvError(f"the sound devices cannot be used: {first_line(error)}") from error

    def _watch(self, running: Any, stream: "Stream") -> None:
        self._last_block = time.monotonic()
        try:
            while running.active and time.monotonic() - self._last_block < _GONE_SECONDS:
                time.sleep(_SHOWN_SECONDS)
                decibels, self._peak = 20 * np.log10(max(self._peak, 1e-5)), 0.0
                level = f"{stream.arousal:.1f}" if stream.arousal else "-"
                if sys.stderr.isatty():
                    line = f"input {decibels:4.0f} dB, arousal {level:3}, {self._dropouts} dropouts"
                    print(line, end="\r", file=sys.stderr)
            running.abort(ignore_errors=True)
            raise EmoconvError("a sound device has stopped; was it unplugged?")
        finally:
            log.info(f"{self._dropouts} dropouts".ljust(40 * sys.stderr.isatty()))


def _device(name: str | None, kind: str) -> dict[str, Any]:
    portaudio = _portaudio()
    try:
        return portaudio.query_devices(int(name) if name and name.isdecimal() else name, kind)
    except (ValueError, portaudio.PortAudioError) as error:
        problem = (
            f"--{kind} {name}: is not one {kind} device" if name else f"there is no {kind} device"
        )
        raise EmoconvError(f"{problem}; --list shows them, and --raw needs none") from error
