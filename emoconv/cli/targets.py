"""The options that say what speech is to become."""

import argparse
import math
from dataclasses import fields
from pathlib import Path
from typing import Any

from emoconv.cli.shared import emotions, levels
from emoconv.emotion.curve import Curve, check_curve
from emoconv.emotion.target import LOUDNESSES, Target, asks
from emoconv.errors import EmoconvError


def _curve(text: str) -> Curve:
    try:
        return check_curve(text)
    except EmoconvError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_target(parser: argparse.ArgumentParser) -> None:
    level = parser.add_mutually_exclusive_group().add_argument
    add = parser.add_argument
    level("--arousal", type=levels, metavar="LEVELS", help="1 (calm) to 7 (excited): 6, or 1,4,7")
    level("--shift", type=float, help="levels up or down from its own: +1.5")
    level("--like", type=Path, metavar="FILE", help="the level and emotion of this recording")
    level("--curve", type=_curve, metavar="POINTS", help="seconds:level points: 0:2,3.5:6")
    add(
        "--emotion",
        type=emotions,
        metavar="EMOTIONS",
        help="sad, or angry,sad; alone or at a level",
    )
    add("--strength", type=float, help="of the emotion: 0 to 1 (default: 1)")
    add("--valence", type=float, help="1 (negative) to 7 (positive), alone or with an arousal")
    add("--pitch", type=float, metavar="ST", help="semitones up or down, alone or on top")
    add("--loudness", choices=LOUDNESSES, default="source", help="natural follows the level")


def given_fields(options: argparse.Namespace) -> dict[str, Any]:
    return {each.name: getattr(options, each.name, each.default) for each in fields(Target)}


def given_targets(options: argparse.Namespace) -> list[Target]:
    """One for each level or emotion."""
    if options.shift is not None and not math.isfinite(options.shift):
        raise EmoconvError(f"--shift: {options.shift} is not a number of levels")
    if not asks(given := given_fields(options)):
        raise EmoconvError(
            "give --arousal, --shift, --like, --curve, --emotion, --valence or --pitch"
        )
    return [
        Target(**given | {"arousal": level, "emotion": emotion})
        for level in options.arousal or [None]
        for emotion in options.emotion or [None]
    ]
