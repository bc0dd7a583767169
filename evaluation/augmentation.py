"""Whether `RandomEmotion` helps a recognizer of arousal that has few labelled clips.

The recognizer is a ridge regression on the mean and deviation of a clip's mel bands and pitch.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from emoconv import RandomEmotion
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import SPEECH_RATE
from emoconv.corpora.manifest import read_manifests, subsample
from emoconv.dsp.bands import band_decibels
from emoconv.dsp.f0 import bridged_log_f0, track_f0
from emoconv.dsp.power import normalise_power
from emoconv.evaluation.scores import arousal_scores

CLIPS, DRAWS, COPIES, TEST_CLIPS, RIDGE = 40, 5, 3, 400, 0.3


def features(speech: np.ndarray) -> np.ndarray:
    bands = band_decibels(normalise_power(torch.from_numpy(speech))).numpy()
    bands, log_f0 = bands[bands.max(1) > bands.max() - 25], bridged_log_f0(track_f0(speech))[0]
    return np.r_[bands.mean(0), bands.std(0), np.median(log_f0), log_f0.std()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "manifest", type=Path, help="its dev speakers train, and its test speakers test"
    )
    clips = read_manifests([parser.parse_args().manifest])
    test = subsample([clip for clip in clips if clip.split == "test"], TEST_CLIPS)
    heard = [features(read_audio(clip.audio).speech) for clip in test]
    ccc = next(score for score in arousal_scores("label") if score.name == "ccc")

    def tested(rows: list[tuple[np.ndarray, float]]) -> float | None:
        inputs, labels = zip(*rows, strict=True)
        scaler = StandardScaler().fit(inputs)
        levels = (
            Ridge(RIDGE * len(rows))
            .fit(scaler.transform(inputs), labels)
            .predict(scaler.transform(heard))
        )
        rated = zip(test, levels, strict=True)
        return ccc.of(
            [
                {"arousal": level, "label": clip.arousal, "voice": clip.voice}
                for clip, level in rated
            ],
            interval=False,
        ).value

    augment, results = RandomEmotion(SPEECH_RATE), []
    labelled = subsample([clip for clip in clips if clip.split == "dev"], CLIPS * DRAWS)
    for draw in range(DRAWS):
        real, converted = [], []
        for clip in labelled[draw::DRAWS]:
            speech, label = read_audio(clip.audio).speech, clip.arousal or 0
            real.append((features(speech), label))
            copies = (augment.with_change(speech) for _ in range(COPIES))
            converted += [(features(copy), label + change) for copy, change in copies]
        results.append([tested(real), tested(real + converted)])
    for name, own in zip(
        ("real clips alone", "with conversions"), np.array(results, float).T, strict=True
    ):
        print(f"{name}: CCC {own.mean():.3f}, from {own.min():.3f} to {own.max():.3f}")


if __name__ == "__main__":
    main()
