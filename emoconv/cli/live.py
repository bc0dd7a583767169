"""Convert a voice as it speaks, between sound devices or in a pipe."""

import argparse
import io
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, cast

import emoconv
from emoconv.cli.shared import positive
from emoconv.cli.targets import add_target, given_targets
from emoconv.errors import EmoconvError
from emoconv.store import DEFAULT_CONVERTER

if TYPE_CHECKING:
    from emoconv.pipeline.stream import Stream

_MOST_BYTES = 2**14


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_target(parser)
    add("--list", action="store_true", help="list the sound devices")
    add("--input", metavar="DEVICE", help="its number, or a part of its name")
    add("--output", metavar="DEVICE", help="the same; use headphones, or it will howl")
    add(
        "--raw",
        type=positive,
        metavar="RATE",
        help="16-bit mono PCM, from standard input to output",
    )
    add("--model", default=DEFAULT_CONVERTER, help="a name, a folder or a hub id")


def run(options: argparse.Namespace) -> int:
    from emoconv.live.devices import Devices, listed

    if options.list:
        print(listed())
        return 0
    target, *more = given_targets(options)
    if more:
        raise EmoconvError("a stream takes one level and one emotion at a time")
    devices = None if options.raw else Devices(options.input, options.output)
    import torch

    torch.set_num_threads(1)  # waking more would take longer than a block's work
    rate = devices.sample_rate if devices else options.raw
    stream = emoconv.load_converter(options.model).stream(rate, target)
    with suppress(KeyboardInterrupt, BrokenPipeError):
        if devices:
            devices.play(stream)
        else:
            _pipe(stream)
    return 0


def _pipe(stream: "Stream") -> None:
    from emoconv.live.pcm import PcmStream

    pcm = PcmStream(stream)
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        while content := cast(io.BufferedReader, sys.stdin.buffer).read1(_MOST_BYTES):
            output.write(pcm.push(content))
            output.flush()
        output.write(pcm.flush())
