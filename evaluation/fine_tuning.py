"""Fine-tuning on nEMO's development speakers, beside the bundled model and a new one."""

import argparse
import json
import time
from pathlib import Path

from emoconv.cli import main as emoconv
from emoconv.corpora.manifest import read_manifests, write_manifest
from emoconv.store import shipped
from emoconv.training.engine.recipe import read_recipe
from emoconv.training.tasks import load_recipe, train

_SCORING = {
    "recognizer": [],
    "edit": [
        *("--emotions", "angry,happy,sad,fearful", "--source-emotion", "neutral", "--clips", "20"),
        *("--metrics", "parallel,emotion,distill-mos"),
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=_SCORING)
    parser.add_argument("manifest", type=Path, help="nEMO's")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()

    clips = [clip for clip in read_manifests([options.manifest]) if clip.split == "dev"]
    manifest = options.output / "clips.jsonl"
    write_manifest(manifest, [clip.model_copy(update={"split": "train"}) for clip in clips])
    recipe = shipped("recipes") / options.task / "fine-tune.yaml"
    design = load_recipe(recipe).model.model_dump(mode="json")  # type: ignore[attr-defined]
    design |= {"uncertainty": "none"} if options.task == "recognizer" else {}
    # The same design and steps, at the rate that the bundled model learned from nothing at.
    bundled = recipe.with_name("default.yaml" if options.task == "recognizer" else "small.yaml")
    rate = read_recipe(bundled)["train"]["learning_rate"]
    anew = ["init=null", f"model={json.dumps(design)}", f"train.learning_rate={rate}"]
    anew += ["style_prior=1"] * (options.task == "edit")
    models = [read_recipe(recipe)["init"]]
    for name, keys in {"fine-tuned": [], "from-nothing": anew}.items():
        start = time.process_time()
        models.append(str(options.output / name))
        train(recipe, [f"data.manifest={manifest}", f"output={models[-1]}", *keys])
        print(f"{name}: {(time.process_time() - start) / 60:.1f} CPU minutes", flush=True)
    report = "-o", str(options.output / "report")
    emoconv(
        ["evaluate", str(options.manifest), "--model", *models, *_SCORING[options.task], *report]
    )


if __name__ == "__main__":
    main()
