"""How far a recognizer's arousal moves when only the recording changes."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from emoconv import load_recognizer
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import SPEECH_RATE
from emoconv.corpora.sources import read_sources
from emoconv.store import DEFAULT_RECOGNIZER
from emoconv.training.data.augment import as_16_bits, mp3, with_noise
from emoconv.util.progress import progress

RANDOM = np.random.default_rng(0)
CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "-20 dB, in 16 bits": lambda speech: as_16_bits(speech / 10),
    "MP3": lambda speech: mp3(speech, compression=0.8),
    "white noise at 20 dB SNR": lambda speech: with_noise(
        speech, RANDOM.standard_normal(len(speech)), 20
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a manifest, or a folder of clips")
    parser.add_argument("--split")
    parser.add_argument("--model", nargs="+", default=[DEFAULT_RECOGNIZER])
    options = parser.parse_args()

    speeches = [
        read_audio(each.clip.audio).speech for each in read_sources(options.data, options.split)
    ]
    versions = [[speech, *(change(speech) for change in CHANGES.values())] for speech in speeches]
    print("mean absolute change", *CHANGES, sep="\t")
    for name in options.model:
        recognizer = load_recognizer(name)
        levels = np.array(
            [
                [recognizer.recognize(each, SPEECH_RATE).arousal for each in own]
                for own in progress(versions, name)
            ]
        )
        print(
            name,
            *(f"{each:.3f}" for each in np.abs(levels[:, 1:] - levels[:, :1]).mean(0)),
            sep="\t",
        )


if __name__ == "__main__":
    main()
