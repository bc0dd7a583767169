"""Train and score a recognizer's recipe on folds of speakers."""

import argparse
import json
import statistics
from pathlib import Path

from emoconv.cli.shared import needing_extra, print_table
from emoconv.errors import EmoconvError
from emoconv.util.files import write_text
from emoconv.util.spreadsheet import csv_text


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", type=Path, metavar="RECIPE.yaml")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--folds", type=int, default=10, help="(default: %(default)s)")


def run(options: argparse.Namespace) -> int:
    with needing_extra("train,evaluate"):
        from emoconv.corpora.manifest import read_manifests, write_manifest
        from emoconv.evaluation.harness import evaluate
        from emoconv.evaluation.options import Options
        from emoconv.evaluation.report.tables import measured_scores, number
        from emoconv.training.data.folds import split_into_folds
        from emoconv.training.tasks import load_recipe, train

    recipe = load_recipe(options.recipe, options.overrides)
    if recipe.task != "recognizer":
        raise EmoconvError(f"{options.recipe}: is not a recognizer's recipe")
    clips = read_manifests(path.expanduser() for path in recipe.data.manifest)
    folder, rows = recipe.output.expanduser() / f"{options.folds}-folds", []
    for fold, own in enumerate(split_into_folds(clips, options.folds), start=1):
        manifest, model = folder / f"{fold}.jsonl", folder / str(fold)
        write_manifest(manifest, own)
        keys = f"data.manifest={json.dumps([str(manifest)])}", f"output={model}"
        train(options.recipe, [*options.overrides, *keys])
        if summary := evaluate(
            Options(manifest, model / "report", [str(model.absolute())], device=recipe.device)
        ):
            scores = measured_scores(summary)
            rows.append(
                {"fold": fold} | {each.name: summary["systems"][0][each.name] for each in scores}
            )
    if not rows:  # on a process other than the main one
        return 0
    names = list({name: None for row in rows for name in row})
    write_text(folder / "scores.csv", csv_text(names, rows))
    table = [["score", "mean", "deviation", "folds"]]
    for name in names[1:]:
        values = [row[name] for row in rows if name in row]
        deviation = statistics.stdev(values) if len(values) > 1 else None
        table.append(
            [name, number(statistics.fmean(values), 3), number(deviation, 3), str(len(values))]
        )
    print_table(table)
    return 0
