"""Where each conversion goes, settled before any work so that nothing is lost."""

import argparse
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from emoconv.cli.shared import Failures, Input, find_inputs
from emoconv.converters.naming import output_name, output_stems
from emoconv.errors import EmoconvError
from emoconv.files import refuse_existing


class Output(NamedTuple):
    level: float | None  # None for any target but --arousal
    path: Path


def time_map_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.times.csv")


def plan_outputs(options: argparse.Namespace, failures: Failures) -> dict[Path, list[Output]]:
    """The outputs of each input that may be written; the others are reported."""
    inputs = find_inputs(options.inputs, failures)
    levels, out = options.arousal or [None], Path(options.output)
    if _is_one_file(options):
        planned = {each.path: [Output(levels[0], out)] for each in inputs}
    else:
        inputs = _without_earlier_outputs(inputs, out)
        stems = output_stems([each.relative for each in inputs])
        planned = {
            each.path: [Output(level, out / output_name(stem, level)) for level in levels]
            for each, stem in zip(inputs, stems, strict=True)
        }
    protected = {_identity(path) for path in [*planned, options.like] if path} - {None}
    claims = Counter(str(each.path).casefold() for outputs in planned.values() for each in outputs)
    jobs: dict[Path, list[Output]] = {}
    for source, outputs in planned.items():
        for output in outputs:
            with failures.noted():
                if _identity(output.path) in protected:
                    raise EmoconvError(f"{output.path}: is an input, which is never overwritten")
                if claims[str(output.path).casefold()] > 1:
                    raise EmoconvError(
                        f"{source}: another input would also become {output.path}; "
                        "give the folder that holds them both"
                    )
                if options.skip_existing and output.path.is_file():
                    continue
                refuse_existing(output.path, options.overwrite)
                if options.time_map:  # a map without its audio is what an interruption leaves
                    refuse_existing(
                        time_map_path(output.path), options.overwrite or options.skip_existing
                    )
                jobs.setdefault(source, []).append(output)
    return jobs


def _is_one_file(options: argparse.Namespace) -> bool:
    from emoconv.audio.reading import AUDIO_SUFFIXES
    from emoconv.audio.writing import format_of

    out = Path(options.output)
    if out.is_dir() or options.output.endswith(("/", os.sep)):
        return False
    single = len(options.inputs) == len(options.arousal or [None]) == 1
    if single and not options.inputs[0].is_dir() and (options.arousal or out.suffix):
        format_of(out)
        return True
    if out.exists() or out.suffix.lower() in AUDIO_SUFFIXES:
        raise EmoconvError(f"{out}: must be a folder, as there are several inputs or levels")
    return False


def _without_earlier_outputs(inputs: list[Input], out: Path) -> list[Input]:
    """An output folder inside an input folder is not converted again."""
    folder = out.resolve()
    return [
        each
        for each in inputs
        if not any(
            parent.resolve() == folder
            for parent in each.path.parents[: len(each.relative.parts) - 1]
        )
    ]


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else None
