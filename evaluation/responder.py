"""A `Responder` on a stream in which an actor turns from neutral to angry, and its replies."""

import argparse
from pathlib import Path

import numpy as np

import emoconv
from emoconv.audio.reading import read_audio
from emoconv.audio.recording import SPEECH_RATE
from emoconv.corpora.manifest import Clip, read_manifests, subsample
from emoconv.dsp.power import without_silence
from emoconv.emotion.policies import POLICIES, Affect
from emoconv.store import DEFAULT_JUDGE, shipped

BLOCK_SECONDS, SETTLING_SECONDS, CLIPS = 0.1, 4, 5


def followed(responder: emoconv.Responder, clips: list[Clip]) -> np.ndarray:
    """Its estimate of the arousal after each block."""
    speech = np.concatenate([without_silence(read_audio(clip.audio).speech) for clip in clips])
    levels = []
    for block in np.array_split(speech, round(len(speech) / SPEECH_RATE / BLOCK_SECONDS)):
        responder.hear(block, SPEECH_RATE)
        levels.append(responder.affect.arousal)
    return np.array(levels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", nargs="+", type=Path)
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    clips = [clip for clip in read_manifests(options.manifests) if clip.split == options.split]
    delays = []
    moves = []
    ends = []
    settled = round(SETTLING_SECONDS / BLOCK_SECONDS)
    for voice in sorted({clip.voice for clip in clips}):
        responder = emoconv.Responder()
        spoken = [clip for clip in clips if clip.voice == voice]
        calm, angry = (
            followed(responder, subsample([each for each in spoken if each.emotion == name], CLIPS))
            for name in ("neutral", "anger")
        )
        delays.append(BLOCK_SECONDS * np.argmax(angry >= (calm[-1] + angry[-1]) / 2))
        moves.append(np.ptp(calm[settled:]))
        ends.append(responder.affect)
    print(
        f"{len(delays)} speakers: half after {np.median(delays):.1f} s, at most {max(delays):.1f}"
    )
    print(f"without a change it moves by {np.median(moves):.2f} levels, at most {max(moves):.2f}")
    converter = emoconv.load_converter()
    judge = emoconv.load_recognizer(DEFAULT_JUDGE)
    replies = [shipped("demo/examples") / f"synthetic-{name}.flac" for name in ("garden", "home")]
    for name, policy in POLICIES.items():
        target = policy(Affect(*np.mean(ends, axis=0)))
        heard = [judge.recognize(converter.convert(each, target).recording) for each in replies]
        print(
            name, f"{target.arousal:.1f}", [f"{each.arousal:.1f} {each.emotion}" for each in heard]
        )


if __name__ == "__main__":
    main()
