"""Convert recordings to another level of arousal, a valence or an emotion."""

import argparse
import math
from pathlib import Path

import emoconv
from emoconv.cli.outputs import plan_outputs, time_map_path
from emoconv.cli.shared import Failures, add_device, levels, printable
from emoconv.curve import Curve, check_curve
from emoconv.emotions import EMOTIONS, Tone
from emoconv.errors import EmoconvError
from emoconv.files import write_text
from emoconv.progress import progress
from emoconv.scale import clamp_level
from emoconv.store import DEFAULT_CONVERTER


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
    target.add_argument("--emotion", type=str.lower, choices=EMOTIONS, help="with its own arousal")
    parser.add_argument("--strength", type=float, help="of the emotion: 0 to 1 (default: 1)")
    parser.add_argument(
        "--valence", type=float, help="1 (negative) to 7 (positive), alone or with an arousal"
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="a file for one input and one level, else a folder",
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


def _described(tone: Tone) -> str:
    if tone.emotion:
        return f", {tone.emotion}"
    return f", valence {tone.valence:g}" if tone.valence else ""


def run(options: argparse.Namespace) -> int:
    from emoconv.audio.reading import read_audio, read_tape

    if options.shift is not None and not math.isfinite(options.shift):
        raise EmoconvError(f"--shift: {options.shift} is not a number of levels")
    tone = Tone.checked(options.valence, options.emotion, options.strength)
    targets = options.arousal, options.shift, options.like, options.curve, *tone[:2]
    if all(each is None for each in targets):
        raise EmoconvError("give --arousal, --shift, --like, --curve, --emotion or --valence")
    reference = read_audio(options.like) if options.like else None
    failures = Failures()
    jobs = plan_outputs(options, failures)
    converter, liked = None, None
    for source, outputs in progress(jobs.items(), "converting", disable=len(jobs) == 1):
        try:
            tape = read_tape(source)
        except EmoconvError as error:
            failures.add(error)
            continue
        if converter is None:  # only now, so that a bad file is refused at once
            converter = emoconv.load_converter(options.model, options.device)
            converter.controls.require(tone)
            if reference:
                liked = clamp_level(converter.recognizer.recognize(reference).arousal)
        analysis = converter.analyse(tape)
        for level, path in outputs:
            with failures.noted():
                result = analysis.convert(
                    level or liked,
                    options.keep_duration,
                    options.seed,
                    reference,
                    shift=options.shift,
                    curve=options.curve,
                    valence=options.valence,
                    emotion=options.emotion,
                    strength=options.strength,
                )
                if options.time_map:  # first, as the audio marks an output as done
                    write_text(time_map_path(path), result.time_map.as_csv())
                result.save(path, options.overwrite)
                change = f"{result.source_arousal:.1f} -> {result.target_arousal:.1f}"
                print(f"{printable(str(path))}: arousal {change}{_described(tone)}", flush=True)
    return failures.exit_status
