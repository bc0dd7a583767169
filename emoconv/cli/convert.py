"""Convert recordings to another level of arousal, a valence or an emotion."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import emoconv
from emoconv.cli.outputs import STANDARD, Output, plan_outputs, subtitles_path
from emoconv.cli.processes import on_all_cores
from emoconv.cli.shared import Failures, add_device, add_transcript, printable
from emoconv.cli.targets import add_target, given_fields, given_targets
from emoconv.emotion.names import adjective
from emoconv.emotion.policies import POLICIES
from emoconv.emotion.target import EMOTION_FIELDS, LEVEL_FIELDS, Target, asks
from emoconv.errors import EmoconvError
from emoconv.store import DEFAULT_CONVERTER, DEFAULT_JUDGE, SMALL_RECOGNIZER
from emoconv.util.files import read_text, write_bytes
from emoconv.util.launcher import launched
from emoconv.util.progress import progress
from emoconv.util.table import Row

if TYPE_CHECKING:
    from emoconv.converters.base import Converter
    from emoconv.pipeline.analysis import Analysis
    from emoconv.pipeline.conversion import Conversion
    from emoconv.recognition.base import Recognizer

_PICKING = ("start", "end", "segments", "speaker", "words", "stress", "script", "language")


def _seconds(text: str) -> float:
    with suppress(EmoconvError):
        if (seconds := Row({"time": text}, "").seconds("time")) is not None:
            return seconds
    raise argparse.ArgumentTypeError(f"{text!r} is not like 75.5 or 1:15.5")


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="a file, a folder, or - for a pipe")
    add(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="a file or - for one result, else a folder",
    )
    add_target(parser)
    add("--rate", type=float, metavar="X", help="times as fast, alone or on top")
    add("--from", dest="start", type=_seconds, metavar="S", help="convert only from this second")
    add("--to", dest="end", type=_seconds, metavar="S", help="and only up to this one")
    add("--segments", type=Path, metavar="FILE", help="only the stretches of an RTTM or a table")
    add("--speaker", metavar="NAME", help="only this speaker's segments")
    add("--words", metavar="TEXT", help="only the stretch where this is said; TEXT#2 is the second")
    add("--stress", action="append", metavar="WORD", help="make it the focus, alone or on top")
    add("--script", type=Path, metavar="FILE", help="the transcript with [angry], [6] and *word*")
    add_transcript(parser)
    add("--excerpt", action="store_true", help="write only what changed, and a second round it")
    add("--respond-to", type=Path, metavar="FILE", help="in a tone that fits this recording")
    add("--policy", choices=POLICIES, help="for --respond-to (default: mirror)")
    add("--model", default=DEFAULT_CONVERTER, help="a name, a folder or a hub id")
    add_device(parser)
    add("--seed", type=int, default=0, help="for converters that draw at random")
    add("--keep-duration", action="store_true", help="leave the timing as it is")
    add("--time-map", action="store_true", help="write old and new times beside each output")
    add("--subtitles", type=Path, metavar="FILE", help="write this SRT or WebVTT in the new timing")
    add("--measure", action="store_true", help="print what the judge hears before and after")
    add("--judge", default=DEFAULT_JUDGE, help="for --measure (default: %(default)s)")
    existing = parser.add_mutually_exclusive_group().add_argument
    existing("--overwrite", action="store_true", help="replace existing outputs")
    existing("--skip-existing", action="store_true", help="leave them, and do the rest")


def run(options: argparse.Namespace) -> int:
    if options.excerpt and (options.time_map or options.subtitles):
        raise EmoconvError("--excerpt: has no time map or subtitles")
    targets = _targets(options)
    share, failures = launched(), Failures()
    options.device = share.device(options.device)
    worker = _Worker(options, targets)
    jobs = plan_outputs(options, targets, failures, share)
    has_all_cores = share.alone and options.device == "cpu"
    results = on_all_cores(worker, jobs) if has_all_cores else map(worker, jobs.items())
    for lines in progress(results, "converting", total=len(jobs), disable=len(jobs) == 1):
        for line in lines:
            if isinstance(line, str):
                print(line, file=sys.stderr if options.output == "-" else sys.stdout, flush=True)
            else:
                failures.add(line)
    return failures.exit_status


def _targets(options: argparse.Namespace) -> list[Target | None]:
    """None where the segments, the script or the stressed words say it all."""
    given = given_fields(options)
    sets_tone = any(given[name] is not None for name in (*LEVEL_FIELDS, *EMOTION_FIELDS))
    if options.policy and not options.respond_to:
        raise EmoconvError("--policy: needs --respond-to")
    if sets_tone and (options.respond_to or options.script):
        option = "--script" if options.script else "--respond-to"
        raise EmoconvError(f"{option}: sets the level and the emotion itself")
    if options.respond_to:
        from emoconv.recognition.responder import reply_fields

        reply = reply_fields(options.respond_to, options.policy or "mirror", SMALL_RECOGNIZER)
        return [Target(**given | reply)]
    if not asks(given) and (options.segments or options.script or options.stress):
        return [None]
    return [*given_targets(options)]


class _Worker:
    """Converts an input. It loads its models late, so that a bad file is refused at once."""

    def __init__(self, options: argparse.Namespace, targets: list[Target | None]) -> None:
        from emoconv.audio.reading import read_audio
        from emoconv.pipeline.subtitles import Subtitles

        self.options, self.targets = options, targets
        self.liked = read_audio(options.like) if options.like else None
        self.text = read_text(options.text) if options.text else None
        self.subtitles = Subtitles.read(options.subtitles) if options.subtitles else None

    @cached_property
    def converter(self) -> "Converter[Any]":
        converter = emoconv.load_converter(self.options.model, self.options.device)
        for target in filter(None, self.targets):
            converter.controls.resolve(target)
        return converter

    @cached_property
    def reference(self) -> Any:
        return self.converter.reference(self.liked) if self.liked else None

    @cached_property
    def judge(self) -> "Recognizer | None":
        options = self.options
        return emoconv.load_recognizer(options.judge, options.device) if options.measure else None

    def _load_models(self) -> "Converter[Any]":
        """Now, as a missing one is no fault of a single input."""
        _ = self.reference, self.judge
        return self.converter

    def __call__(self, job: tuple[Path, list[Output]]) -> Iterator[str | Exception]:
        """A line or an error for each output. What would fail for every input is raised."""
        from emoconv.audio.reading import read_buffer, read_file_object

        (source, outputs), options = job, self.options
        try:
            if source == STANDARD:
                buffer = read_file_object(sys.stdin.buffer, "standard input")
            else:
                buffer = read_buffer(source)
        except EmoconvError as error:
            yield error
            return
        converter = self._load_models()
        stretches = {name: getattr(options, name) for name in _PICKING}
        try:
            analysis = converter.analyse(buffer, **stretches, text=self.text)
        except (EmoconvError, OSError) as error:
            yield error
            return
        for output in outputs:
            try:
                yield self._written(analysis, output)
            except (EmoconvError, OSError) as error:
                yield error

    def _written(self, analysis: "Analysis", output: Output) -> str:
        (target, path), options = output, self.options
        fields = vars(target) if target else given_fields(options)
        result = analysis.convert(**fields | {"like": self.reference})
        written = result.excerpt() if options.excerpt else result
        destination = sys.stdout.buffer if path == STANDARD else path
        written.save(destination, options.overwrite, options.time_map)
        if self.subtitles:
            retimed = self.subtitles.retimed(result.time_map)
            write_bytes(subtitles_path(path, options.subtitles), retimed)
        return f"{printable(str(path))}: {_described(result, target, self.judge)}"


def _described(result: "Conversion", target: Target | None, judge: "Recognizer | None") -> str:
    """One model rates the source and the result, as two may differ by a level or more."""
    extent = f"converted {result.converted_seconds:.1f} of {result.source.seconds:.1f} s"
    asked = f"asked for {result.target_arousal:.1f}"
    if target and target.emotion:
        asked += f", {adjective(target.emotion)}"
    elif target and target.valence:
        asked += f", valence {target.valence:g}"
    before = result.measure_source(judge) if judge else result.source_arousal
    reached = f"; reached {result.measure(judge):.1f}" if judge else ""
    return f"{extent}; the source's arousal is {before:.1f}; {asked}{reached}"
