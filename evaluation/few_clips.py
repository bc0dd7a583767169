"""Fit a recipe to four clips of LibriSpeech, and count the words that Whisper then gets right."""

import argparse
from pathlib import Path

import emoconv
from emoconv.corpora.manifest import read_manifests, write_manifest
from emoconv.emotion.target import Target
from emoconv.evaluation.metrics.base import Trial
from emoconv.evaluation.metrics.words import Words
from emoconv.evaluation.options import Options
from emoconv.training.tasks import train
from emoconv.util.devices import pick_device

_LEVELS = (3, 3, 4, 4)  # a diffusion model needs clips at two


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path)
    parser.add_argument("manifest", type=Path, help="LibriSpeech's")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()

    fitting = [
        clip
        for clip in read_manifests([options.manifest])
        if clip.split == "train" and 10 <= len(str(clip.text).split()) <= 14
    ]
    clips = [
        clip.model_copy(update={"arousal": level})
        for clip, level in zip(fitting[::4], _LEVELS, strict=False)
    ]
    write_manifest(manifest := options.output / "clips.jsonl", clips)
    keys = f"data.manifest={manifest}", f"output={options.output / 'run'}", *options.overrides
    converter = emoconv.load_converter(train(options.recipe, keys).output)
    listener = Words(Options(manifest, options.output), pick_device("cpu"))
    errors = 0
    words = 0
    for clip, level in zip(clips, _LEVELS, strict=True):
        heard = listener.measure(
            converter.convert(clip.audio, level, keep_duration=True).recording.speech, "en"
        )
        counts = listener.compare(heard, heard, Trial(clip, Target(level), clip.audio, clip.audio))
        errors, words = errors + counts["word_errors"], words + counts["words"]
        print(heard["heard"])
    print(f"{errors} errors in {words} words")


if __name__ == "__main__":
    main()
