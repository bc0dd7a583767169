"""Where each conversion goes, settled before any work so that nothing is lost."""

import argparse
import logging
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from emoconv.audio.naming import output_name, output_stems, target_tag, time_map_path
from emoconv.cli.shared import Failures, Input, find_inputs
from emoconv.emotion.target import Target
from emoconv.errors import EmoconvError
from emoconv.util.files import file_identity, refuse_existing
from emoconv.util.launcher import Share

log = logging.getLogger(__name__)

STANDARD = Path("-")  # input or output


class Output(NamedTuple):
    target: Target | None  # None where each segment has its own
    path: Path


def subtitles_path(output: Path, subtitles: Path) -> Path:
    return output.with_suffix(subtitles.suffix or ".srt")


def plan_outputs(
    options: argparse.Namespace, targets: Sequence[Target | None], failures: Failures, share: Share
) -> dict[Path, list[Output]]:
    """The outputs that may be written, of this process's inputs; the others are reported."""
    if options.inputs == [STANDARD]:
        inputs = [Input(STANDARD, Path("input"))]
    else:
        inputs = find_inputs(options.inputs, failures, conversions=False)
    for companion in _companions(options):
        if len(inputs) > 1:
            raise EmoconvError(f"{companion}: is of one recording, and there are {len(inputs)}")
    if options.output == "-":
        if len(inputs) > 1 or len(targets) > 1 or options.subtitles or options.time_map:
            raise EmoconvError("-o -: takes one result, without subtitles or a time map")
        if sys.stdout.isatty():
            raise EmoconvError("-o -: would write sound to the terminal; pipe it to a program")
        return {each.path: [Output(targets[0], STANDARD)] for each in inputs}
    return _writable(_named_outputs(options, inputs, targets), options, failures, share)


def _companions(options: argparse.Namespace) -> list[Path]:
    """The given files that belong to one recording."""
    paths = options.subtitles, options.segments, options.script, options.text
    return [path for path in paths if path]


def _named_outputs(
    options: argparse.Namespace, inputs: Sequence[Input], targets: Sequence[Target | None]
) -> dict[Path, list[Output]]:
    out = Path(options.output)
    if _is_one_file(options, targets):
        return {each.path: [Output(targets[0], out)] for each in inputs}
    names_targets = options.arousal or len(targets) > 1
    planned = {}
    for source, stem in zip(inputs, output_stems([each.relative for each in inputs]), strict=True):
        suffix = _suffix_for(source.path) if options.rate in (None, 1) else ".wav"
        outputs = planned[source.path] = list[Output]()
        for target in targets:
            tag = target_tag(target) if target and names_targets else ""
            outputs.append(Output(target, out / output_name(stem, tag, suffix)))
    return planned


def _writable(
    planned: dict[Path, list[Output]], options: argparse.Namespace, failures: Failures, share: Share
) -> dict[Path, list[Output]]:
    read = [*planned, *_companions(options), options.like, options.respond_to]
    protected = {file_identity(path) for path in read if path} - {None}
    claims = Counter(str(each.path).casefold() for outputs in planned.values() for each in outputs)

    def refuse_input(path: Path) -> None:
        if file_identity(path) in protected:
            raise EmoconvError(f"{path}: is an input, which is never overwritten")

    jobs, skipped = dict[Path, list[Output]](), 0
    for source, outputs in [*planned.items()][share.rank :: share.processes]:
        for output in outputs:
            with failures.noted():
                refuse_input(output.path)
                if claims[str(output.path).casefold()] > 1:
                    raise EmoconvError(
                        f"{source}: another input would also become {output.path}; "
                        "give the folder that holds them both"
                    )
                if options.skip_existing and file_identity(output.path) and output.path.is_file():
                    skipped += 1
                    continue
                refuse_existing(output.path, options.overwrite)
                for path in _files_beside(output.path, options):
                    refuse_input(path)
                    refuse_existing(path, options.overwrite or options.skip_existing)
                jobs.setdefault(source, []).append(output)
    if skipped:
        log.info(f"skipped {skipped} of {claims.total()} outputs, which exist already")
    return jobs


def _files_beside(output: Path, options: argparse.Namespace) -> Iterator[Path]:
    if options.time_map:
        yield time_map_path(output)
    if options.subtitles:
        yield subtitles_path(output, options.subtitles)


def _suffix_for(source: Path) -> str:
    """In a folder, a video stays a video. Matroska holds what cannot be written as it came."""
    from emoconv.audio.decoding import has_picture, opened
    from emoconv.audio.encoding import FORMATS
    from emoconv.audio.finding import SOUND_SUFFIXES

    if (suffix := source.suffix.lower()) in SOUND_SUFFIXES or source == STANDARD:
        return ".wav"
    with suppress(EmoconvError), opened(source) as container:  # a bad file is named when it is read
        if has_picture(container):
            return suffix if suffix in FORMATS else ".mkv"
    return ".wav"


def _is_one_file(options: argparse.Namespace, targets: Sequence[Target | None]) -> bool:
    from emoconv.audio.finding import AUDIO_SUFFIXES
    from emoconv.audio.writing import format_of

    out = Path(options.output)
    if out.is_dir() or options.output.endswith(("/", os.sep)):
        return False
    single = len(options.inputs) == len(targets) == 1
    if single and not options.inputs[0].is_dir() and (options.arousal or out.suffix):
        format_of(out)
        return True
    if out.exists() or out.suffix.lower() in AUDIO_SUFFIXES:
        raise EmoconvError(f"{out}: must be a folder, as there are several inputs or targets")
    return False
