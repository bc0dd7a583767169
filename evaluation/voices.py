"""The ends of the scale for the lowest, the highest and the creakiest voice of some clips."""

import argparse
from pathlib import Path

import numpy as np
import torch

import emoconv
from emoconv.audio.finding import find_audio
from emoconv.audio.reading import read_audio
from emoconv.dsp.f0 import track_f0
from emoconv.evaluation.metrics.distill_mos import DistillMos
from emoconv.evaluation.options import Options
from emoconv.store import DEFAULT_JUDGE


def pitch(speech: np.ndarray) -> float:
    f0 = track_f0(speech)
    return float(np.median(f0[f0 > 0]))


def creak(speech: np.ndarray) -> float:
    """The share of its voice that lies far under the rest."""
    f0 = track_f0(speech)
    return float(np.mean(f0[f0 > 0] < 0.6 * pitch(speech)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of clips")
    clips = {each: read_audio(each).speech for each in find_audio(parser.parse_args().data)}
    converter, judge = emoconv.load_converter(), emoconv.load_recognizer(DEFAULT_JUDGE)
    naturalness = DistillMos(Options(Path(), Path()), torch.device("cpu"))
    print("| Voice | Pitch, Hz | Level heard | Distill-MOS |\n| --- | --- | --- | --- |")
    for name, pick, measure in (
        ("lowest", min, pitch),
        ("highest", max, pitch),
        ("creakiest", max, creak),
    ):
        file = pick(clips, key={each: measure(clips[each]) for each in clips}.__getitem__)
        low, high = (converter.convert(file, level).recording.speech for level in (1, 7))
        cells = [
            (
                f"{pitch(each):.0f}",
                f"{judge.predict(each).arousal:.1f}",
                f"{naturalness.measure(each, None)['distill_mos']:.1f}",
            )
            for each in (low, clips[file], high)
        ]
        print(
            f"| {name}, {file.stem} |",
            *(f"{' / '.join(each)} |" for each in zip(*cells, strict=True)),
        )


if __name__ == "__main__":
    main()
