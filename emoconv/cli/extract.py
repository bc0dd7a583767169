"""Extract a recipe's features into the cache, before a GPU is reserved. It resumes too."""

import argparse
import subprocess
import sys

from emoconv.cli import train
from emoconv.cli.shared import needing_extra, positive


def add_options(parser: argparse.ArgumentParser) -> None:
    train.add_options(parser)
    parser.add_argument(
        "--jobs", type=positive, default=1, help="CPU processes, each with its batch of the clips"
    )


def run(options: argparse.Namespace) -> int:
    with needing_extra("train"):
        from emoconv.training.tasks import extract, load_recipe

    if options.jobs > 1:
        load_recipe(options.recipe, options.overrides)  # a mistake is one line, not one a process
        launcher = sys.executable, "-m", "torch.distributed.run", "--standalone"
        each = "-m", "emoconv", "extract", str(options.recipe), *options.overrides, "device=cpu"
        processes = "--local-addr=127.0.0.1", f"--nproc-per-node={options.jobs}"
        return subprocess.run([*launcher, *processes, *each], check=False).returncode
    finished = extract(options.recipe, options.overrides)
    if finished.accelerator.is_main_process:
        print(finished.recipe.data.cache.expanduser())
    return 0
