"""Train a model from a recipe. The same command again resumes."""

import argparse
from pathlib import Path

from emoconv.cli.shared import needing_extra


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", type=Path, metavar="RECIPE.yaml")
    parser.add_argument(
        "overrides",
        nargs="*",
        metavar="KEY=VALUE",
        help="such as data.manifest=a.jsonl,b.jsonl output=runs/mine train.steps=500",
    )


def run(options: argparse.Namespace) -> int:
    with needing_extra("train"):
        from emoconv.training.tasks import train

    finished = train(options.recipe, options.overrides)
    if finished.accelerator.is_main_process:
        print(finished.output)
    return 0
