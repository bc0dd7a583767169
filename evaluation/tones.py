"""How often the judge hears the emotion or the valence that was asked for."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch

from emoconv import load_converter, load_recognizer
from emoconv.audio.reading import read_audio
from emoconv.corpora.manifest import Clip, read_manifests
from emoconv.emotions import EMOTIONS
from emoconv.metrics.instruments.base import Instrument
from emoconv.metrics.instruments.voice import GE2E, Voice
from emoconv.metrics.instruments.words import Words
from emoconv.metrics.sources import read_sources
from emoconv.progress import progress
from emoconv.recognition.result import Recognition
from emoconv.scale import HIGHEST, LOWEST, SPAN
from emoconv.store import DEFAULT_CONVERTER, DEFAULT_JUDGE
from emoconv.training.sampling import spread

REAL_CLIPS = 100


def has(asked: dict[str, Any], rated: Recognition | Clip) -> bool:
    """A valence counts within the asked third of the scale."""
    if "emotion" in asked:
        return rated.emotion == EMOTIONS[asked["emotion"]]
    return rated.valence is not None and abs(rated.valence - asked["valence"]) < SPAN / 3


def rate(asked: dict[str, Any], heard: Sequence[Recognition]) -> str:
    return f"{fmean(has(asked, each) for each in heard):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a manifest, or a folder of clips")
    parser.add_argument("--split")
    parser.add_argument("--real", type=Path, nargs="+", required=True, help="labelled manifests")
    parser.add_argument("--model", default=DEFAULT_CONVERTER)
    parser.add_argument("--whisper", help="also count word errors, which is slow")
    options = parser.parse_args()

    converter, judge = load_converter(options.model), load_recognizer(DEFAULT_JUDGE)
    instruments: list[Instrument] = [Voice(GE2E, torch.device("cpu"))]
    if options.whisper:
        instruments.append(Words(options.whisper, torch.device("cpu")))
    real = [
        each for each in read_manifests(options.real) if each.split == (options.split or "test")
    ]
    clips = [each.clip for each in read_sources(options.data, options.split)]
    analyses = [converter.analyse(clip.audio) for clip in clips]
    speeches = [read_audio(clip.audio).speech for clip in clips]
    unconverted = [*map(judge.hear, speeches)]
    readings = [
        [each.measure(speech, clip.language) for each in instruments]
        for clip, speech in zip(clips, speeches, strict=True)
    ]
    targets: list[dict[str, Any]] = [{"emotion": name} for name in converter.controls.emotions]
    targets += [{"valence": end} for end in (LOWEST, HIGHEST) if converter.controls.valence]

    print("asked\tno conversion\tconverted\treal clips\tarousal moved\tspeaker cosine\tWER")
    for asked in targets:
        heard, totals = [], Counter[str]()
        for clip, analysis, before in progress([*zip(clips, analyses, readings, strict=True)], ""):
            speech = analysis.convert(**asked).recording.speech
            heard.append(judge.hear(speech))
            for each, source in zip(instruments, before, strict=True):
                compared = each.compare(each.measure(speech, clip.language), source, clip)
                totals.update({k: v for k, v in compared.items() if not isinstance(v, str)})
        acted = spread([clip for clip in real if has(asked, clip)], REAL_CLIPS)
        people = [judge.hear(read_audio(clip.audio).speech) for clip in acted]
        moved = np.mean([a.arousal - b.arousal for a, b in zip(heard, unconverted, strict=True)])
        print(
            *asked.values(),
            *(rate(asked, each) for each in (unconverted, heard, people)),
            f"{moved:+.1f}",
            f"{totals['speaker_cosine'] / len(clips):.2f}",
            f"{totals['word_errors'] / totals['words']:.1%}" if options.whisper else "",
            sep="\t",
            flush=True,
        )


if __name__ == "__main__":
    main()
