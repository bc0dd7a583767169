"""Make a blind listening test from conversions, and serve it."""

import argparse
from pathlib import Path

from emoconv.cli.shared import add_address, add_converted, add_split, levels, positive
from emoconv.errors import EmoconvError

_TRIALS = 40


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="?", type=Path, metavar="DATA", help="the real clips: a manifest or a folder")
    add_converted(parser)
    add("-o", "--output", type=Path, required=True, metavar="TEST_FOLDER", help="alone, it goes on")
    add_split(parser)
    add("--levels", type=levels, help="the targets (default: all that the folders have)")
    add("--trials", type=positive, help=f"for each listener, at most (default: {_TRIALS})")
    add_address(parser, port=7870)


def run(options: argparse.Namespace) -> int:
    from emoconv.listening.design import Design, open_or_make
    from emoconv.listening.server import serve_test
    from emoconv.listening.store import RatingStore
    from emoconv.util.serving import listen

    with listen(options.host, options.port) as listener:
        if options.data and options.converted:
            data, *converted = (str(path.resolve()) for path in (options.data, *options.converted))
            design = Design(
                data,
                converted,
                options.split,
                options.levels,
                options.trials or _TRIALS,
                options.pattern,
            )
            store = open_or_make(options.output, design)
        elif options.data or options.converted or options.split or options.levels or options.trials:
            raise EmoconvError(
                "a new test needs both DATA and --converted; one that exists, only -o"
            )
        else:
            store = RatingStore(options.output)
        serve_test(store, options.host, listener)
    return 0
