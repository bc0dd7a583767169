"""A stream from one sound device to another, through PortAudio."""

import gc
import logging
import sys
import time
from typing import TYPE_CHECKING, Any

import numpy as np

from emoconv.errors import EmoconvError, first_line

if TYPE_CHECKING:
    from emoconv.pipeline.stream import Stream

log = logging.getLogger(__name__)

Device = dict[str, Any]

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
    """Windows offers each device through every host API. This names it once."""
    devices = _portaudio().query_devices()
    if not (best := [each for each in devices if each["hostapi"] in _host_apis()[:1]]):
        raise EmoconvError("this machine has no sound device")
    return "\n".join(
        f"{each['index']:3} {each['name']} ({each['max_input_channels']} in, "
        f"{each['max_output_channels']} out)"
        for each in (best if _is_wasapi(best[0]["hostapi"]) else devices)
    )


class Devices:
    def __init__(self, source: str | None, sink: str | None) -> None:
        self._input, self._output = _pair(source, sink)
        self.sample_rate = round(self._input["default_samplerate"])
        self._dropouts, self._peak, self._last_block = 0, 0.0, 0.0

    def play(self, stream: "Stream") -> None:
        """Until it is interrupted, or a device goes."""
        portaudio = _portaudio()

        def convert(heard: np.ndarray, played: np.ndarray, _: int, __: Any, status: Any) -> None:
            self._dropouts += bool(status) and not status.priming_output
            self._peak = max(self._peak, np.abs(heard).max())
            self._last_block = time.monotonic()
            played[:] = stream.push(heard[:, 0])[:, None]

        # Without this, WASAPI refuses an output whose own rate is not the input's.
        is_wasapi = _is_wasapi(self._input["hostapi"])
        settings = portaudio.WasapiSettings(auto_convert=True) if is_wasapi else None
        gc.freeze()  # a collection of all that torch has made would be a dropout
        try:
            with portaudio.Stream(
                self.sample_rate,
                round(_BLOCK_SECONDS * self.sample_rate),
                (self._input["index"], self._output["index"]),
                channels=(1, min(self._output["max_output_channels"], 2)),
                latency=_BUFFER_SECONDS,
                extra_settings=settings,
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
            log.info(f"{self._dropouts} dropouts".ljust(40 if sys.stderr.isatty() else 0))


def _is_wasapi(host_api: int) -> bool:
    return "WASAPI" in _portaudio().query_hostapis()[host_api]["name"]


def _host_apis() -> list[int]:
    """The numbers of those that have devices. WASAPI is first, as it has the least delay."""
    numbers = sorted({device["hostapi"] for device in _portaudio().query_devices()})
    return sorted(numbers, key=lambda number: not _is_wasapi(number))


def _pair(source: str | None, sink: str | None) -> tuple[Device, Device]:
    """A stream's input and output must be of one host API."""
    pairs = [(_device(source, "input", api), _device(sink, "output", api)) for api in _host_apis()]
    for found_input, found_output in pairs:
        if found_input and found_output:
            return found_input, found_output
    problem = "the input and the output are of different host APIs"
    for place, kind, name in ((1, "output", sink), (0, "input", source)):
        if not any(pair[place] for pair in pairs):
            problem = (
                f"--{kind} {name}: is not one {kind} device"
                if name
                else f"there is no {kind} device"
            )
    raise EmoconvError(f"{problem}; --list shows them, and --raw needs none")


def _device(name: str | None, kind: str, host_api: int) -> Device | None:
    """By its number or a part of its name; without one, the host API's default."""
    portaudio = _portaudio()
    devices = [
        each
        for each in portaudio.query_devices()
        if each["hostapi"] == host_api and each[f"max_{kind}_channels"]
    ]
    name = name or str(portaudio.query_hostapis()[host_api][f"default_{kind}_device"])
    if name.removeprefix("-").isdecimal():
        return next((each for each in devices if each["index"] == int(name)), None)
    words = name.casefold().split()
    alike = [each for each in devices if all(word in each["name"].casefold() for word in words)]
    exact = [each for each in alike if each["name"].casefold().split() == words]
    return (exact or alike)[0] if len(exact or alike) == 1 else None
