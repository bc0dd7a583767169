"""Write a trained model as a folder for the Hugging Face hub."""

import argparse
from pathlib import Path

from emoconv.cli.shared import needing_extra


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="RUN", help="a run's folder, or any other model")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--description", help="one sentence (default: what it is and learned from)")
    parser.add_argument("--license", help="the hub's name for it, such as cc-by-nc-4.0")
    parser.add_argument(
        "--published",
        action="append",
        default=[],
        type=_pair,
        metavar="FOLDER=HUB_ID",
        help="where others find an encoder or vocoder that the model takes from a local folder",
    )


def _pair(text: str) -> tuple[str, str]:
    folder, _, hub_id = text.rpartition("=")
    if not folder or not hub_id:
        raise argparse.ArgumentTypeError(f"{text!r} is not like models/hubert=you/hubert")
    return folder, hub_id


def run(options: argparse.Namespace) -> int:
    with needing_extra("train"):
        from emoconv.training.export import export

    export(
        options.model, options.output, options.description, options.license, dict(options.published)
    )
    print(options.output)
    return 0
