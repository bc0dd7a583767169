"""Train and score the rows of a paper's table, and write that table. The same command resumes."""

import argparse
import json
import logging
import shlex
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from emoconv.cli.shared import Failures, needing_extra
from emoconv.errors import EmoconvError
from emoconv.util.files import read_text, write_text

if TYPE_CHECKING:
    from emoconv.evaluation.sweep import Job

log = logging.getLogger(__name__)

_SLURM = """#!/bin/bash
# Each task trains and scores one row with one seed. Add your site's partition and account.
#SBATCH --job-name=emoconv-sweep
#SBATCH --array=0-{last}
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=48G
#SBATCH --time=2-00:00:00
#SBATCH --requeue
set -euo pipefail
cd {folder}
exec {command} --job "$SLURM_ARRAY_TASK_ID"
"""


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, metavar="TABLE.yaml")
    add("overrides", nargs="*", metavar="KEY=VALUE", help="for every row's recipe")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER")
    add("--slurm", action="store_true", help="run nothing, and write sweep.slurm, a job array")
    add("--job", type=int, metavar="N", help="only this row and seed, from 0")


def run(options: argparse.Namespace) -> int:
    with needing_extra("train,evaluate"):
        from emoconv.evaluation.sweep import Sweep, write_tables
        from emoconv.training.engine.recipe import check_recipe, read_recipe
        from emoconv.training.tasks import load_recipe

    sweep = check_recipe(read_recipe(options.table), Sweep, options.table)
    jobs = sweep.jobs(options.table.parent, options.output, options.overrides)
    failures = Failures()
    if options.job is not None and not 0 <= options.job < len(jobs):
        raise EmoconvError(f"--job: is one of 0 to {len(jobs) - 1}")
    if options.slurm:
        for job in jobs:  # a mistake shows now, and not in the queue
            load_recipe(job.recipe, job.overrides)
        given = str(options.table), *options.overrides, "-o", str(options.output)
        script = _SLURM.format(
            last=len(jobs) - 1,
            folder=shlex.quote(str(Path.cwd())),
            command=shlex.join(["emoconv", "sweep", *given]),
        )
        write_text(options.output / "sweep.slurm", script)
        print(options.output / "sweep.slurm")
        return 0
    for job in jobs if options.job is None else [jobs[options.job]]:
        with failures.noted():
            _do(job, sweep.evaluate)
    print(write_tables(sweep, jobs, options.output))
    return failures.exit_status


def _do(job: "Job", evaluation: tuple[str, ...]) -> None:
    """Each command has a process of its own, so that a crash or a full GPU ends only its row."""
    cache = job.folder.with_name("cache")
    report = job.summary.parent
    commands = [
        ["train", str(job.recipe), *job.overrides],
        ["evaluate", *evaluation, "--model", str((job.folder / "model").absolute())],
    ]
    commands[1] += ["--cache", str(cache), "-o", str(report), "--overwrite"]
    done = job.folder / "done.json"
    wanted = json.dumps([commands, read_text(job.recipe)])
    if done.exists() and job.summary.exists() and read_text(done) == wanted:
        return
    job.summary.unlink(missing_ok=True)  # so that the table never shows another recipe's scores
    for command in commands:
        log.info(f"{job.folder.name}: {command[0]}")
        program = [sys.executable, "-m", "emoconv", *command]
        if subprocess.run(program, stdout=subprocess.DEVNULL, check=False).returncode:
            raise EmoconvError(f"{job.folder.name}: failed to {command[0]}; the others go on")
    write_text(done, wanted)
