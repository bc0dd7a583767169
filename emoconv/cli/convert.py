"""Convert recordings to another level of arousal, a valence or an emotion."""

import argparse
import math
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

import emoconv
from emoconv.cli.outputs import plan_outputs
from emoconv.cli.shared import Failures, add_device, emotions, levels, printable
from emoconv.emotion.curve import Curve, check_curve
from emoconv.emotion.names import adjective
from emoconv.emotion.target import Target
from emoconv.errors import EmoconvError
from emoconv.store import DEFAULT_CONVERTER
from emoconv.util.progress import progress

if TYPE_CHECKING:
    from emoconv.converters.conversion import Conversion


def _curve(text: str) -> Curve:
    try:
        return check_curve(text)
    except EmoconvError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="a file or a folder")
    target = parser.add_mutually_exclusive_group()
    target.add_argument(
        "--arousal", type=levels, metavar="LEVELS", help="1 (calm) to 7 (excited): 6, or 1,4,7"
    )
    target.add_argument("--shift", type=float, help="levels up or down from its own: +1.5")
    target.add_argument("--like", type=Path, metavar="FILE", help="the arousal of this recording")
    target.add_argument(
        "--curve", type=_curve, metavar="POINTS", help="seconds:level points: 0:2,3.5:6"
    )
    parser.add_argument(
        "--emotion",
        type=emotions,
        metavar="EMOTIONS",
        help="sad, or angry,sad; alone or at a level",
    )
    parser.add_argument("--strength", type=float, help="of the emotion: 0 to 1 (default: 1)")
    parser.add_argument(
        "--valence", type=float, help="1 (negative) to 7 (positive), alone or with an arousal"
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="a file for one input and one target, else a folder",
    )
    parser.add_argument("--model", default=DEFAULT_CONVERTER, help="a name, a folder or a hub id")
    add_device(parser)
    parser.add_argument("--seed", type=int, default=0, help="for converters that draw at random")
    parser.add_argument("--keep-duration", action="store_true", help="leave the timing as it is")
    parser.add_argument(
        "--time-map", action="store_true", help="write old and new times beside each output"
    )
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument("--overwrite", action="store_true", help="replace existing outputs")
    existing.add_argument(
        "--skip-existing", action="store_true", help="leave them, and do the rest"
    )


def run(options: argparse.Namespace) -> int:
    from emoconv.audio.reading import read_audio, read_buffer

    targets = _targets(options)
    liked = read_audio(options.like) if options.like else None
    failures = Failures()
    jobs = plan_outputs(options, targets, failures)
    converter, reference = None, None
    for source, outputs in progress(jobs.items(), "converting", disable=len(jobs) == 1):
        try:
            buffer = read_buffer(source)
        except EmoconvError as error:
            failures.add(error)
            continue
        if converter is None:  # only now, so that a bad file is refused at once
            converter = emoconv.load_converter(options.model, options.device)
            for target in targets:
                converter.controls.require(target)
            reference = converter.reference(liked) if liked else None
        with failures.noted():
            analysis = converter.analyse(buffer)
            for target, path in outputs:
                with failures.noted():
                    result = analysis.convert(target, like=reference)
                    result.save(path, options.overwrite, options.time_map)
                    print(
                        f"{printable(str(path))}: {_described(result, buffer.seconds, target)}",
                        flush=True,
                    )
    return failures.exit_status


def _targets(options: argparse.Namespace) -> list[Target]:
    """One for each level or emotion."""
    if options.shift is not None and not math.isfinite(options.shift):
        raise EmoconvError(f"--shift: {options.shift} is not a number of levels")
    given = {field.name: getattr(options, field.name) for field in fields(Target)}
    if all(
        given[name] is None for name in ("arousal", "shift", "like", "curve", "emotion", "valence")
    ):
        raise EmoconvError("give --arousal, --shift, --like, --curve, --emotion or --valence")
    return [
        Target(**given | {"arousal": level, "emotion": emotion})
        for level in options.arousal or [None]
        for emotion in options.emotion or [None]
    ]


def _described(result: "Conversion", seconds: float, target: Target) -> str:
    extent = f"converted {result.converted_seconds:.1f} of {seconds:.1f} s"
    asked = f"asked for {result.target_arousal:.1f}"
    if target.emotion:
        asked += f", {adjective(target.emotion)}"
    elif target.valence:
        asked += f", valence {target.valence:g}"
    return f"{extent}; the source's arousal is {result.source_arousal:.1f}; {asked}"
