"""Fit the bundled `speaker-whitening` on the training speakers of some manifests."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from emoconv.audio.recording import SPEECH_RATE
from emoconv.conversation.voiceprints import Voiceprints
from emoconv.corpora.manifest import read_manifests, subsample
from emoconv.corpora.sound import read_clip
from emoconv.store import save_model
from emoconv.util.progress import progress
from emoconv.util.settings import Settings

_CLIPS, _SAMPLES = 32, int(1.6 * SPEECH_RATE)  # of each speaker, and of each clip
_DESCRIPTION = "Takes emotion out of speaker embeddings, to tell a conversation's voices apart"


def _loudest(speech: np.ndarray) -> np.ndarray:
    totals = np.abs(speech).cumsum()
    start = (totals[_SAMPLES:] - totals[:-_SAMPLES]).argmax() if len(speech) > _SAMPLES else 0
    return speech[start : start + _SAMPLES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()

    voices, voiceprints = defaultdict(list), Voiceprints()
    for clip in read_manifests(options.manifests):
        if clip.split == "train":
            voices[clip.voice].append(clip)
    voiceprints.fit(
        [
            voiceprints([_loudest(read_clip(clip).speech) for clip in subsample(spoken, _CLIPS)])
            for spoken in progress(voices.values(), "speakers")
        ]
    )
    card = f"# {options.output.name}\n\n{_DESCRIPTION}, from {len(voices)} speakers.\n"
    save_model(options.output, "speaker", _DESCRIPTION, Settings(), voiceprints, card)


if __name__ == "__main__":
    main()
