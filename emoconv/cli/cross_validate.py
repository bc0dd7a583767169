"""Train and score a recognizer, or a model of conversations or prominence, on folds of speakers."""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from emoconv.cli.shared import needing_extra, print_table
from emoconv.errors import EmoconvError
from emoconv.util.files import write_text
from emoconv.util.spreadsheet import csv_text

_TASKS = ("recognizer", "group-affect", "interlocutor", "prominence")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", type=Path, metavar="RECIPE.yaml")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--folds", type=int, default=10, help="(default: %(default)s)")


def run(options: argparse.Namespace) -> int:
    with needing_extra("train,evaluate"):
        from emoconv.corpora.folds import split_into_folds
        from emoconv.corpora.manifest import read_manifests, write_manifest
        from emoconv.evaluation import folds
        from emoconv.training.fold_scores import score_fold
        from emoconv.training.tasks import load_recipe, train

    recipe = load_recipe(options.recipe, options.overrides)
    if recipe.task not in _TASKS:
        raise EmoconvError(f"{options.recipe}: its task is none of {', '.join(_TASKS)}")
    clips = read_manifests(path.expanduser() for path in recipe.data.manifest)
    folder = recipe.output.expanduser() / f"{options.folds}-folds"
    rows, pooled = [], defaultdict[str, list[folds.Hit]](list)
    for fold, split_clips in enumerate(split_into_folds(clips, options.folds), start=1):
        manifest, model = folder / f"{fold}.jsonl", folder / str(fold)
        write_manifest(manifest, split_clips)
        keys = f"data.manifest={json.dumps([str(manifest)])}", f"output={model}"
        trained = train(options.recipe, [*options.overrides, *keys])
        scores = {}
        if recipe.task == "recognizer":
            scores = folds.recognizer_scores(manifest, model, recipe.device)
        elif trained.accelerator.is_main_process:
            test = [clip for clip in split_clips if clip.split == "test"]
            scores, hits = score_fold(trained, test)
            for name, are_right in hits.items():
                pooled[name] += map(folds.Hit, are_right, [clip.voice for clip in test])
        if scores:
            rows.append({"fold": fold} | scores)
    if not rows:  # on a process other than the main one
        return 0
    columns = list(dict.fromkeys(name for row in rows for name in row))
    write_text(folder / "scores.csv", csv_text(columns, rows))
    print_table(folds.mean_table(columns[1:], rows))
    for name, talks in pooled.items():
        print(f"{name} over all talks: {folds.pooled_accuracy(talks)}")
    models = [folder / str(row["fold"]) for row in rows]
    if recipe.task == "recognizer" and (sentence := folds.speakers_accuracy(models)):
        print(sentence)
    return 0
