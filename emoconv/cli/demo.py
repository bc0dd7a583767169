"""Convert speech in the browser."""

import argparse

from emoconv.cli.shared import add_address, add_device
from emoconv.store import DEFAULT_JUDGE, DEFAULT_RECOGNIZER


def add_options(parser: argparse.ArgumentParser) -> None:
    add_address(parser, port=7860)
    parser.add_argument(
        "--model",
        dest="models",
        nargs="+",
        action="extend",
        default=[],
        metavar="M",
        help="converters to offer beside the bundled ones",
    )
    parser.add_argument(
        "--judge", default=DEFAULT_JUDGE, help="rates the level reached (default: %(default)s)"
    )
    parser.add_argument(
        "--recognizer",
        default=DEFAULT_RECOGNIZER,
        help="of the tab Recognize (default: %(default)s)",
    )
    add_device(parser)


def run(options: argparse.Namespace) -> int:
    from emoconv.demo.server import serve_demo

    serve_demo(
        options.models,
        options.host,
        options.port,
        options.device,
        options.judge,
        options.recognizer,
    )
    return 0
