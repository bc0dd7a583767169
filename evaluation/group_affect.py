"""The group models on synthetic groups: real clips of CREMA-D, laid over the turns of AMI meetings.

In each window, every member's arousal rises or falls about a level that is drawn at random.
The label is how far they go the same way, which no member's mean shows.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

import emoconv
from emoconv.audio.reading import read_audio
from emoconv.conversation.signals import SOUND, Sums, measure
from emoconv.conversation.summary import FORMAT_VERSION, SUMMARY, summary_text
from emoconv.conversation.windows import WINDOW_SECONDS
from emoconv.corpora.manifest import Clip, read_manifests, subsample, write_manifest
from emoconv.dsp.f0 import HOP_SECONDS
from emoconv.dsp.power import without_silence
from emoconv.recognition.base import Recognizer
from emoconv.segmentation.segment import Segment
from emoconv.segmentation.selection import read_picks
from emoconv.store import SMALL_RECOGNIZER, shipped
from emoconv.training.fold_scores import score_fold
from emoconv.training.tasks import train
from emoconv.util.files import write_text

_SPEAKERS, _CLIPS = 8, 24  # of each split, and of each speaker
_CASTS = {"train": 8, "dev": 2, "test": 6}  # for each meeting
_SWING = 2.0  # levels
_LEAST_SECONDS = 2.0  # that a member talks, for their course to count
_MODELS = {
    "individuals' means": ("mlp", "model.inputs=basic"),
    "MLP": ("mlp",),
    "MLP with LSTM": ("mlp-lstm",),
    "graph attention": ("graph",),
    "graph attention with LSTM": ("graph-lstm",),
}


@cache
def _measured(path: Path) -> np.ndarray:
    return measure(without_silence(read_audio(path).speech), _recognizer())


@cache
def _recognizer() -> Recognizer:
    return emoconv.load_recognizer(SMALL_RECOGNIZER)


def _group(
    turns: Sequence[Segment],
    cast: Sequence[Sequence[Clip]],
    folder: Path,
    random: np.random.Generator,
) -> Iterator[tuple[float, float]]:
    """Writes its signals, and gives the start and the label of each window that two talk in."""
    names = sorted({str(each.speaker) for each in turns})
    seconds = max(each.end for each in turns)
    shape = int(seconds / WINDOW_SECONDS) + 1, len(names)
    levels = random.uniform(3.5, 5, shape)
    ways = random.choice([-1, 1], shape)
    sums = Sums(len(names), seconds)
    times = defaultdict[tuple[int, int], list[float]](list)
    for start, end, speaker, _ in turns:
        member = names.index(str(speaker))
        while end - start > 0.3:
            window, place = divmod(start / WINDOW_SECONDS, 1)
            cell = int(window), member
            wanted = levels[cell] + _SWING * ways[cell] * (2 * place - 1) + random.normal(0, 0.2)
            clip = min(cast[member], key=lambda clip: abs((clip.arousal or 0) - wanted))
            hops = _measured(clip.audio)[: int(min(end - start, 1.5) / HOP_SECONDS)]
            sums.add(member, start, hops)
            times[cell] += [start, start := start + len(hops) * HOP_SECONDS]
    signals = sums.signals()
    speakers = [
        {"signals": {name: signals[name][member] for name in SOUND}} for member in range(len(names))
    ]
    write_text(
        folder / SUMMARY, summary_text({"format_version": FORMAT_VERSION, "speakers": speakers})
    )
    for window, of_window in enumerate(ways[:-1]):
        heard = [
            way
            for member, way in enumerate(of_window)
            if np.ptp(times[window, member] or [0]) > _LEAST_SECONDS
        ]
        if len(heard) > 1:
            alike = (sum(heard) ** 2 - len(heard)) / (len(heard) * (len(heard) - 1))
            yield window * WINDOW_SECONDS, 4 + 2 * alike


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=Path, help="a folder of RTTM files")
    parser.add_argument("manifest", type=Path, help="CREMA-D's")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()

    *learned, held_out = (
        [each.segment for each in read_picks(path)] for path in sorted(options.turns.glob("*.rttm"))
    )
    random = np.random.default_rng(0)
    clips = read_manifests([options.manifest])
    windows = []
    for split, casts in _CASTS.items():
        voices = defaultdict(list)
        for clip in (clip for clip in clips if clip.split == split):
            voices[clip.voice].append(clip)
        people = [subsample(spoken, _CLIPS) for spoken in subsample([*voices.values()], _SPEAKERS)]
        for number, turns in enumerate(([held_out] if split == "test" else learned) * casts):
            folder = options.output.resolve() / f"{split}{number}"
            cast = [people[each] for each in random.permutation(len(people))]
            common = {
                "audio": folder / SUMMARY,
                "corpus": "synthetic",
                "speaker": folder.name,
                "split": split,
            }
            windows += [
                Clip.model_validate(
                    common | {"start": start, "end": start + WINDOW_SECONDS, "arousal": label}
                )
                for start, label in _group(turns, cast, folder, random)
            ]
    write_manifest(manifest := options.output / "groups.jsonl", windows)
    test = [clip for clip in windows if clip.split == "test"]
    print(f"{len(windows) - len(test)} windows to learn from and choose by, {len(test)} to test on")
    for number, (title, (recipe, *keys)) in enumerate(_MODELS.items()):
        keys += [f"data.manifest={manifest}", f"output={options.output / f'model{number}'}"]
        run = train(shipped("recipes") / "group-affect" / f"{recipe}.yaml", keys)
        print(f"{title}: CCC {score_fold(run, test)[0]['arousal_ccc']:.2f}", flush=True)


if __name__ == "__main__":
    main()
