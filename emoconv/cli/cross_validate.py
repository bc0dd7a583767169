"""Train and score a recognizer, or a model of conversations or prominence, on folds of speakers."""

import argparse
import json
import statistics
from collections import defaultdict
from pathlib import Path

from emoconv.cli.shared import needing_extra, print_table
from emoconv.errors import EmoconvError
from emoconv.util.files import write_text
from emoconv.util.spreadsheet import csv_text
from emoconv.util.table import read_table

_TASKS = ("recognizer", "group-affect", "interlocutor", "prominence")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", type=Path, metavar="RECIPE.yaml")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--folds", type=int, default=10, help="(default: %(default)s)")


def run(options: argparse.Namespace) -> int:
    with needing_extra("train,evaluate"):
        import numpy as np

        from emoconv.corpora.manifest import read_manifests, write_manifest
        from emoconv.evaluation.report.numbers import interval, number
        from emoconv.evaluation.statistics import estimate, ratio
        from emoconv.training.data.folds import split_into_folds
        from emoconv.training.fold_scores import score_fold
        from emoconv.training.tasks import load_recipe, train

    recipe = load_recipe(options.recipe, options.overrides)
    if recipe.task not in _TASKS:
        raise EmoconvError(f"{options.recipe}: its task is none of {', '.join(_TASKS)}")
    clips = read_manifests(path.expanduser() for path in recipe.data.manifest)
    folder = recipe.output.expanduser() / f"{options.folds}-folds"
    rows = []
    pooled: dict[str, list[tuple[bool, str]]] = defaultdict(list)
    for fold, own in enumerate(split_into_folds(clips, options.folds), start=1):
        manifest, model = folder / f"{fold}.jsonl", folder / str(fold)
        write_manifest(manifest, own)
        keys = f"data.manifest={json.dumps([str(manifest)])}", f"output={model}"
        trained = train(options.recipe, [*options.overrides, *keys])
        scores = {}
        if recipe.task == "recognizer":
            scores = _recognizer_scores(manifest, model, recipe.device)
        elif trained.accelerator.is_main_process:
            test = [clip for clip in own if clip.split == "test"]
            scores, hits = score_fold(trained, test)
            for name, each in hits.items():
                pooled[name] += zip(each, [clip.voice for clip in test], strict=True)
        rows += [{"fold": fold} | scores] * bool(scores)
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
    for name, talks in pooled.items():
        terms = np.array([(hit, 1) for hit, _ in talks], float)
        value, bounds = estimate(terms, [voice for _, voice in talks], ratio)
        print(f"{name} over all talks: {number(value, 3)} (95%: {interval(bounds, 3)})")
    if recipe.task == "recognizer":
        _print_speakers_scores([folder / str(row["fold"]) / "report" for row in rows])
    return 0


def _print_speakers_scores(reports: list[Path]) -> None:
    """Where each speaker has one label, they get the one that most of their clips got."""
    from emoconv.training.data.folds import speakers_labels

    rows = [row for report in reports for row in read_table(report / "scores.csv", "system")]
    voices = [f"{row.text('corpus')}/{row.text('speaker')}" for row in rows]
    labels = speakers_labels(
        [*zip(voices, (row.text("label_emotion") for row in rows), strict=True)]
    )
    votes = defaultdict(list)
    for voice, row in zip(voices, rows, strict=True):
        votes[voice].append(row.text("emotion"))
    hits = defaultdict(list)
    for voice, label in labels.items():
        hits[label].append(statistics.multimode(votes[voice]) == [label])
    if hits:
        accuracy = statistics.fmean(hit for of_label in hits.values() for hit in of_label)
        balanced = statistics.fmean(map(statistics.fmean, hits.values()))
        print(f"accuracy over {len(labels)} speakers: {accuracy:.3f}; unweighted: {balanced:.3f}")


def _recognizer_scores(manifest: Path, model: Path, device: str | None) -> dict[str, float]:
    """Empty on a process other than the main one."""
    from emoconv.evaluation.harness import evaluate
    from emoconv.evaluation.options import Options
    from emoconv.evaluation.report.tables import measured_scores

    summary = evaluate(Options(manifest, model / "report", [str(model.absolute())], device=device))
    if not summary:
        return {}
    return {each.name: summary["systems"][0][each.name] for each in measured_scores(summary)}
